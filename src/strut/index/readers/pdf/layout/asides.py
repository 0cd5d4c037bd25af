"""Take margin notes and side panels out of the lines of running text that they are beside.

A page draws such text in one piece, where it draws a table a row at a time.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from strut.index.readers.pdf.layout.fragments import Fragment, Line, rows_of
from strut.index.readers.pdf.layout.reading_order import MARKER, is_prose, wraps
from strut.index.readers.pdf.tables.table import is_figure

WIDEST_STEP = 3.4
"""In ems, between the lines of a panel."""
FARTHEST_ROW = 25
OTHER_SIZE = 0.07
OCR_STRIP = 40
"""In points."""
SHORTEST_COLUMN = 12
"""In lines. So much prose in the size of the text beside it is a column of the page."""

_WORDS = re.compile(r"[^\W\d]{3} [^\W\d]{3}")


class Aside(NamedTuple):
    fragments: list[Fragment]
    beside: Fragment
    """The line of the text whose paragraph it goes with."""
    is_before: bool


def without_asides(fragments: Sequence[Fragment]) -> tuple[list[Fragment], list[Aside]]:
    page = _Page(fragments)
    asides = []
    # The narrowest first, so that of two blocks side by side the wider one is the text.
    for block in sorted(_blocks(fragments), key=_width):
        if aside := page.aside(block):
            asides.append(aside)
            page.taken.update(map(id, block))
    rows = [row for row in rows_of(piece for piece in fragments if id(piece) not in page.taken) if len(row) > 1]
    asides = [aside for aside in asides if not any(_is_like_row(aside, row) for row in rows)]
    taken = {id(piece) for aside in asides for piece in aside.fragments}
    return [fragment for fragment in fragments if id(fragment) not in taken], _joined(asides)


def _joined(asides: Sequence[Aside]) -> list[Aside]:
    """A note that is drawn in the middle of its paragraph comes in pieces, since PDFium sorts what is on one line."""
    joined: list[Aside] = []
    for aside in sorted(asides, key=lambda aside: (aside.is_before, aside.fragments[0].baseline)):
        last, first = joined[-1].fragments[-1] if joined else None, aside.fragments[0]
        if last and _is_next_line([last], first) and first.baseline - last.baseline < 1.6 * first.size:
            joined[-1].fragments.extend(aside.fragments)
        else:
            joined.append(aside)
    return joined


def _is_like_row(aside: Aside, row: Line) -> bool:
    """Then it is a cell of the same table, whose neighbour happens to be long."""
    left, right = min(piece.left for piece in aside.fragments), max(piece.right for piece in aside.fragments)
    under = [cell for cell in row if cell.left < right + cell.size and cell.right > left - cell.size]
    is_own = len(under) > 0 and all(cell.right < aside.beside.left or cell.left > aside.beside.right for cell in under)
    return is_own and abs(row[0].baseline - aside.beside.baseline) < FARTHEST_ROW * aside.beside.size


class _Page:
    def __init__(self, fragments: Sequence[Fragment]) -> None:
        self.taken: set[int] = set()
        self._fragments = sorted(fragments, key=lambda fragment: fragment.middle)
        self._middles = [fragment.middle for fragment in self._fragments]
        self._drawn = sorted(fragment.drawn for fragment in fragments)

    def aside(self, block: list[Fragment]) -> Aside | None:
        if all(piece.table or is_figure(piece.text) or MARKER.fullmatch(piece.text) for piece in block):
            return None
        left, right = min(piece.left for piece in block), max(piece.right for piece in block)
        own, size = set(map(id, block)), _size(block)
        level = [
            piece for piece in self._between(block[0].middle - size, block[-1].middle + size) if id(piece) not in own
        ]
        before = rows_of(piece for piece in level if piece.right < left)
        after = rows_of(piece for piece in level if piece.left > right)
        if not all(len(row) == 1 or all(map(is_prose, row)) for row in (*before, *after)):
            return None
        sides = [lines for lines in ([row[-1] for row in before], [row[0] for row in after]) if lines]
        if not sides or any(line.table for lines in sides for line in lines):
            return None
        is_one_line = block[-1].baseline - block[0].baseline < 1.1 * size
        if not (len(block) == len(sides) == 1 and self._floats(block[0], sides[0])):
            if is_one_line and self._is_part_of_line(block):
                return None
            if not all(self._is_apart(block, lines) for lines in sides):
                return None
        is_long = bool(before) and len(sides[0]) >= SHORTEST_COLUMN
        return Aside(block, sides[0][-1 if is_long else 0], is_before=not before)

    def _between(self, top: float, bottom: float) -> list[Fragment]:
        found = self._fragments[bisect(self._middles, top) : bisect(self._middles, bottom)]
        return [fragment for fragment in found if id(fragment) not in self.taken]

    def _floats(self, note: Fragment, text: Sequence[Fragment]) -> bool:
        """Whether a few words beside prose have a baseline of their own, and are drawn far from it, as no cell is."""
        is_off = all(abs(line.baseline - note.baseline) > 0.2 * note.size for line in text)
        is_far = all(abs(bisect(self._drawn, line.drawn) - bisect(self._drawn, note.drawn)) > 4 for line in text)
        return is_off and is_far and all(map(is_prose, text)) and _WORDS.search(note.text) is not None

    def _is_part_of_line(self, block: Sequence[Fragment]) -> bool:
        """A bullet is, and so is what a wide space or a formula parts from a line, between the lines around it."""
        first, reach = block[0], 2 * block[0].size
        near = (line for line in self._between(first.middle - reach, first.middle + reach) if line is not first)
        return len(first.text) == 1 or any(is_prose(line) and line.left < first.centre < line.right for line in near)

    def _is_apart(self, block: Sequence[Fragment], text: Sequence[Fragment]) -> bool:
        """Whether the block is no cell of a row with the text."""
        size, height = _size(text), len(rows_of(block))
        difference = abs(_size(block) / size - 1)
        if not self._is_running(text):
            return difference > 3 * OTHER_SIZE and min(height, len(text)) > 2 and _are_phrases([*block, *text])
        is_column = 3 * sum(map(is_prose, block)) > 2 * height and (
            _width(block) > 0.85 * _width(text) or (height >= SHORTEST_COLUMN and difference < OTHER_SIZE)
        )
        if is_column or _width(block) > 1.15 * _width(text):
            return False
        above = self._between(text[0].middle - 2.6 * size, text[0].middle - size / 2)
        return difference > OTHER_SIZE or height > 1 or any(wraps(line, text[0]) for line in above)

    def _is_running(self, text: Sequence[Fragment]) -> bool:
        """Whether these lines are of a paragraph that wraps."""
        size, left, right = _size(text), min(line.left for line in text), max(line.right for line in text)
        near = self._between(text[0].middle - 2.2 * size, text[-1].middle + 2.2 * size)
        lines = [line for line in near if line.left < right and line.right > left]
        wrapped = sum(wraps(*pair) for pair in pairwise(lines))
        return 3 * wrapped >= max(len(text), 1) and 2 * sum(map(is_prose, lines)) >= len(lines)


def _blocks(fragments: Sequence[Fragment]) -> Iterator[list[Fragment]]:
    """Lines that are drawn one under another. Recognised text has no such order, and is taken by its left edge."""
    block: list[Fragment] = []
    row: Line = []
    for fragment in sorted(
        fragments, key=lambda fragment: (fragment.drawn, fragment.left // OCR_STRIP, fragment.baseline)
    ):
        if row and _is_next_cell(row[-1], fragment):
            row.append(fragment)
        elif row and _is_next_line(row, fragment):
            row = [fragment]
        else:
            yield from [block] if block else []
            block, row = [], [fragment]
        block.append(fragment)
    yield from [block] if block else []


def _is_next_cell(before: Fragment, fragment: Fragment) -> bool:
    return abs(fragment.baseline - before.baseline) < 1 and not (is_prose(before) or is_prose(fragment))


def _is_next_line(row: Line, fragment: Fragment) -> bool:
    size, left, right = max(row[0].size, fragment.size), row[0].left, row[-1].right
    is_aligned = abs(fragment.left - left) < 3 * size or abs(fragment.centre - (left + right) / 2) < size
    is_aligned = is_aligned or (abs(fragment.right - right) < 1 and fragment.size == row[0].size)
    return is_aligned and 0.5 * size < fragment.baseline - row[0].baseline < WIDEST_STEP * size


def _are_phrases(pieces: Sequence[Fragment]) -> bool:
    return 4 * sum(" " in piece.text and not is_figure(piece.text) for piece in pieces) > 3 * len(pieces)


def _size(pieces: Sequence[Fragment]) -> float:
    return median(piece.size for piece in pieces)


def _width(pieces: Sequence[Fragment]) -> float:
    return max(piece.right for piece in pieces) - min(piece.left for piece in pieces)
