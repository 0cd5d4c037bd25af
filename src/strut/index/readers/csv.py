"""Read CSV and TSV as spreadsheets and people save them: any delimiter, titles, several tables, and stray quotes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, islice, pairwise
from pathlib import PurePath

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.index.documents import Problem
from strut.index.readers.csv_rows import Grouped, RowReader
from strut.index.sheets.cells import figure_in, is_empty, moment_in
from strut.index.sheets.layout import Region, find_layout, footnotes_of
from strut.index.sheets.rows import Row
from strut.index.sheets.sheet import BETWEEN, Block, Sheet, packed, trimmed

LAYOUT_ROWS = 5000
"""Tables are looked for in this many rows. Any that follow belong to the last of them."""
FREE_CELLS, MOST_CELLS_PER_BYTE = 1_000_000, 5
"""Short rows are filled up to the length of the longest."""

_NAMES_NUMBERS = re.compile(r"id$|^(?:no|nr|n|#|number|rank|row|index|pos)\W*$", re.IGNORECASE)
_NOT_DATA = re.compile(r"sep=.?|```\w*")


def read(data: bytes, path: PurePath) -> Iterator[Sheet | Problem]:
    reader = RowReader(decode(data))
    start = dropwhile(lambda row: not any(row.cells), reader.rows())
    rows = [row for row in islice(start, LAYOUT_ROWS) if not _NOT_DATA.fullmatch("".join(row.cells))]
    if len(rows) * max((len(row.cells) for row in rows), default=0) > FREE_CELLS + MOST_CELLS_PER_BYTE * len(data):
        raise Unreadable("a few of its rows have far more cells than the rest")
    regions, sheets, problems = find_layout(rows, is_whole=reader.is_done).regions, [], []
    for region in regions:
        _name_row_numbers(region)
        shape = _Shape(region)
        region.body = list(filter(shape.fits, region.body))
        if reader.is_done or region is not regions[-1]:
            sheets.append(region.sheet())
        else:
            rest, first = list(_rest(reader, region, shape)), region.sheet(is_whole=False)
            sheets.append(replace(first, blocks=[*first.blocks, *rest]))
        problems += shape.problems
    yield from problems + reader.problems
    yield from (replace(sheet, decimal="" if reader.delimiter == ";" else ".") for sheet in sheets)


def _name_row_numbers(region: Region) -> None:
    """R numbers the rows in a first column, and leaves that out of the header."""
    if len(region.header) == 1 and len(region.body) > 1 and not _NAMES_NUMBERS.search(region.header[0].cells[0]):
        header, rows = region.header[0], enumerate(region.body[:3], 1)
        if all(
            row.cells[0] == str(number) and len(row.cells) == len(header.cells) + 1 and row.cells[-1]
            for number, row in rows
        ):
            region.header[0] = header._replace(cells=["", *header.cells])


class _Shape:
    """A row with more cells than the header may have a delimiter inside a value, which moves the values after it."""

    def __init__(self, region: Region) -> None:
        self.problems: list[Problem] = []
        self._room = region.columns.stop
        self._width = max((len(row.cells) for row in region.header), default=self._room)
        self._figures = region.figure_columns()
        if 2 * sum(any(row.cells[self._width :]) for row in region.body) > len(region.body):
            self.problems.append(
                Problem(f"its rows have more cells than its {self._width} column names, which are given to the first")
            )
            self._width = self._room

    def fits(self, row: Row) -> bool:
        if not any(row.cells[self._width :]):
            return True
        cells = enumerate(row.cells)
        is_moved = bool(self._figures) and any(
            _is_figure(cell) != (at in self._figures) for at, cell in cells if not is_empty(cell)
        )
        is_kept = not is_moved and not any(row.cells[self._room :])
        reason = f"line {row.lines[0]} has {len(row.cells)} cells under {self._width} column names"
        self.problems.append(Problem(reason if is_kept else f"{reason}, and is left out"))
        return is_kept


def _rest(reader: RowReader, region: Region, shape: _Shape) -> Iterator[Block]:
    width, names = region.columns.stop, [row.cells for row in region.header]
    while not reader.is_done:
        grouped = reader.regular_rows()
        if grouped and grouped.width <= width and (block := _block(grouped, names)):
            yield block
            continue
        rows = list(grouped.rows() if grouped else reader.irregular_rows())
        gaps = {row.lines for above, row in pairwise(rows) if not any(above.cells)}
        rows = [row for row in rows if any(row.cells) and row.cells not in names and shape.fits(row)]
        if reader.is_done:
            region.footnotes = footnotes_of(rows, region.columns, gaps)
            del rows[len(rows) - len(region.footnotes) :]
        yield from packed(rows, width)


def _block(grouped: Grouped, header: Sequence[Sequence[str]]) -> Block | None:
    """`None` if it may have an empty row, a footnote or the header again."""
    cells, width, lines = grouped
    columns = [trimmed(BETWEEN.join(cells[at::width])) for at in range(width)]
    enclosed = [f"{BETWEEN}{column}{BETWEEN}" for column in columns]
    if all(2 * BETWEEN in column for column in enclosed[1:]):
        return None
    if any(
        all(f"{BETWEEN}{name}{BETWEEN}" in column for name, column in zip(names, enclosed, strict=False))
        for names in header
    ):
        return None
    return Block(columns, lines, lines)


def _is_figure(cell: str) -> bool:
    return bool(figure_in(cell, ".,") or moment_in(cell, True) or moment_in(cell, False))
