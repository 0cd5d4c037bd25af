"""Make a table of rules that meet and the words among them. Where a rule is missing, cells are merged."""

import math
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.layout.fragments import Fragment, Line, fragments_of, line_text, rows_of, text_of, unwrap
from strut.index.readers.pdf.tables.aligned_tables import table_of, table_span
from strut.index.readers.pdf.tables.table import TALLEST_HEADER, Row, Table, is_amount, is_figure
from strut.index.readers.table_shape import INNER_TABLE, Spanned, is_band

NEAR = 3.0
MOST_CELLS = 20_000
MOST_LINES_IN_A_ROW = 30

_WITH_UNIT = re.compile(r"\d[\d.,]* ?[A-Za-zµ]{1,5}/[a-z]{1,4}")
_Place = tuple[int, int]
"""A row and a column."""


class Inner(NamedTuple):
    """A table inside a cell."""

    box: Box
    table: Table


def _distinct(values: Sequence[float]) -> list[float]:
    """Of a double rule, the first."""
    ordered = sorted(values)
    return [value for before, value in pairwise([-math.inf, *ordered]) if value - before > NEAR + 1]


class Grid:
    def __init__(self, rules: Sequence[Box], words: Sequence[Word], turns: int, inner: Sequence[Inner] = ()) -> None:
        outline, self._turns, self._words, self._framed = Box.enclosing(rules), turns, words, inner
        self._level = [rule for rule in rules if rule.width > rule.height]
        self._upright = [rule for rule in rules if rule.width <= rule.height]
        self._xs = _distinct([outline.left, outline.right, *(rule.left for rule in self._upright)])
        self._ys = _distinct([outline.top, outline.bottom, *(rule.top for rule in self._level)])
        self._height, self._width = len(self._ys) - 1, len(self._xs) - 1
        self._owners: dict[_Place, _Place] = {}
        """For each place, the first place of its cell."""
        self._contents: defaultdict[_Place, list[Word]] = defaultdict(list)
        self._lines: dict[_Place, list[Line]] = {}
        self._inner: list[tuple[_Place, Table]] = []

    def table(self) -> Table | None:
        if self._width < 2 or not 0 < self._height * self._width < MOST_CELLS:
            return None
        self._merge_cells()
        for word in self._words:
            self._contents[self._cell_at(*word.centre(self._turns))].append(word)
        for box, table in sorted(self._framed, key=lambda inner: inner.box.top):
            self._inner.append((cell := self._cell_at(*box.centre), table))
            self._contents[cell].append(self._mark(box))
        for cell, words in self._contents.items():
            self._lines[cell] = rows_of(fragments_of([word for word in words if word.turns == self._turns]))
        self._take_aligned_tables()
        # A place that starts no cell with text adds nothing but a margin, or the part of a merged cell.
        columns = sorted({column for _, column in self._contents})
        starts = sorted({row for row, _ in self._contents})
        if len(columns) < 2 or not self._is_fully_ruled():
            return None
        by_start = [list(self._rows(start, columns)) for start in starts]
        edges = list(pairwise([*(self._xs[column] for column in columns), self._xs[-1]]))
        table = Table(edges, [row for rows in by_start for row in rows], self._marked_height(starts, by_start))
        for (row, column), inner in sorted(self._inner, key=lambda pair: pair[0]):
            table.hold(inner, by_start[starts.index(row)][0], columns.index(column))
        return table

    def _cell_at(self, x: float, y: float) -> _Place:
        return self._owners[bisect(self._ys, y, 1, self._height) - 1, bisect(self._xs, x, 1, self._width) - 1]

    def _mark(self, box: Box) -> Word:
        return Word(INNER_TABLE, box.left, box.right, box.centre[1] + 1, 3, turns=self._turns)

    def _take_aligned_tables(self) -> None:
        """A cell holds a table without rules if its lines have columns that the other cells of its column lack."""
        divided = [cell for cell, lines in self._lines.items() if any(len(line) > 1 for line in lines)]
        spans = {cell: self._aligned_span(cell) for cell in divided}
        shared = {column for (_, column), span in spans.items() if not span}
        for cell, span in spans.items():
            has_name = any(
                row < cell[0] and (row, cell[1]) not in spans for row, column in self._lines if column == cell[1]
            )
            lines = self._lines[cell]
            if cell[1] not in shared and (has_name or self._has_own_names(cell, lines[span.start])):
                self._inner.append((cell, table_of(lines[span.start : span.stop], ())))
                taken = {id(word) for at in span for part in lines[at] for word in part.words}
                self._contents[cell] = [word for word in self._contents[cell] if id(word) not in taken]
                first = lines[span.start][0]
                self._contents[cell].append(
                    mark := self._mark(Box(first.left, first.middle, first.right, first.middle))
                )
                lines[span.start : span.stop] = [[Fragment.of([mark])]]

    def _has_own_names(self, cell: _Place, names: Line) -> bool:
        """They are bold, and the rest of the outer row is not."""
        beside = (self._contents.get((cell[0], column), []) for column in range(self._width) if column != cell[1])
        return all(name.bold for name in names) and not any(word.bold for words in beside for word in words)

    def _aligned_span(self, cell: _Place) -> range:
        """Its lines that are a table. They are not if its neighbours have lines for them, as rows of their own."""
        lines = self._lines[cell]
        span = table_span(lines, next(at for at, line in enumerate(lines) if len(line) > 1), 0)
        beside = [self._lines.get((cell[0], column), []) for column in range(self._width) if column != cell[1]]
        return span if any(beside) and all(len(other) < len(span) for other in beside) else range(0)

    def _merge_cells(self) -> None:
        walls = _crossings(self._upright, self._xs, self._ys)
        floors = _crossings(
            [Box(rule.top, rule.left, rule.bottom, rule.right) for rule in self._level], self._ys, self._xs
        )
        for row, column in product(range(self._height), range(self._width)):
            if column and (column, row) not in walls:
                self._owners[row, column] = self._owners[row, column - 1]
            else:
                span = range(
                    column, next((at for at in range(column + 1, self._width) if (at, row) in walls), self._width)
                )
                above = {self._owners.get((row - 1, at)) for at in span}
                is_open = row and len(above) == 1 and not any((row, at) in floors for at in span)
                is_as_wide = above.isdisjoint(self._owners.get((row - 1, at)) for at in (span.start - 1, span.stop))
                self._owners[row, column] = self._owners[row - 1, column] if is_open and is_as_wide else (row, column)

    def _is_fully_ruled(self) -> bool:
        """Otherwise it is a chart, a frame around a page, or a table whose text must show its columns or its rows."""
        per_row = Counter(row for row, _ in self._contents)
        lines = [line for cell in self._lines.values() for line in cell]
        divided = sum(len(line) > 1 and (len(line[0].text) > 3 or is_figure(line[0].text)) for line in lines)
        tall = [cell for cell, its_lines in self._lines.items() if len(its_lines) > 4]
        is_unruled_body = len(per_row) < 4 and len(tall) > 2 and len(tall) >= max(per_row.values()) - 1
        is_frame = len(per_row) < 4 and any(len(cell) > MOST_LINES_IN_A_ROW for cell in self._lines.values())
        figures = [
            column
            for (_, column), cell in self._lines.items()
            for line in cell
            if sum(is_figure(part.text) for part in line) > 1
        ]
        has_unruled_column = any(count > max(1, len(per_row) / 3) for count in Counter(figures).values())
        is_sparse = len(self._contents) < 0.15 * len(set(self._owners.values()))
        has_rows = 3 * sum(count > 1 for count in per_row.values()) >= len(per_row)
        return (
            has_rows
            and divided <= 0.2 * len(lines)
            and not (is_unruled_body or has_unruled_column or is_frame or is_sparse)
        )

    def _rows(self, row: int, columns: Sequence[int]) -> Iterator[Row]:
        """One row, or several if lines of figures are stacked between two rules."""
        cells = [self._owners[row, column] for column in columns]
        own = [cell for cell in dict.fromkeys(cells) if cell[0] == row and cell in self._lines]
        words = [word for cell in own for word in self._contents[cell] if word.text[0].isalnum()]
        bold = bool(words) and sum(word.bold for word in words) >= 0.8 * len(words)
        records = _records([self._lines[cell] for cell in own])
        for record in range(len(records) or 1):
            texts = {cell: self._text(cell, records if cell in own else [], record) for cell in cells}
            spanned = (cell == left for left, cell in pairwise([None, *cells]))
            yield Row(
                [(Spanned if is_left else str)(texts[cell]) for cell, is_left in zip(cells, spanned, strict=True)], bold
            )

    def _text(self, cell: _Place, records: Sequence[Fragment], record: int) -> str:
        """A cell whose text is level with no record, being centred beside them, belongs to all."""
        lines = self._lines.get(cell, [])
        if not any(abs(line[0].middle - each.middle) < 0.3 * each.size for line in lines for each in records):
            return text_of(self._contents.get(cell, []))
        middles = [each.middle for each in records]
        return unwrap(line_text(line) for line in lines if bisect(middles, line[0].baseline, 1) - 1 == record)

    def _marked_height(self, starts: Sequence[int], by_start: Sequence[Sequence[Row]]) -> int:
        """A name across several columns, beside a name that is as tall as it and the names below it."""
        first = next((at for at, rows in enumerate(by_start) if not is_band(rows[0].cells)), 0)
        top, row = starts[first], by_start[first][0]
        height = sum(any(self._owners[start, at][0] == top for at in range(self._width)) for start in starts[first:])
        is_divided = any(isinstance(cell, Spanned) and cell for cell in row.cells)
        is_plain = all(len(rows) == 1 for rows in by_start[first : first + height]) and not any(
            map(is_amount, row.cells)
        )
        return height if 1 < height <= TALLEST_HEADER and is_divided and is_plain else 0


def _crossings(rules: Sequence[Box], across: Sequence[float], along: Sequence[float]) -> set[_Place]:
    """For upright rules: the index of each one's place `across`, with that of each interval `along` that it covers."""
    middles = [(start + end) / 2 for start, end in pairwise(along)]
    return {
        (bisect(across, rule.left) - 1, interval)
        for rule in rules
        for interval in range(bisect(middles, rule.top), bisect(middles, rule.bottom))
    }


def _is_whole_quantity(text: str) -> bool:
    return (is_figure(text) or _WITH_UNIT.fullmatch(text) is not None) and text[-1] not in "-–,/"


def _records(cells: Sequence[Sequence[Line]]) -> list[Fragment]:
    """The first line of each record that a ruled row holds, if a cell stacks figures and another has lines beside them."""
    figures = ([line[0] for line in lines if line[0].text[0] != "("] for lines in cells)
    stacks = [stack for stack in figures if all(_is_whole_quantity(line.text) for line in stack)]
    records = max(stacks, key=len, default=[])
    level = [sum(any(abs(line[0].middle - each.middle) < 2 for line in lines) for each in records) for lines in cells]
    return records if len(records) > 1 and sum(count > 1 for count in level) * 2 > max(2, len(cells)) else []
