"""Find page numbers, and running headers and footers. What they say is kept once, and again wherever it changes."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import regex

from strut.index.readers.pdf.layout.fragments import Line, line_text

DEEPEST = 3
"""In lines, from the top or the bottom."""
MOST_DRIFT = 2
"""In steps of `_Edge.height`. The pages of a scan are not quite level."""

_PAGE_NUMBER = regex.compile(
    r"(?<=^\W*|[|·•] ?|\b(?:page|seite|p\.) )\d{1,5}(?=\W*$| ?[|·•]| ?(?:of|von|/) ?\d+\b)|(?<=\bpage )\d{1,5}\b",
    regex.IGNORECASE,
)
"""A number that stands apart, as the one in "Invoice 12" does not. It is the page's if it keeps step with the pages."""
_OUTER_NUMBER = regex.compile(r"^\d{1,5}(?= |$)|(?<= )\d{1,5}$")
"""A bound book has it first on the left-hand pages and last on the right-hand ones, however close to the words."""
_ONLY_A_NUMBER = regex.compile(r"\W*(?:page )?#(?: ?(?:of|/) ?\d+)?\W*", regex.IGNORECASE)


class Margin(NamedTuple):
    line: Line
    is_repeat: bool


class _Edge(NamedTuple):
    line: Line
    page: int
    depth: int
    is_top: bool

    @property
    def height(self) -> int:
        return round(self.line[0].baseline / 3)

    @property
    def offsets(self) -> list[tuple[int, int]]:
        """How far each of its numbers is from the page's, which stays the same for the number that is the page's."""
        return [
            (self.height, int(number) - self.page) for cell in self.line for number in _PAGE_NUMBER.findall(cell.text)
        ]


def margins_of(pages: Sequence[list[Line]]) -> Iterator[Margin]:
    edges = [edge for number, lines in enumerate(pages, 1) for edge in _edges(lines, number)]
    offsets = Counter(offset for edge in edges for offset in set(edge.offsets))
    alternating = _alternating(edges)
    texts = [_without_outer_number(edge, alternating) or _without_page_number(edge, offsets) for edge in edges]
    repeats = Counter((edge.height, text) for edge, text in zip(edges, texts, strict=True))
    last_seen: dict[str, int] = {}
    previous = None
    for edge, text in zip(edges, texts, strict=True):
        is_numbered = text != line_text(edge.line)
        is_running = is_numbered or repeats[edge.height, text] >= max(2, len(pages) / 3)
        if is_running and (not edge.depth or previous == (edge.page, edge.depth - 1)):
            previous = edge.page, edge.depth
            is_bare = is_numbered and _ONLY_A_NUMBER.fullmatch(text) is not None
            yield Margin(edge.line, is_bare or edge.page - last_seen.get(text, -2) <= 2)
            last_seen[text] = edge.page


def _edges(lines: Sequence[Line], page: int) -> Iterator[_Edge]:
    """The outermost lines, inwards. What a page of a few lines repeats may be all that it has to say."""
    ordered = sorted(lines, key=lambda line: line[0].baseline)
    most = DEEPEST if any(line[0].table for line in lines) else min(DEEPEST, (len(lines) - 1) // 3)
    for side in (ordered, ordered[::-1]):
        for depth, (line, inner) in enumerate(pairwise(side[: most + 1])):
            is_close = abs(inner[0].baseline - line[0].baseline) < 2 * line[0].size
            is_row = is_close and len(inner) > 1 < len(line) and not inner[0].table
            if line[0].table or is_row:
                break
            yield _Edge(line, page, depth, side is ordered)


def _alternating(edges: Sequence[_Edge]) -> set[tuple[bool, int]]:
    """Numbers that keep step with the pages and change ends: whether each is at the top, and its offset."""
    heights = {
        (edge.is_top, int(number[0]) - edge.page, edge.page, number.start() == 0): edge.height
        for edge in edges
        for number in _OUTER_NUMBER.finditer(line_text(edge.line))
    }
    return {
        (is_top, offset)
        for (is_top, offset, page, is_first), height in heights.items()
        if abs(heights.get((is_top, offset, page + 1, not is_first), math.inf) - height) <= MOST_DRIFT
    }


def _without_outer_number(edge: _Edge, alternating: set[tuple[bool, int]]) -> str | None:
    text = line_text(edge.line)
    for number in _OUTER_NUMBER.finditer(text):
        if (edge.is_top, int(number[0]) - edge.page) in alternating:
            return regex.sub(rf"\b{number[0]}\b", "#", text)
    return None


def _without_page_number(edge: _Edge, offsets: Counter[tuple[int, int]]) -> str:
    def blanked(number: regex.Match[str]) -> str:
        offset = int(number[0]) - edge.page
        return "#" if offsets[edge.height, offset] > 1 or offset == 0 else number[0]

    return line_text([replace(cell, text=_PAGE_NUMBER.sub(blanked, cell.text)) for cell in edge.line])
