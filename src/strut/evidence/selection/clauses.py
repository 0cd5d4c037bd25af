"""Cut rows into clauses: the smallest parts that can be judged alone.

A clause is a few whole sentences. An item of a list comes with the words that introduce the list, since "copy the
data" means one thing after "You may:" and another after "You may not:".
"""

import re
from collections.abc import Iterator, Sequence

from strut.evidence.operator_rows import Row, Source
from strut.index.text.sentences import sentences

LEAD_IN_CHARACTERS = 300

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
    """The clause as one run of text, without the numbers of its items."""
    if clause.text or not clause.sources:
        return clause.in_context()
    *lead_in, last = (_unnumbered(source.wording) for source in clause.sources)
    return " ".join([*(sentences(text)[-1][-LEAD_IN_CHARACTERS:] for text in lead_in), last])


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
