"""Cut rows into clauses: the smallest parts that can be judged alone.

A clause is a few whole sentences. An item of a list comes with the words that introduce the list, since "copy the
data" means one thing after "You may:" and another after "You may not:".
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from strut.base.safe_text import only_if
from strut.evidence.operator_rows import SET_ASIDE, Row, Source
from strut.index.text.notation import without_struck
from strut.index.text.sentences import sentences

LEAD_IN_CHARACTERS = 300
NOT_CHOSEN = "An option that was not chosen:"
"""A heading alone doesn't keep the entailment model from taking a rejected option for the decision."""

_REJECTED = re.compile(
    r"alternatives considered|considered alternatives|not chosen"
    r"|\b(?:rejected|discarded|abandoned)(?:\W*\Z|:| (?:alternative|idea|option|approach|design|proposal))",
    re.I,
)
_CHOSEN = re.compile(r"(?<!not )\b(?:chosen|selected|accepted|recommended)\b", re.I)
_MARKER = re.compile(r"(?:\(?(?:[a-zA-Z]|[ivxIVX]{1,5}|\d{1,3})[.)]|\d{1,3}(?:\.\d{1,3})+\.?|[-*+•·▪●])\s+")
_INTRODUCES = re.compile(r"[:：][-–— *_]*\Z")


def clauses(sources: Sequence[Source]) -> Iterator[Row]:
    """`sources` are in reading order."""
    lead_in: Source | None = None
    is_first = False
    for source in sources:
        if lead_in and not (lead_in.origin == source.origin and _is_item(source, is_first=is_first)):
            lead_in = None
        yield Row(sources=(lead_in, source) if lead_in and not source.leads else (source,))
        if is_first := source.kind == "prose" and bool(_INTRODUCES.search(source.quote[-20:])):
            lead_in = source


def wording(clause: Row) -> str:
    """The clause as running text, after its title and headings, and without the numbers of its items."""
    if clause.text or clause.fields or not clause.sources:
        return clause.in_context()
    first = clause.sources[0]
    has_title = first.title != PurePath(first.path).stem
    parts = [_unnumbered(without_struck(source.wording)) for source in clause.sources]
    if len(parts) == 2 and _INTRODUCES.search(parts[0][-20:]):
        parts[0] = sentences(parts[0])[-1][-LEAD_IN_CHARACTERS:]
    return " ".join(filter(None, [closed(first.name) if has_title else "", headings(first), *parts]))


def headings(source: Source) -> str:
    """The nearest headings, as words that introduce it."""
    nearest = [*filter(SET_ASIDE.search, source.headings[:-2]), *source.headings[-2:]]
    return " ".join([*(f"{heading.rstrip(':')}:" for heading in nearest), *only_if(is_rejected(source), NOT_CHOSEN)])


def is_rejected(source: Source) -> bool:
    """Whether its headings mark it as an option that was turned down."""
    return any(map(_REJECTED.search, source.headings)) and not any(map(_CHOSEN.search, source.headings))


def closed(text: str) -> str:
    """With a full stop, if it has no other closing mark."""
    return text if not text or text[-1] in ".!?:;,。" else f"{text}."


def _unnumbered(text: str) -> str:
    marker = _MARKER.match(text)
    return text[marker.end() :] if marker else text


def _is_item(source: Source, *, is_first: bool) -> bool:
    quote = source.quote
    return is_first or quote[:1].islower() or quote.endswith((";", "; and", "; or")) or _is_minor_item(quote)


def _is_minor_item(quote: str) -> bool:
    """A number such as 4.2 opens a new provision, unless the words after it go on with a sentence."""
    marker = _MARKER.match(quote)
    return marker is not None and (not quote[0].isdigit() or quote[marker.end() :][:1].islower())
