"""What code holds a statement to: its quotations, figures and names must be its sources' own."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from typing import NamedTuple

from strut.base.safe_text import listed
from strut.evidence.operator_rows import Row
from strut.evidence.verification.sentence_parsing import UNITS, amount, parse
from strut.evidence.verification.swapped_roles import role_conflict
from strut.index.text.notation import without_struck
from strut.index.text.sentences import sentences
from strut.index.text.terms import terms

LARGEST_COUNT = 20
MOST_FIGURES_COMBINED = 40

_QUOTATION = re.compile(r'“([^“”]+)”|"([^"]+)"')
_CODE = re.compile(r"`[^`]+`")
_IDENTIFIER = re.compile(r"\b(?:[A-Za-z]\w*_\w+|[A-Za-z]*[a-z][A-Z][a-z]\w*)\b")
_PROPER_NAME = re.compile(r"(?<=[a-z,] )[A-Z]\w+(?:[ -][A-Z]\w+)*")
_ENGLISH = re.compile(r"\b(?:the|is|are|of|and|to|with|by|for)\b", re.I)
"""Elsewhere a capital need not mark a name: German gives one to every noun."""
_ITEM = re.compile(r"(?:\A|\n)[\s>]*(?:[-*+•]|\d{1,3}[.)])\s")
_COUNTED = re.compile(r"(?P<determiner>\b(?:all|the|these|those) )?\b(?P<number>\w+) (?=(?P<noun>[^\W\d]+))", re.I)


class Objection(NamedTuple):
    reason: str
    is_final: bool = True
    """If not, it may come from a rewording or a calculation, and a large model can overrule it."""


class Facts:
    """The words and figures of some rows, with their titles and headings."""

    def __init__(self, rows: Sequence[Row]) -> None:
        sources = list(dict.fromkeys(source for row in rows for source in row.sources))
        texts = [*(source.wording for source in sources), *filter(None, (row.text or row.facts for row in rows))]
        places = {
            " | ".join([source.corpus, source.document, source.title, *source.section]): None for source in sources
        }
        places |= {f"{row.document.document} | {row.document.title}": None for row in rows if row.document}
        self._rows = rows
        self._sentences = [sentence for text in texts for sentence in sentences(text)]
        self._letters = _letters(" ".join([*texts, *places, *(source.quote for source in sources)]))
        self._terms = {term for text in (*texts, *places) for term in terms(text)}
        self._initials = "".join(word[0] for text in (*texts, *places) for word in re.findall(r"\w+", text)).casefold()
        claims = [parse(text) for text in (*self._sentences, *places)]
        standing = [parse(without_struck(text)) for text in (*self._sentences, *places)]
        self._standing = {amount(figure) for claim in standing for figure in claim.figures}
        self._figures = dict.fromkeys(amount(figure) for claim in claims for figure in claim.figures)
        self._measures = {(amount(figure), unit) for claim in claims for figure, unit in claim.measures}

    def objection(self, sentence: str, names: Sequence[str] = ()) -> Objection | None:
        """`names` are from the question: a model is apt to repeat them as if it had read them."""
        found = [*self._quotations(sentence), *self._wrong_figures(sentence), *self._names(sentence, names)]
        return max(found, key=lambda objection: objection.is_final, default=None)

    def rearranged(self, sentence: str) -> str | None:
        """The source's sentence, if this one nearly copies it but exchanges two things or changes a preposition."""
        return role_conflict(sentence, self._sentences)

    def without_counts(self, sentence: str) -> str:
        """Less each number that rightly counts the passages or a list's items. The entailment model can't count."""
        counted_otherwise = UNITS | {unit for _, unit in self._measures}

        def uncounted(match: re.Match[str]) -> str:
            number = parse(match["number"])
            if not (number.figures and number.figures == number.words and number.figures[0] in self._counts(sentence)):
                return match[0]
            if counted_otherwise.intersection(parse(match["noun"]).words):
                return match[0]
            if (determiner := match["determiner"] or "").lower() == "all ":
                return f"{determiner}of these "
            return determiner or ("Several " if match["number"].istitle() else "several ")

        return _COUNTED.sub(uncounted, sentence)

    def share_of_words(self, sentence: str) -> float:
        words = set(terms(sentence))
        return len(words & self._terms) / max(len(words), 1)

    def _counts(self, sentence: str) -> set[str]:
        sources = dict.fromkeys(source for row in self._rows for source in row.sources)
        items: Counter[object] = Counter()
        for source in sources:
            items[source.origin, source.section] += len(_ITEM.findall(source.quote)) or 1
        counts = {len(self._rows), len({source.origin for source in sources}), *items.values()}
        counts |= {len(re.split(r",? and |[,;] ", text.rpartition(": ")[2])) for text in (sentence, *self._sentences)}
        return {str(count) for count in counts if 1 < count <= LARGEST_COUNT}

    def _quotations(self, sentence: str) -> Iterator[Objection]:
        for match in _QUOTATION.finditer(_CODE.sub(lambda code: code[0].replace('"', ""), sentence)):
            quotation = match[1] or match[2]
            parts = re.split(r"…|\.\.\.|\[[^]]*\]", quotation)
            # A word or two in quotation marks is often a label, and no quotation.
            if len(quotation.split()) > 2 and not all(_letters(part) in self._letters for part in parts):
                yield Objection(f"its sources do not have the words “{quotation}”")

    def _wrong_figures(self, sentence: str) -> Iterator[Objection]:
        claim = parse(self.without_counts(sentence))
        if added := [figure for figure in dict.fromkeys(claim.figures) if amount(figure) not in self._figures]:
            is_invented = not all(map(self._may_be_worked_out, added))
            yield Objection(f"its sources do not give the figure {listed(added)}", is_invented)
        asserted = parse(without_struck(sentence)).figures
        if struck := [figure for figure in asserted if amount(figure) in self._figures.keys() - self._standing]:
            yield Objection(f"its sources give the figure {listed(struck)} only as deleted", is_final=False)
        for figure, unit in sorted(claim.measures):
            units = {theirs for their_figure, theirs in self._measures if their_figure == amount(figure)}
            if unit in UNITS and unit not in units and units & UNITS:
                yield Objection(f"its sources give the figure {figure} in another unit", is_final=False)

    def _may_be_worked_out(self, figure: str) -> bool:
        """Whether it is small enough to be a count, or is a sum, difference, product or ratio of the sources' figures."""
        if figure.count(".") > 1:
            return False
        if figure.isdecimal() and int(figure) <= LARGEST_COUNT:
            return True
        known = (float(known) for known in self._figures if known.count(".") < 2)
        wanted, error = float(figure), 0.5 * 10 ** -len(figure.partition(".")[2])
        return any(
            abs(result - wanted) <= error
            for a, b in permutations(islice(known, MOST_FIGURES_COMBINED), 2)
            for result in (a + b, a - b, a * b, *((a / b, 100 * a / b, 100 * abs(a - b) / b) if b else ()))
        )

    def _names(self, sentence: str, asked: Sequence[str]) -> Iterator[Objection]:
        words = set(terms(sentence))
        exact = [
            name for name in _IDENTIFIER.findall(sentence) if _letters(name.removesuffix("s")) not in self._letters
        ]
        exact += [name for name in asked if words >= set(terms(name)) and self._is_unknown(name)]
        if exact:
            yield Objection(f"its sources do not mention {listed(list(dict.fromkeys(exact)))}")
        proper = [name for name in _PROPER_NAME.findall(sentence) if self._is_unknown(name)]
        if proper and _ENGLISH.search(sentence):
            yield Objection(f"its sources do not mention {listed(list(dict.fromkeys(proper)))}", is_final=False)

    def _is_unknown(self, name: str) -> bool:
        """Whether no part of it is in the rows, in any form or as initials."""
        words, bare = terms(name), name.removesuffix("s")
        if not words or (bare.isupper() and bare.casefold() in self._initials):
            return False
        return self._terms.isdisjoint(words) and not any(len(word) > 4 and word[:-2] in self._letters for word in words)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())
