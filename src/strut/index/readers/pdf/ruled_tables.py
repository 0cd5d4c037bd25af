"""Find the tables whose cells are parted by rules. Where a rule is missing, cells are merged."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from strut.index.readers.pdf.fragments import Fragment, Line, fragments_of, line_text, rows_of, text_of, unwrap
from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.table import TALLEST_HEADER, Row, Table, is_amount, is_figure
from strut.index.readers.table_shape import Spanned, is_band

NEAR = 3.0
WIDEST_BREAK = 15
MOST_CELLS = 20_000
MOST_LINES_IN_A_ROW = 30

_Place = tuple[int, int]
"""A row and a column."""


def ruled_tables(words: Sequence[Word], rules: Sequence[Box]) -> tuple[list[tuple[int, Fragment]], list[Word]]:
    """A fragment for each table, with how it is turned, and the words that are in none."""
    tables, rest = [], list(words)
    for lattice in _lattices(rules):
        outline = _outline(lattice)
        if not (inside := [word for word in rest if outline.holds(word.centre())]):
            continue
        turns = Counter(word.turns for word in inside).most_common(1)[0][0]
        if table := _Grid([rule.turned(turns) for rule in lattice], inside, turns).table():
            left, top, right, _ = outline.turned(turns)
            size = inside[len(inside) // 2].size
            tables.append((turns, Fragment("", left, right, top + size, size, table=table, drawn=inside[0].drawn)))
            rest = [word for word in rest if not outline.holds(word.centre())]
    return tables, rest


def _outline(rules: Sequence[Box]) -> Box:
    return Box.around([corner for rule in rules for corner in (rule[:2], rule[2:])])


def _lattices(rules: Sequence[Box]) -> list[list[Box]]:
    """The sets of rules that meet. The largest comes first, so that a table within a cell is that cell's text."""
    if len(rules) < 3:
        return []
    left, top, right, bottom = np.array(rules).T
    reaches = (left[:, None] <= right + NEAR) & (top[:, None] <= bottom + NEAR)
    meets = reaches & reaches.T
    # In a table with open sides, the upright rules stop short of a double rule or of a line that names the rows below.
    is_open = (top == bottom) & ~(meets & (top < bottom) & (left < left[:, None] + NEAR)).any(axis=1)
    is_alike = (
        (abs(left - left[:, None]) < 1) & (abs(right - right[:, None]) < 1) & (abs(top - top[:, None]) < WIDEST_BREAK)
    )
    meets |= is_alike & is_open & is_open[:, None]
    unseen, lattices = set(range(len(rules))), []
    while unseen:
        members = [unseen.pop()]
        for member in members:
            found = unseen.intersection(np.flatnonzero(meets[member]).tolist())
            members += found
            unseen -= found
        lattice = [rules[member] for member in members]
        if len(lattice) > 3 and 0 < sum(rule.width > rule.height for rule in lattice) < len(lattice):
            lattices.append(lattice)
    return sorted(lattices, key=lambda lattice: -_outline(lattice).area)


def _distinct(values: Sequence[float]) -> list[float]:
    """Of a double rule, the first."""
    ordered = sorted(values)
    return [value for before, value in pairwise([-np.inf, *ordered]) if value - before > NEAR + 1]


class _Grid:
    def __init__(self, rules: Sequence[Box], words: Sequence[Word], turns: int) -> None:
        outline, self._turns, self._words = _outline(rules), turns, words
        self._level = [rule for rule in rules if rule.width > rule.height]
        self._upright = [rule for rule in rules if rule.width <= rule.height]
        self._xs = _distinct([outline.left, outline.right, *(rule.left for rule in self._upright)])
        self._ys = _distinct([outline.top, outline.bottom, *(rule.top for rule in self._level)])
        self._height, self._width = len(self._ys) - 1, len(self._xs) - 1
        self._owners: dict[_Place, _Place] = {}
        """For each place, the first place of its cell."""
        self._contents: defaultdict[_Place, list[Word]] = defaultdict(list)
        self._lines: dict[_Place, list[Line]] = {}

    def table(self) -> Table | None:
        if self._width < 2 or not 0 < self._height * self._width < MOST_CELLS:
            return None
        self._merge_cells()
        for word in self._words:
            x, y = word.centre(self._turns)
            place = bisect(self._ys, y, 1, self._height) - 1, bisect(self._xs, x, 1, self._width) - 1
            self._contents[self._owners[place]].append(word)
        for cell, words in self._contents.items():
            self._lines[cell] = rows_of(fragments_of([word for word in words if word.turns == self._turns]))
        # A place that starts no cell with text adds nothing but a margin, or the part of a merged cell.
        columns = sorted({column for _, column in self._contents})
        starts = sorted({row for row, _ in self._contents})
        if len(columns) < 2 or not self._is_fully_ruled():
            return None
        by_start = [list(self._rows(start, columns)) for start in starts]
        edges = list(pairwise([*(self._xs[column] for column in columns), self._xs[-1]]))
        return Table(edges, [row for rows in by_start for row in rows], self._marked_height(starts, by_start))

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


def _records(cells: Sequence[Sequence[Line]]) -> list[Fragment]:
    """The first line of each record that a ruled row holds, if a cell stacks figures and another has lines beside them."""
    figures = ([line[0] for line in lines if line[0].text[0] != "("] for lines in cells)
    stacks = [stack for stack in figures if all(is_figure(line.text) and line.text[-1] not in "-–,/" for line in stack)]
    records = max(stacks, key=len, default=[])
    level = [sum(any(abs(line[0].middle - each.middle) < 2 for line in lines) for each in records) for lines in cells]
    return records if len(records) > 1 and sum(count > 1 for count in level) * 2 > max(2, len(cells)) else []
