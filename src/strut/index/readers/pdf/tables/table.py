"""A table on a page, however it was found: which of its rows are the header, and whether it continues another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from strut.index.documents import GridRow
from strut.index.readers.pdf.text.scripts import reads_right_to_left
from strut.index.readers.table_shape import (
    cell_name,
    column_names,
    header_height,
    is_band,
    is_label_and_value,
    looks_like_header,
)

Column = tuple[float, float]
"""Its left and its right edge."""
TALLEST_HEADER = 4
CAPTION = re.compile(
    r"(?:Table|TABLE|Tab\.|Tabelle|Tableau|Tabla|Tabella|表):? ?(?:[A-Z]?[-.]?\d+(?:[-.]\d+)*[a-z]?|[IVX]+)\b(?:[.:](?!\d)| [^a-z]|$)"
)

_FIGURE = re.compile(r"[^\w]{0,4}(?:[A-Z]{3} ?)?\d[\d\W⁰¹²³⁴-⁹]*(?:e[-−+]?\d+|[a-zA-Z]{1,2}\W{0,2})?(?:\^\S+)?")
_PRECISE = re.compile(r"\W*\d+[.,]\d[\d\W]*")
_NO_AMOUNT = re.compile(r"(?:(?:19|20)\d\d(?:[-/–]\d\d(?:\d\d)?)?|\d\d?[/.]\d\d?[/.]\d{4})[*⁰¹²³⁴-⁹]*|\W*000.*|.*×.+")


def is_figure(text: str) -> bool:
    return len(text) < 40 and _FIGURE.fullmatch(text) is not None


def is_amount(text: str) -> bool:
    """A figure that would not name a column, as a year, a date, "$000" or a size may."""
    return is_figure(text) and not _NO_AMOUNT.fullmatch(text)


@dataclass
class Row:
    cells: list[str]
    bold: bool
    lines: tuple[int, int] = (0, 0)
    """Counted from the table's first line, until it is placed on its page."""
    page: int | None = None


@dataclass
class Table:
    columns: Sequence[Column]
    rows: list[Row]
    marked_height: int | None = 0
    """How many rows the layout sets apart as a header, by a rule or by merged cells. `None` if it rules one out."""
    caption: str = ""
    inner: list["Table"] = field(default_factory=list)
    """The tables inside its cells."""
    header: list[list[str]] = field(init=False)

    def __post_init__(self) -> None:
        self.rows = [row for row in self.rows if any(row.cells)]
        if len(self.rows) > 2 and CAPTION.match(self.rows[0].cells[0]):
            self.caption = " ".join(dict.fromkeys(self.rows.pop(0).cells))
        start = self._titles
        header = [row.cells for row in self.rows[start : start + self._header_height(self.rows[start:])]]
        body = [row.cells for row in self.rows[start + len(header) :]]
        if header and len(body) > 1 and _tells_columns_apart(body[0], column_names(header)):
            header.append(body.pop(0))
        names = column_names(header)[1:]
        # A few remarks beside the rows need no name.
        if len(names) > 1 and not names[-1] and 2 * sum(bool(row[-1]) for row in body) < len(body):
            names.pop()
        is_data = 2 * sum(bool(_PRECISE.fullmatch(name)) for name in names) >= len(names)
        self.header = header if 3 * sum(map(bool, names)) >= 2 * len(names) and not is_data else []

    def placed(self, page: int, first_line: int) -> "Table":
        rows = [
            replace(row, page=page, lines=(first_line + row.lines[0], first_line + row.lines[1])) for row in self.rows
        ]
        for table in self.inner:
            table.rows = [replace(row, lines=(0, 0)) for row in table.rows]
        return replace(self, rows=rows, inner=[table.placed(page, first_line) for table in self.inner])

    def hold(self, inner: "Table", row: Row, column: int) -> None:
        """Keep the table that is inside one of its cells."""
        inner.caption = inner.caption or cell_name(column_names(self.header), row.cells, column)
        self.inner.append(inner)

    def takes_over(self, other: "Table") -> bool:
        """Add the rows of a table on the next page, if they are more of this one."""
        if other.header and other.header == self.header:
            self.rows += other.rows[other._titles + len(other.header) :]
        elif (places := self._places_of(other)) and not other._has_own_header:
            for row in other.rows:
                cells = dict(zip(places, row.cells, strict=True))
                self.rows.append(replace(row, cells=[cells.get(at, "") for at in range(len(self.columns))]))
        else:
            return False
        self.inner += other.inner
        return True

    def borrow_header(self, above: "Table") -> None:
        if (
            above.header
            and not self.header
            and len(self.columns) > 2
            and above._places_of(self) == list(range(len(above.columns)))
        ):
            self.header = above.header
            self.rows[:0] = [replace(self.rows[0], cells=cells) for cells in above.header]

    def grid_rows(self) -> list[GridRow]:
        """With the header, if there is one, as a single row."""
        start = self._titles
        names = [replace(self.rows[start], cells=column_names(self.header))] if self.header else []
        rows = [*self.rows[:start], *names, *self.rows[start + len(self.header) :]]
        is_reversed = reads_right_to_left("".join(cell for row in rows[:20] for cell in row.cells))
        return [GridRow(mirrored(row.cells) if is_reversed else row.cells, row.lines, row.page) for row in rows]

    @property
    def _titles(self) -> int:
        return len(list(takewhile(lambda row: is_band(row.cells), self.rows)))

    @property
    def _has_own_header(self) -> bool:
        return bool(self.header) and (self.rows[self._titles].bold or _names_figures(self.header[-1], self.rows))

    def _header_height(self, rows: Sequence[Row]) -> int:
        cells = [row.cells for row in rows]
        if sum(not is_band(row) for row in cells) < 2 or self.marked_height is None or _is_form(cells[0]):
            return 0
        if is_label_and_value(cells[0]):
            return 0
        bold = len(list(takewhile(lambda row: row.bold and not is_band(row.cells), rows)))
        is_bold = 0 < bold < len(rows) and (bold < 3 or 2 * sum(row.bold for row in rows) <= len(rows))
        if self.marked_height:
            return min(self.marked_height, len(rows) - 1)
        if (is_bold and not _is_like_next(cells)) or looks_like_header(cells) or _is_all_names(cells):
            are_names = is_bold and not any(is_amount(cell) for row in cells[:bold] for cell in row)
            # A label by itself names the rows below it, and not a column.
            names = sum(any(row[1:]) for row in cells[:bold])
            return max(header_height(cells), names if are_names and any(map(is_amount, cells[bold])) else 0)
        return 0

    def _places_of(self, other: "Table") -> list[int]:
        """For each of its columns, the one here that is in the same place. Facing pages have different margins."""
        same = len(other.columns) == len(self.columns)
        shift = other.columns[0][0] - self.columns[0][0] if same else 0
        places = []
        for left, right in other.columns:
            under = [
                at
                for at, (start, end) in enumerate(self.columns)
                if start + 2 < right - shift and left - shift < end - 2
            ]
            if len(under) != 1 or under[0] in places:
                return []
            places += under
        return places if 2 * len(places) > len(self.columns) else []


def mirrored(cells: Sequence[str]) -> list[str]:
    """From right to left. Of a merged cell's places, the first is again the plain one."""
    flipped = cells[::-1]
    return [type(left)(cell) for left, cell in zip(["", *flipped], flipped, strict=False)]


def _tells_columns_apart(cells: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a row such as "Workers, 3, 5, 7" ends a header that so far has one name for all of its columns."""
    is_one_name = len(names) > 2 and not names[0] and len(set(names[1:])) == 1
    is_whole = all(cell.isdecimal() for cell in cells[1:]) and len(set(cells)) == len(cells)
    return is_one_name and is_whole and not is_figure(cells[0]) and cells[1:] == sorted(cells[1:], key=int)


def _is_form(cells: Sequence[str]) -> bool:
    labels = sum(label.endswith(":") and value[-1:] not in {"", ":"} for label, value in pairwise(cells))
    return 3 * labels >= sum(map(bool, cells))


def _is_like_next(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has figures where the next has, and a label: a total, say, in bold."""
    pairs = [(is_figure(above), is_figure(below)) for above, below in zip(rows[0], rows[1], strict=True) if above]
    return bool(rows[0][0]) and any(map(is_amount, rows[0])) and all(above == below for above, below in pairs)


def _is_all_names(rows: Sequence[Sequence[str]]) -> bool:
    """Words above figures. With only two columns, a few such rows may be labels and values."""
    names, *body = (row[1:] for row in rows if not is_band(row))
    columns = [[cell for cell in column if cell] for column in zip(*body, strict=True)]
    if len(names) > 1 and len(body) > 2 and not re.search(r"\d", "".join(names)):
        return any(len(column) > 2 and all(re.match(r"\W{0,2}\d", cell) for cell in column) for column in columns)
    below = [cell for column in columns for cell in column]
    are_words = all(re.search(r"[^\W\d]", name) and not is_figure(name) for name in names)
    return are_words and len(below) > 2 and sum(map(is_figure, below)) > 0.9 * len(below)


def _names_figures(names: Sequence[str], rows: Sequence[Row]) -> bool:
    columns = zip(*(row.cells for row in rows[1:]), strict=True)
    return any(
        len(name) > 3 and not is_figure(name) and 2 * sum(map(is_figure, column)) > len(column)
        for name, column in zip(names, columns, strict=False)
    )
