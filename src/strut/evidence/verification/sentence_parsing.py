"""Parse a sentence into what code can compare: its words, figures and negations."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from strut.index.text.notation import unshifted
from strut.index.text.terms import STOP_WORDS, stem

NEGATED_WORDS = 3

_TOKEN = re.compile(
    r"(?P<figure>(?:(?<![\w.%)])[-−](?=\d))?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+)*)"
    r"|(?P<pause>[.,;:!?()|–—。，；]|\b(?:but|however|although|because|while|whereas|so)\b)"
    r"|[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+(?:'t)?|[%$€£<>≤≥]"
)
_NEGATORS = frozenset(
    """no not never none nobody nothing neither nor cannot without non lack lacks lacking unable
    nicht kein keine keinen nie ohne pas jamais sans nunca не нет 不 没 無 无 未 非""".split()
)
_NUMBERING = re.compile(r"\b[A-Z]{2,}[- ]0*(\d+)\b")
"""In "RFC 12 says", 12 counts nothing."""
_PREFIXED = re.compile(r"\b(?:un|in|im|ir|il|non|dis)([a-z]{4,})", re.IGNORECASE)
_NUMBER_WORDS = {
    **{
        word: str(value)
        for value, word in enumerate(
            "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
            "eighteen nineteen twenty".split(),
            2,
        )
    },
    **{word: f"{value}0" for value, word in enumerate("thirty forty fifty sixty seventy eighty ninety".split(), 3)},
    "zero": "0",
    "dozen": "12",
    "hundred": "100",
    "thousand": "1000",
    "million": "1e6",
    "billion": "1e9",
}
_SPELLINGS = """%,percent ms,millisecond,milliseconds sec,secs,second,seconds min,mins,minute,minutes hr,hrs,hour,hours
    day,days week,weeks month,months year,years byte,bytes bit,bits kb,kilobytes mb,megabytes gb,gigabytes tb,terabytes
    kib mib gib mm cm km mg kg"""
_UNIT_OF = {word: spellings.split(",")[0] for spellings in _SPELLINGS.split() for word in spellings.split(",")}
UNITS = frozenset(_UNIT_OF.values())
# These change what a sentence asserts, though a search passes over them.
_MEANINGFUL = {"may", "might", "can", "could", "should", "would", "if", "or"}
_FILLER = STOP_WORDS - _MEANINGFUL - _NEGATORS
PREPOSITIONS = frozenset("about as at by for from in into of on than to with".split())
"""The filler that gives the words around it their roles."""
PAUSE = ","


@dataclass(frozen=True)
class Claim:
    words: tuple[str, ...]
    """Stems and figures in order, without filler words. Each negation is the word `not`."""
    sequence: tuple[str, ...]
    """The words with their prepositions, and a `PAUSE` between clauses and between the items of a list."""
    figures: tuple[str, ...]
    measures: frozenset[tuple[str, str]]
    """Each figure with the word after it, such as 10 and `entri`."""
    negations: tuple[tuple[str, ...], ...]
    """For each negation, the first few words that it governs."""
    affirmed: frozenset[str]
    """Words that appear somewhere outside every negation."""
    opposites: frozenset[str]
    """`safe` for `unsafe`."""


@lru_cache(maxsize=4096)
def parse(text: str) -> Claim:
    clauses: list[list[str]] = [[]]
    figures = []
    sequence: list[str] = []
    for token in _TOKEN.finditer(unshifted(text).casefold().replace("’", "'")):
        word, known = token[0], len(clauses[-1])
        if token["pause"]:
            clauses.append([])
        elif figure := _figure(token):
            figures.append(figure)
            clauses[-1].append(figure)
        elif word == "s" and clauses[-1][-1:] == figures[-1:] != []:
            clauses[-1].append(_UNIT_OF["seconds"])
        elif word in _NEGATORS or word.endswith("n't"):
            clauses[-1] += ["can", "not"] if word in {"cannot", "can't"} else ["not"]
        elif word and word not in _FILLER:
            clauses[-1].append(_UNIT_OF.get(word) or stem(word))
        if token["pause"] or word in {"and", "or"}:
            sequence.append(PAUSE)
        else:
            sequence += [word] if word in PREPOSITIONS else clauses[-1][known:]
    numbering = set(_NUMBERING.findall(text))
    return Claim(
        words=tuple(word for clause in clauses for word in clause),
        sequence=tuple(sequence),
        figures=tuple(figures),
        measures=frozenset(
            (word, unit)
            for clause in clauses
            for word, unit in pairwise(clause)
            if word in figures and unit not in figures and (word not in numbering or unit in UNITS)
        ),
        negations=tuple(
            tuple(clause[at + 1 : at + 1 + NEGATED_WORDS])
            for clause in clauses
            for at, word in enumerate(clause)
            if word == "not"
        ),
        affirmed=frozenset(word for clause in clauses for word in clause[: [*clause, "not"].index("not")]),
        opposites=frozenset(map(stem, _PREFIXED.findall(text))),
    )


def same_claim(one: str, other: str) -> bool:
    """Whether two texts that read alike also agree in figures and negation."""
    first, second = parse(one), parse(other)
    return (first.figures, first.negations, first.opposites) == (second.figures, second.negations, second.opposites)


def amount(figure: str) -> str:
    """The figure without the zeros that end its decimals."""
    return figure.rstrip("0").rstrip(".") if figure.count(".") == 1 else figure


def _figure(token: re.Match[str]) -> str | None:
    if not (digits := token["figure"]):
        return _NUMBER_WORDS.get(token[0])
    digits = re.sub(r"^(-?)0*(?=\d)", r"\1", digits.replace(",", "").replace("−", "-"))
    return re.sub(r"^(-?)\.", r"\g<1>0.", digits)
