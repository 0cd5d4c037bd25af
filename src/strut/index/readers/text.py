"""Read plain text: paragraphs, bullets, and headings that are underlined."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import PurePath

from strut.base.decoding import decode
from strut.index.documents import Document, TextLimit
from strut.index.readers.document_builders import LONGEST_LABEL, Leads, lead_of
from strut.index.readers.front_matter import front_matter
from strut.index.readers.outline import OutlineBuilder
from strut.index.text.strip_markup import plain

_RULE = re.compile(r"([=\-~^*+#_\"'`])\1{2,}\s*|([.:])\2{3,}\s*")
BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?=\S)")


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    prose = ProseReader(decode(data))
    for first, last in prose.paragraphs():
        prose.add(first, last)
    yield prose.document()


class ProseReader:
    def __init__(self, text: str, limit: TextLimit | None = None) -> None:
        self._front = front_matter(text)
        self.outline = OutlineBuilder(text, self._front.title, limit)
        self.outline.keep("code", 0, self._front.height)
        self._styles: list[str] = []
        self._lead: Leads = ()

    def paragraphs(self) -> Iterator[tuple[int, int]]:
        return paragraphs([""] * self._front.height + self.outline.lines[self._front.height :])

    def document(self, hyperlinks: Sequence[str] = ()) -> Document:
        return self.outline.document(fields=self._front.fields, hyperlinks=hyperlinks)

    def add(self, first: int, last: int, outer: Leads = ()) -> None:
        """Add a paragraph, with one block for each bullet. A line that ends in a colon introduces the bullets."""
        lines = self.outline.lines
        if heading := _heading(lines[first : min(last, first + 3)]):
            style, words, height = heading
            if style not in self._styles:
                self._styles.append(style)
            self.outline.keep_heading(self._styles.index(style) + 1, plain(words), first, first + height)
            first, self._lead = first + height, ()
        starts = [line for line in range(first, last) if line == first or BULLET.match(lines[line])]
        for start, end in pairwise([*starts, last]):
            if bullet := BULLET.match(lines[start]):
                self.outline.keep("prose", start, end, (*outer, *self._lead), indent=bullet.end())
            else:
                self.outline.keep("prose", start, end, outer)
                self._lead = lead_of("\n".join(lines[start:end])) if lines[end - 1].rstrip().endswith(":") else ()


def paragraphs(lines: list[str]) -> Iterator[tuple[int, int]]:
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
