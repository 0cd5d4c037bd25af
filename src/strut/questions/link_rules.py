"""Find the links that a question mentions, and their direction: "requires X" and "required by X" are opposites."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from strut.questions.interpretation import QuestionContext
from strut.tables.phrasing.conditions import NOT, is_negated
from strut.tables.phrasing.tagged_question import Tag, TaggedQuestion

DEEPEST = 100
FURTHEST = 14
"""Words between a link word and the document that it is said of."""


class Words(NamedTuple):
    verb: str
    passive: str
    noun: str
    """What a document's own links lead to."""
    reverse_noun: str


WORDS = {
    "requires": Words(
        r"requir(?:e|es|ing)|depend(?:s|ing|ent)? (?:directly )?(?:on|upon)|depends?|rel(?:y|ies|ying) (?:on|upon)"
        r"|buil(?:d|ds|t|ding) (?:directly )?(?:on top of|on|upon)|needs?(?= <[indq]| [?.])|pulls? in|import(?:s|ing)?",
        r"required|needed|imported|(?:depended|relied) (?:on|upon)",
        r"dependenc(?:y|ies)|deps?|prerequisites?|prereqs?|requirements?",
        r"reverse (?:dependenc(?:y|ies)|deps|requires)|depend[ae]nts",
    ),
    "supersedes": Words(
        r"(?:supersed|replac|obsolet)(?:e|es|ing)",
        r"(?:supersed|replac|obsolet)ed",
        "predecessors?",
        "successors?|replacements?",
    ),
    "implements": Words(r"implement(?:s|ing)?", "implemented", "(?!)", "implementations?"),
    "cites": Words(
        r"cit(?:e|es|ing)|referenc(?:e|es|ing)|refers? to|links? to",
        "cited|referenced|linked to",
        "(?!)",
        "citations|backlinks",
    ),
}
_TRANSITIVE = r"(?:directly (?:or|and) )?(?:indirect|transitive|recursive)(?:ly)?(?: closure)?|all the way down"
_ID = r"(?:ID|NUMBER|DATE)"
_SERIES = rf"{_ID}(?:(?: ,)?(?: (?:and|or|nor|,))(?: on| by)? {_ID})*"
_BESIDE = {
    "",
    "by",
    "of",
    "on",
    "both",
    "either",
    "s",
    "in",
    "in the",
    "in their",
    "as a",
    "under",
    "contains",
    "includes",
}
_LISTS = r"lists?|has|have|declares?|names?|states?|gives?"


@dataclass(frozen=True)
class LinkPhrase:
    type: str
    seeds: list[str]
    """As the question names them."""
    direction: Literal["in", "out"]
    depth: int
    of_all: bool
    negated: bool
    excluded: list[str]

    def __str__(self) -> str:
        seeds = f" {'and' if self.of_all else 'or'} ".join(self.seeds)
        way = f"that {self.type.removesuffix('s')} {seeds}" if self.direction == "in" else f"that {seeds} {self.type}"
        return f"{way}, directly or not" if self.depth > 1 else way


def take_link(skeleton: TaggedQuestion, setting: QuestionContext) -> LinkPhrase | None:
    """The link to or from named documents. With none named, a link word becomes the aspect that declares it."""
    for kind, words in WORDS.items():
        anything = "|".join(f"(?P<{name}>{pattern})" for name, pattern in reversed(words._asdict().items()))
        for word in skeleton.each(anything):
            named = _named_near(skeleton, word)
            if named and not _is_subject(word, named, skeleton) and _is_meant(kind, named, skeleton, setting):
                return _take(kind, word, named, skeleton)
        if kind in skeleton.vocabulary.columns:
            _as_aspect(kind, words, skeleton)
    return None


def _named_near(skeleton: TaggedQuestion, word: re.Match[str]) -> re.Match[str] | None:
    """A bare number counts as a document only right beside the link word."""
    series = list(skeleton.each(rf"(?<!> or )(?<!> and )(?<!> , ){_SERIES}"))

    def between(found: re.Match[str]) -> str:
        return skeleton.text[min(word.end(), found.end()) : max(word.start(), found.start())].strip()

    def is_document(found: re.Match[str]) -> bool:
        counts = (
            re.match(r" (?:or more|other|<docs|<k)", skeleton.text[found.end() :])
            or not skeleton.wording(found[0])[0].isdigit()
        )
        is_time = re.search(r" (?:in|from|since|before|after|than|least|exactly) $", skeleton.text[: found.start()])
        return "<i" in found[0] or (between(found) in _BESIDE and not counts and not is_time)

    named = [found for found in series if is_document(found) and not len(between(found).split()) > FURTHEST]
    subject = next((found for found in named if re.search(r" (?:does|did|is) $", skeleton.text[: found.start()])), None)
    return subject or min(named, key=lambda found: (len(between(found).split()), -found.start()), default=None)


def _is_subject(word: re.Match[str], named: re.Match[str], skeleton: TaggedQuestion) -> bool:
    """What a document says about dependencies is in its text, and only code imports."""
    if re.search(r" says? (?:about|on|of|regarding) (?:\S+ )?$", skeleton.text[: word.start()]):
        return True
    return word[0].startswith("import") and not re.search(r"\w ?\. ?[a-z]", skeleton.wording(named[0]))


def _is_meant(kind: str, named: re.Match[str], skeleton: TaggedQuestion, setting: QuestionContext) -> bool:
    """ "What does RFC-4 require?" asks about its text, unless the documents have such links."""
    if kind in skeleton.vocabulary.columns or skeleton.find("DOCS"):
        return True
    origins = filter(
        None, (setting.find(skeleton.marks[name].value) for name in named[0].split() if name in skeleton.marks)
    )
    return any(setting.catalog.reach(origin, [kind], "both", 1) for origin in origins)


def _take(kind: str, word: re.Match[str], named: re.Match[str], skeleton: TaggedQuestion) -> LinkPhrase:
    direction = _direction(skeleton.text, word, named)
    shared = skeleton.take(skeleton.find(r"both|in common|common|shared?"))
    joined = "and" in named[0].split() and direction == "in"
    negated = is_negated(skeleton, min(word, named, key=re.Match.start)) or is_negated(
        skeleton, max(word, named, key=re.Match.start)
    )
    seeds = [skeleton.marks[name].value for name in named[0].split() if name in skeleton.marks]
    skeleton.take(word)
    skeleton.take(named)
    words = WORDS[kind]
    excluded = (
        skeleton.take(skeleton.find(rf"(?:{NOT}) (?:(?:also|on|{words.verb}) )*{_SERIES}"))
        if direction == "in"
        else None
    )
    for echo in skeleton.each(
        rf"{'|'.join(words)}|times|modules?|links?|entries|chain|tree|immediate|explicitly|first level"
    ):
        skeleton.take(echo)
    if skeleton.text.startswith(" if "):
        skeleton.take(skeleton.find("change[sd]?"))
    transitive = skeleton.find(_TRANSITIVE)
    deep = bool(transitive and not is_negated(skeleton, transitive))
    skeleton.take(transitive)
    others = [
        skeleton.marks[name].value for name in (excluded[0].split() if excluded else ()) if name in skeleton.marks
    ]
    return LinkPhrase(kind, seeds, direction, DEEPEST if deep else 1, bool(shared or joined), negated, others)


def _direction(text: str, word: re.Match[str], named: re.Match[str]) -> Literal["in", "out"]:
    """`out` if the named document is the one that has the links."""
    if word["reverse_noun"]:
        return "in"
    before, between = text[: named.start()], text[min(word.end(), named.end()) : max(word.start(), named.start())]
    is_subject = re.search(r" (?:does|did|do) (?:both )?$", before)
    if word.start() < named.start():
        return "out" if is_subject or re.search(r" (?:by|of|for|in|from|behind) (?:both |either )?$", between) else "in"
    if re.match(r" (?:it|them|that one|(?:that|this)(?= [?.]| $)) ", text[word.end() :]):
        return "in"
    if re.search(r" (?:does|did) it ", between) or re.match(r" by (?:it|them) ", text[word.end() :]):
        return "out"
    if word["passive"]:
        return "in" if re.search(r" (?:is|was|are|were|been|gets?) ", before[-9:] + between) else "out"
    if re.search(r" (?:as|in|under|among|an?) ", between):
        return "out" if is_subject or re.match(rf" (?:{_LISTS}) ", between) else "in"
    return "out"


def _as_aspect(kind: str, words: Words, skeleton: TaggedQuestion) -> None:
    """What is most required is the commonest value of `requires`. What requires most has the longest."""
    often = r"(?:(?:common|frequent|wide|heavi)(?:ly)? |often |popular |listed )"
    commonest = (
        rf"(?:the )?most {often}?(?:{words.passive}|{words.reverse_noun})"
        rf"|most {often}+(?:as an? |in (?:\S+ ){{0,4}}|under )?(?:{words.noun}|requires)"
        rf"|(?:{words.passive}) (?:by )?(?:the )?(?:most|(?:largest|greatest|highest) number of)(?: often)?"
        rf"|(?:{words.noun}) (?:by|of|for) the most|do the most (?:other )?DOCS (?:{words.verb})"
        rf"|in the most (?:\S+ ){{0,3}}(?:{words.noun}|requires)"
    )
    if found := skeleton.find(commonest):
        skeleton.mark(found, "KEY", Tag(skeleton.wording(found[0]), "commonest", kind))
        skeleton.take(skeleton.find(r"shows? up|shows"))
    while found := skeleton.find(rf"{words.verb}|{words.noun}"):
        skeleton.mark(found, "KEY", Tag(found[0], key=kind))
