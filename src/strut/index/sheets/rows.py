"""A row of a CSV file or a worksheet before any table is known, and what its cells look like."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from strut.index.documents import Lines
from strut.index.readers.table_shape import Spanned
from strut.index.sheets.cells import figure_in, is_empty, moment_in
from strut.index.sheets.units import known_unit

SAMPLE = 50


class Row(NamedTuple):
    cells: Sequence[str]
    lines: Lines

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell and not isinstance(cell, Spanned)]


def cell_at(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) and not isinstance(row.cells[column], Spanned) else ""


def figure_columns(rows: Sequence[Row]) -> set[int]:
    """The columns that hold mostly figures or dates."""
    columns = zip_longest(
        *(row.cells for row in rows[:SAMPLE] if len(row.filled) > 1 or len(row.cells) == 1), fillvalue=""
    )
    filled = ([cell for cell in column if not is_empty(cell)] for column in columns)
    return {at for at, cells in enumerate(filled) if 2 * sum(map(is_figure, cells)) > len(cells)}


def is_figure(cell: str) -> bool:
    figure = figure_in(cell, ".,")
    return (figure is not None and (not figure.unit or known_unit(figure.unit) is not None)) or is_date(cell)


def is_date(cell: str) -> bool:
    return len(cell) > len("2000") and bool(moment_in(cell, True) or moment_in(cell, False))


def is_band(row: Row) -> bool:
    """Whether it is one merged cell, or repeats one text as an export of such a cell does."""
    cells = list(filter(None, row.cells))
    return len(cells) > 1 and len(set(cells)) == 1 and not is_figure(cells[0]) and not is_empty(cells[0])
