"""Set a table's cells in their places, and find out whether it has a header, or only lays out a page."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from strut.index.documents import GridRow
from strut.index.readers.content import Cell, Paragraph, Table, words_of
from strut.index.readers.table_shape import (
    INNER_TABLE,
    Spanned,
    cell_name,
    column_names,
    could_be_header,
    is_band,
    looks_like_header,
    names_figures,
)

WIDEST_SPAN = 100
MERGED_CELL_COST = 4
"""How many characters of text each place that a merged cell covers counts for."""
LONGEST_CELL = 1000
"""Without a header, a table that has a longer cell lays out a page, and holds no data."""


class Rows(NamedTuple):
    rows: list[GridRow]
    has_header: bool
    """It is then one row."""
    inner: list[Table]
    """The tables inside the cells, each with a caption."""


def rows_of(table: Table, spend: Callable[[int], None]) -> Rows | None:
    """`None` if the table only lays out a page.

    `spend` is told of the characters that merging adds, before they are written out.
    """
    places = _places(table, spend)
    texts = {id(cell): _marked_text(cell) for row in table.rows for cell in row.cells}
    spend(sum(len(texts[id(cell)]) for row in places for cell in row) - sum(map(len, texts.values())))
    rows = [
        GridRow([_text_at(cells, at, texts) for at in range(len(cells))], row.lines)
        for cells, row in zip(places, table.rows, strict=True)
    ]
    if rows and len(first := rows[0].cells) > 2 and first[0] and not any(first[1:]):
        # A title in the first cell, which its author did not merge across the table.
        rows[0] = rows[0]._replace(cells=[first[0], Spanned(first[0])])
    filled = [at for at, row in enumerate(rows) if any(row.cells) and not is_band(row.cells)]
    body = [rows[at].cells for at in filled]
    height = _header_height(table, [places[at] for at in filled], body)
    if _is_layout(table, body, height):
        return None
    inner = list(_inner_tables(places, rows, column_names(body[:height])))
    if height > 1:
        rows[filled[0] : filled[height - 1] + 1] = [rows[filled[0]]._replace(cells=column_names(body[:height]))]
    return Rows(rows, height > 0, inner)


def _inner_tables(places: Sequence[Sequence[Cell]], rows: Sequence[GridRow], header: Sequence[str]) -> Iterator[Table]:
    seen = set()
    for cells, row in zip(places, rows, strict=True):
        for column, cell in enumerate(cells):
            for item in cell.content if id(cell) not in seen else ():
                if isinstance(item, Table):
                    yield item._replace(caption=item.caption or cell_name(header, row.cells, column))
            seen.add(id(cell))


def _places(table: Table, spend: Callable[[int], None]) -> list[list[Cell]]:
    """Each row, with a merged cell in every place that it covers."""
    places: list[list[Cell]] = []
    hanging: dict[int, tuple[Cell, int]] = {}
    for number, row in enumerate(table.rows):
        cells: list[Cell] = []
        for cell in row.cells:
            cells += _hanging_from(len(cells), hanging, number)
            start = len(cells)
            above = places[-1][start : start + 1] if cell.is_merged_up and places and not _has_words(cell) else []
            cells += (above or [cell]) * min(cell.columns, WIDEST_SPAN)
            if cell.rows > 1:
                hanging |= dict.fromkeys(range(start, len(cells)), (cell, number + cell.rows))
        cells += _hanging_from(len(cells), hanging, number)
        spend(MERGED_CELL_COST * (len(cells) - len(row.cells)))
        is_one_cell = len(cells) > 2 and all(cell is cells[0] for cell in cells)
        places.append(cells[:2] if is_one_cell else cells)
    return places


def _hanging_from(column: int, hanging: dict[int, tuple[Cell, int]], row: int) -> Iterator[Cell]:
    """The cells from above that cover this row, from this column on. `hanging` has the row at which each ends."""
    while column in hanging and hanging[column][1] > row:
        yield hanging[column][0]
        column += 1


def _has_words(cell: Cell) -> bool:
    return bool(words_of(cell.content))


def own_text(cell: Cell) -> str:
    """Without the tables inside it. Its paragraphs stay apart, so that "12" above "500" is not 12 500."""
    paragraphs = (item for item in cell.content if isinstance(item, Paragraph) and item.text.strip())
    text = "\n".join(
        f"– {item.text}" if item.role == "item" and at else item.text for at, item in enumerate(paragraphs)
    )
    return re.sub(r"(?<=\d)[^\S\n]*\n\s*(?=\d)", " / ", text).strip()


def _marked_text(cell: Cell) -> str:
    return f"{own_text(cell)} {INNER_TABLE}".strip() if _has_table(cell) else own_text(cell)


def _has_table(cell: Cell) -> bool:
    return any(isinstance(item, Table) for item in cell.content)


def _text_at(cells: Sequence[Cell], at: int, texts: dict[int, str]) -> str:
    text = texts[id(cells[at])]
    return Spanned(text) if at and cells[at] is cells[at - 1] else text


def _header_height(table: Table, places: Sequence[Sequence[Cell]], texts: Sequence[Sequence[str]]) -> int:
    """How many rows are a header: by the file's own marks, then by their looks, then by their words."""
    if len(texts) < 2:
        return 0
    filled = [[cell for cell, text in zip(*row, strict=True) if text] for row in zip(places, texts, strict=True)]
    if marked := next((at for at, cells in enumerate(filled) if not all(cell.is_header for cell in cells)), 0):
        return marked
    if places[0][0].is_header and not places[0][-1].is_header:
        return 0
    first_is_bold, second_is_bold = (all(map(_is_bold, cells)) for cells in filled[:2])
    if first_is_bold and (not second_is_bold or any(isinstance(text, Spanned) for text in texts[0])):
        return int(len(texts[0]) > 2 or could_be_header(texts))
    is_styled = table.styles_first_row and could_be_header(texts) and (len(texts[0]) > 2 or names_figures(texts))
    return int(is_styled or looks_like_header(texts))


def _is_bold(cell: Cell) -> bool:
    return all(item.is_bold for item in cell.content if isinstance(item, Paragraph) and item.text.strip())


def _is_layout(table: Table, texts: Sequence[Sequence[str]], header_height: int) -> bool:
    if header_height and len(texts[0]) > 1 and all(texts[0][1:]):
        return False
    has_tables = any(_has_table(cell) for row in table.rows for cell in row.cells)
    is_one_column = not header_height and all(len(row) == 1 for row in texts)
    return has_tables or is_one_column or any(len(text) > LONGEST_CELL for row in texts for text in row)
