"""What a table holds, going by all of its rows or an even sample of them."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from strut.index.sheets.units import known_unit
from strut.tables.query import run_query
from strut.tables.table import Column, Table, quoted

MOST_CELLS = 30_000
PROSE_WORDS = 12

_OPENING = re.compile(r"([^\d\s]+ |)\W?\d")
_UNIT = re.compile(r"[\d.,]+ ?([^\W\d]+)")

Cell = str | list[str] | None


@dataclass(frozen=True)
class ColumnSample:
    column: Column
    cells: Sequence[Cell]
    """As written, except that a date is in ISO form and a list is split."""

    @cached_property
    def counts(self) -> Counter[str]:
        """In the order of the file."""
        return Counter(item for cell in self.cells if cell for item in ([cell] if isinstance(cell, str) else cell))

    @cached_property
    def is_prose(self) -> bool:
        return sum(len(text.split()) for text in self.counts) > PROSE_WORDS * len(self.counts)

    @cached_property
    def has_digits(self) -> bool:
        return 2 * sum(bool(re.search(r"\d", text)) for text in self.counts) > len(self.counts)

    @cached_property
    def units(self) -> list[str]:
        """The known units that follow the figures which its cells open with."""
        words = (match[1] for text in self.counts if (match := _UNIT.match(text)))
        return list(dict.fromkeys(filter(None, map(known_unit, words))))

    @cached_property
    def has_figures(self) -> bool:
        """Most of its cells open with a figure, after the same word if any: "Tier 4", "12 (est.)"."""
        openings = Counter(match[1] for text in self.counts if (match := _OPENING.match(text)))
        return 2 * max(openings.values(), default=0) > len(self.counts)


@dataclass(frozen=True)
class TableSample:
    table: Table
    columns: Sequence[ColumnSample]
    is_whole: bool


def sample_of(table: Table, columns: Sequence[Column] = ()) -> TableSample:
    """Of these columns, or else of all."""
    columns = columns or table.columns
    most = max(100, MOST_CELLS // len(columns))
    query = f"SELECT {', '.join(map(_cell, columns))} FROM {quoted(table.name)}"
    if is_whole := table.rows <= most:
        rows = run_query(query, [table], most_rows=most).rows
    else:
        chosen = json.dumps(sorted({1 + at * table.rows // most + at % 7 for at in range(most)}))
        rows = run_query(
            f"{query} WHERE rowid IN (SELECT value FROM json_each(?))", [table], [chosen], most_rows=most
        ).rows
    samples = [ColumnSample(column, [_decoded(column, row[at]) for row in rows]) for at, column in enumerate(columns)]
    return TableSample(table, samples, is_whole)


def _cell(column: Column) -> str:
    if column.type == "list":
        return quoted(f"{column.name}_list")
    return quoted(column.name if column.type in {"date", "text"} else column.written)


def _decoded(column: Column, value: object) -> Cell:
    if value is None:
        return None
    return list(map(str, json.loads(str(value)))) if column.type == "list" else str(value)
