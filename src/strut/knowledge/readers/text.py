"""Plain text: paragraphs, bullets, and headings that are underlined."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import PurePath

from strut.knowledge.decoding import decode
from strut.knowledge.documents import Document
from strut.knowledge.readers.outline import LONGEST_LABEL, Outline

_RULE = re.compile(r"([=\-~^*+#_\"'`])\1{2,}\s*")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?=\S)")


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    outline = Outline(decode(data))
    styles: list[str] = []
    lead: tuple[str, ...] = ()
    for first, last in _paragraphs(outline.lines):
        if heading := _heading(outline.lines[first:last][:3]):
            style, words, height = heading
            if style not in styles:
                styles.append(style)
            outline.heading(styles.index(style) + 1, words, first, first + height)
            first, lead = first + height, ()
        lead = _add_prose(outline, first, last, lead)
    yield outline.document()


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, int]]:
    first = 0
    for filled, group in groupby(lines, lambda line: bool(line.strip())):
        last = first + sum(1 for _ in group)
        if filled:
            yield first, last
        first = last


def _heading(lines: list[str]) -> tuple[str, str, int] | None:
    """Its style, words and height. Levels follow the order in which styles first appear."""
    rules = [bool(_RULE.fullmatch(line)) for line in lines]
    if rules == [True, False, True]:
        return lines[0][:2], lines[1].strip(), 3
    if rules[:2] == [False, True] and len(lines[0]) <= LONGEST_LABEL:
        return lines[1][0], lines[0].strip(), 2
    return None


def _add_prose(outline: Outline, first: int, last: int, lead: tuple[str, ...]) -> tuple[str, ...]:
    """Add a paragraph, a block to each bullet. A line that ends in a colon leads the bullets after it."""
    starts = [line for line in range(first, last) if line == first or _BULLET.match(outline.lines[line])]
    for start, end in pairwise([*starts, last]):
        if bullet := _BULLET.match(outline.lines[start]):
            outline.add("prose", start, end, lead, indent=bullet.end())
        else:
            outline.add("prose", start, end)
            ending = outline.lines[end - 1].strip()
            lead = (ending[:-1],) if ending.endswith(":") and len(ending) <= LONGEST_LABEL else ()
    return lead
