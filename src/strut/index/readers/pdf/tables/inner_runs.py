"""Find a table inside a cell where neither it nor the outer table has upright rules.

The page draws it in one piece, with its own names in bold, in the middle of a row of the outer table.
"""

from collections.abc import Sequence
from dataclasses import replace

from strut.index.readers.pdf.layout.fragments import Fragment, Line, rows_of
from strut.index.readers.pdf.layout.reading_order import is_prose
from strut.index.readers.pdf.tables.aligned_tables import table_of
from strut.index.readers.pdf.tables.columns import overlap
from strut.index.readers.pdf.tables.table import Column
from strut.index.readers.table_shape import cell_name

WIDEST_STEP = 4
"""In ems."""
MOST_RUNS = 100
NEAREST = 3
"""How many of the rows that are drawn before and after it may hold the rest of the outer row."""


def with_inner_tables(fragments: Sequence[Fragment]) -> list[Fragment]:
    """Each such table as one fragment, whose caption names its cell."""
    rows = _drawn_rows(fragments)
    runs = [(at, run) for at in range(len(rows) - 1) if (run := _run(rows, at))][:MOST_RUNS]
    tables, taken = [], set[int]()
    for at, run in runs:
        near = [cell for row in rows[max(at - NEAREST, 0) : at + len(run) + NEAREST] for cell in row]
        beside, name = _beside(run, near), _outer_name(run, rows[:at], taken)
        if beside and name and len(rows_of(beside)) < len(run):
            label = min(beside, key=lambda cell: cell.left)
            caption = cell_name(["", name.text], [label.text if label.right < run[0][0].left else ""], 1)
            table, (left, right) = replace(table_of(run, ()), caption=caption), _extent(run)
            tables.append(replace(run[0][0], text="", left=left, right=right, words=(), table=table))
            taken.update(id(cell) for line in run for cell in line)
    return [*(fragment for fragment in fragments if id(fragment) not in taken), *tables]


def _drawn_rows(fragments: Sequence[Fragment]) -> list[Line]:
    """Recognised text has no order of its own."""
    rows: list[Line] = []
    for cell in sorted(
        (cell for cell in fragments if not (cell.table or cell.recognised)), key=lambda cell: cell.drawn
    ):
        if rows and abs(cell.baseline - rows[-1][-1].baseline) < 1 and cell.left > rows[-1][-1].right:
            rows[-1].append(cell)
        else:
            rows.append([cell])
    return rows


def _run(rows: Sequence[Line], at: int) -> list[Line]:
    """The bold names that end this row, and the rows that are drawn next, straight below them."""
    first = rows[at + 1]
    names = rows[at][-len(first) :]
    if not (1 < len(first) == len(names) and _are_names(names)) or _are_names(first):
        return []
    run, extent = [names], _extent([names, first])
    while at + len(run) < len(rows):
        row = rows[at + len(run)]
        is_next = 0 < row[0].baseline - run[-1][0].baseline < WIDEST_STEP * row[0].size
        if not (is_next and 1 < len(row) <= len(names) and all(overlap(cell, extent) > 0 for cell in row)):
            break
        if _are_names(row):
            break
        run.append(row)
    return run if len(run) > 1 else []


def _beside(run: Sequence[Line], near: Sequence[Fragment]) -> list[Fragment]:
    """The other cells of the outer row. There are none if it is a table beside running text."""
    top, bottom, extent = run[0][0].baseline - 2.2 * run[0][0].size, run[-1][0].baseline, _extent(run)
    beside = [cell for cell in near if top < cell.middle < bottom and overlap(cell, extent) < 0]
    return [] if sum(map(is_prose, beside)) > 1 else beside


def _outer_name(run: Sequence[Line], before: Sequence[Line], taken: set[int]) -> Fragment | None:
    """The one name that is over all of its columns, in the last header that was drawn above it."""
    headers = (row for row in reversed(before) if len(row) > 1 and _are_names(row) and id(row[-1]) not in taken)
    header, (left, right) = next(headers, []), _extent(run)
    if not header or header[0].baseline >= run[0][0].baseline:
        return None
    over = [name for name in header if overlap(name, (left - 3 * name.size, right + 3 * name.size)) > 0]
    return over[0] if len(over) == 1 else None


def _are_names(cells: Line) -> bool:
    return all(cell.bold for cell in cells)


def _extent(lines: Sequence[Line]) -> Column:
    return min(line[0].left for line in lines), max(line[-1].right for line in lines)
