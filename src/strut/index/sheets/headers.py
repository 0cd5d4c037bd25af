"""Tell a table's header from its titles and its records, and name its columns."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from strut.index.readers.table_shape import Spanned, looks_like_header
from strut.index.sheets.cells import is_empty
from strut.index.sheets.rows import SAMPLE, Row, cell_at, figure_columns, is_date, is_figure
from strut.index.sheets.units import known_unit

MOST_REMARKS = 12
MOST_HEADER_ROWS = 3
YEAR = re.compile(r"(?:19|20)\d\d(?:\.0)?")
_BRACKETED = re.compile(r"\([^()]{1,12}\)|\[[^\[\]]{1,12}\]")


def header_start(rows: Sequence[Row], width: int) -> int:
    """A title or a note above the table fills fewer cells than the table's rows do."""
    counts = (len(row.filled) for row in rows)
    start = next(at for at, count in enumerate(counts) if count >= width or count > max(2, width * 0.6))
    while start + 2 < len(rows) and rows[start].filled[0].endswith(":") and not rows[start].filled[-1].endswith(":"):
        start += 1
    # Remarks may be spread over several cells, but a fuller row names the figures.
    first = next((at for at in range(start, min(start + MOST_REMARKS, len(rows))) if is_data(rows[at:])), start)
    if (
        first >= start + MOST_HEADER_ROWS
        and len(rows[first - 1].filled) > len(rows[start].filled)
        and _names_all(rows[first - 1 :])
    ):
        return first - 1
    # The first full row may be a record that has more cells than the header.
    while start and len(rows[start - 1].filled) > 1 and is_data(rows[start:]) and is_data(rows[start - 1 :]):
        start -= 1
    highest = max(0, start - MOST_HEADER_ROWS + 1)
    while start > highest and _is_above_columns(rows[start - 1], rows[start:]):
        start -= 1
    return start


def _is_above_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row with few cells is a part of the header: it names groups of columns, or all but the first."""
    places = [at for at, cell in enumerate(row.cells) if cell and not isinstance(cell, Spanned)]
    first = next(at for at, cell in enumerate(below[0].cells) if cell)
    if row.filled[0].endswith(":") or not all(YEAR.fullmatch(cell) or not is_figure(cell) for cell in row.filled):
        return False
    if is_data(below):
        return places != [first]
    return places[-1] > first + 1 or (places[0] > first and len(row.cells) > 2)


def has_names_below(row: Row, below: Sequence[Row]) -> bool:
    names = [cell for cell, under in zip_longest(row.cells, below[0].cells, fillvalue="") if under]
    has_groups = not all(names[1:]) or any(name == after for name, after in pairwise(names))
    if not has_groups or is_units_row(below[0], below[1:]) or is_data(below):
        return False
    if _divides_groups(row, below):
        return True
    is_sparse = len(row.filled) <= 0.6 * len(names) or any(isinstance(cell, Spanned) for cell in row.cells)
    return heads_figures(below) or (is_sparse and looks_like_header([row.cells for row in below[:SAMPLE]]))


def _divides_groups(row: Row, below: Sequence[Row]) -> bool:
    """Whether the next row names only the columns of groups, as when the others' names were merged over both rows."""
    named = {at for at, cell in enumerate(below[0].cells) if cell}
    unnamed = {at for at in named if not cell_at(row, at)}
    is_within_groups = named == unnamed | {at - 1 for at in unnamed}
    figures = named & figure_columns(below[1:])
    return is_within_groups and bool(figures) and all(_names_figures(below, at) for at in figures)


def is_units_row(row: Row, below: Sequence[Row]) -> bool:
    figures = figure_columns(below)
    cells = [cell for cell in row.filled if not is_empty(cell)]
    is_units = all((known_unit(cell) or _BRACKETED.fullmatch(cell)) and not is_figure(cell) for cell in cells)
    return is_units and any(cell_at(row, at) in cells for at in figures) and len(cells) <= len(figures) + 1


def heads_figures(rows: Sequence[Row]) -> bool:
    """Whether the first row has a name above most columns of figures."""
    figures = figure_columns(rows[1:])
    return 2 * sum(_names_figures(rows, at) for at in figures) > len(figures)


def _names_all(rows: Sequence[Row]) -> bool:
    figures = figure_columns(rows[1:])
    return (
        len(figures) > 1
        and all(_names_figures(rows, at) for at in figures)
        and len(set(rows[0].filled)) == len(rows[0].filled)
    )


def _names_figures(rows: Sequence[Row], column: int) -> bool:
    name, below = cell_at(rows[0], column), [cell_at(row, column) for row in rows[1:SAMPLE]]
    if is_empty(name) or not is_figure(name):
        return not is_empty(name)
    if YEAR.fullmatch(name):
        return 2 * sum(YEAR.fullmatch(cell) is not None for cell in below) < sum(map(bool, below))
    return is_date(name) and not any(map(is_date, below))


def is_data(rows: Sequence[Row]) -> bool:
    """Whether the first row is a record: it has figures wherever the rows below do."""
    if len(rows) == 1:
        return all(map(is_figure, rows[0].filled)) and not all(map(YEAR.fullmatch, rows[0].filled))
    figures = sorted(at for at in figure_columns(rows[1:]) if not is_empty(cell_at(rows[0], at)))
    cells = [cell_at(rows[0], at) for at in figures]
    is_numbering = len(cells) > 2 and cells in (
        [str(number + start) for number in range(len(cells))] for start in (0, 1)
    )
    return bool(figures) and not is_numbering and not any(_names_figures(rows, at) for at in figures)


def header_names(header: Sequence[Row], width: int) -> tuple[list[str], list[str]]:
    """Each column's name, and its group's. A name that several groups have takes its group's name in front."""
    levels = [_spread(row, width) for row in header[:-1]] + [
        [cell_at(row, at) for at in range(width)] for row in header[-1:]
    ]
    if len(header) == 1 and any(isinstance(cell, Spanned) for cell in header[0].cells):
        levels = [_spread(header[0], width)]
    paths = [list(dict.fromkeys(level[at] for level in levels if level[at])) or [""] for at in range(width)]
    own = [path[-1] for path in paths]
    is_clear = [len(path) == 1 or (own.count(path[-1]) == 1 and not is_figure(path[-1])) for path in paths]
    names = [path[-1] if clear else " ".join(path) for path, clear in zip(paths, is_clear, strict=True)]
    return names, [" ".join(path[:-1]) if clear else "" for path, clear in zip(paths, is_clear, strict=True)]


def _spread(row: Row, width: int) -> list[str]:
    """A group's name in each of its columns. Where no cell is marked as merged, it reaches to the next name."""
    cells = [*row.cells[:width], *[""] * (width - len(row.cells))]
    if not any(isinstance(cell, Spanned) for cell in cells):
        for at in range(1, width):
            cells[at] = cells[at] or cells[at - 1]
    return list(map(str, cells))
