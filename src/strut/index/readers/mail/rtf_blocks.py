"""Put the paragraphs and cells of RTF together as HTML. RTF has no tables as such, only paragraphs at some depth."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

DEEPEST = 10
"""Tables that are deeper still are taken as more rows of the last."""
SAME_EDGE = 30
"""In twips."""


class Column(NamedTuple):
    right: int
    merge: str
    """`clvmrg` if its cell is merged with the one above, and `clmrg` if with the one before."""


class _Row(NamedTuple):
    cells: list[str]
    columns: Sequence[Column]


@dataclass
class _Level:
    """The page, or an open table."""

    text: list[str] = field(default_factory=list)
    """The page's, or that of the open cell."""
    cells: list[str] = field(default_factory=list)
    rows: list[_Row] = field(default_factory=list)


@dataclass
class _Cell:
    texts: list[str]
    width: int
    height: int = 1


class Blocks:
    def __init__(self) -> None:
        self._levels = [_Level()]

    def add_paragraph(self, text: str, depth: int) -> None:
        self._at(depth).text.append(f"<p>{text}</p>")

    def end_cell(self, text: str, depth: int) -> None:
        table = self._at(depth)
        table.cells.append("".join([*table.text, text]))
        table.text = []

    def end_row(self, columns: Sequence[Column]) -> None:
        table = self._levels[-1]
        if table.cells:
            table.rows.append(_Row(table.cells, columns[: len(table.cells)]))
            table.cells = []

    def html(self) -> str:
        return "".join(self._at(0).text)

    def _at(self, depth: int) -> _Level:
        """Close the tables that are deeper, and open those that are missing."""
        depth = min(depth, DEEPEST)
        while len(self._levels) > depth + 1:
            self.end_row(())
            table = self._levels.pop()
            self._levels[-1].text += [_table(table.rows), *table.text]
        self._levels += [_Level() for _ in range(len(self._levels), depth + 1)]
        return self._levels[-1]


def _table(rows: Sequence[_Row]) -> str:
    """RTF gives each cell its right edge."""
    rights = sorted({column.right for row in rows for column in row.columns})
    edges = [right for at, right in enumerate(rights) if not at or right - rights[at - 1] > SAME_EDGE]
    above: dict[int, _Cell] = {}
    grid: list[list[_Cell]] = []
    for row in rows:
        cells: list[_Cell] = []
        grid.append(cells)
        start = 0
        for at, text in enumerate(row.cells):
            column = row.columns[at] if at < len(row.columns) else Column(0, "")
            width = max(bisect(edges, column.right) - start, 1)
            if column.merge == "clvmrg" and start in above:
                above[start].texts.append(text)
                above[start].height += 1
            elif column.merge == "clmrg" and cells:
                cells[-1].texts.append(text)
                cells[-1].width += width
            else:
                above[start] = _Cell([text], width)
                cells.append(above[start])
            start += width
    written = "".join(f"<tr>{''.join(map(_cell, cells))}</tr>" for cells in grid)
    return f"<table>{written}</table>" if written else ""


def _cell(cell: _Cell) -> str:
    return f'<td colspan="{cell.width}" rowspan="{cell.height}">{" ".join(cell.texts)}</td>'
