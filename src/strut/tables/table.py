"""The data types of querying: a table with its columns, a result, and what can go wrong."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from strut.base.errors import InputError
from strut.base.safe_text import listed
from strut.index.results import Origin
from strut.index.sheets.column_types import TypeName
from strut.index.sheets.typed_sheet import TypedSheet
from strut.index.storage.table_store import StoredSheet

Kind = Literal["file", "combined", "grid", "documents", "links", "records", "facets"]
Value = str | int | float | None
Parameters = Sequence[Value] | Mapping[str, Value]

FACETS = "facets"
READ_ONLY = "A query may only read the tables. Write one SELECT statement."
MOST_UNITS_NAMED = 8

_KEYWORDS = frozenset(
    """add all alter and as autoincrement between case cast check collate commit constraint create cross current_date
    current_time current_timestamp default deferrable delete distinct drop else end escape except exists false filter for
    foreign from full glob group having if in index inner insert intersect into is isnull join left like limit match
    natural not nothing notnull null offset on or order outer over partition primary raise range references regexp
    returning right rollback row rows select set table then to transaction true union unique update using values when
    where window with""".split()
)


class QueryError(InputError):
    """The message says what to change in the query."""


class AmbiguousColumn(QueryError):
    """The query would have to guess what a column's cells mean."""


@dataclass(frozen=True)
class Column:
    name: str
    type: TypeName
    label: str
    """Its header or key as written. A query may use that too."""
    written: str
    """The column with its cells as written."""
    unit: str = ""
    units: Sequence[str] = ()
    """Several if they are mixed."""
    unit_column: str = ""
    """If its units are mixed, the column with each row's."""
    filled: int = 0
    examples: Sequence[str] = ()
    is_rewritten: bool = False
    extras: Mapping[str, str] = field(default_factory=dict)
    """Columns that are derived from it, each with what it holds."""
    doubt: str = ""
    """Why it can't be added up or compared."""
    notes: Sequence[str] = ()

    @property
    def warning(self) -> str:
        """Why a plain sum of it is refused, if one is."""
        if self.doubt:
            return f"{self.label} is kept as text, since {self.doubt}."
        units = listed([unit or "figures with no unit" for unit in self.units[:MOST_UNITS_NAMED]])
        return f"{self.label} mixes units or currencies: {units}." if self.unit_column else ""


@dataclass(frozen=True)
class Part:
    """The rows that one sheet gives a table."""

    stored: StoredSheet
    positions: Mapping[str, int]
    """Of each column in the sheet, by name. Cells as written may have a place of their own."""
    name: str = ""
    path: str = ""
    database: Path | None = None
    cells: TypedSheet | None = None
    """If it is in no database."""
    documents: Sequence[str] | None = None
    """Only the rows that are these documents."""


@dataclass(frozen=True)
class Table:
    name: str
    kind: Kind
    rows: int
    columns: Sequence[Column]
    parts: Sequence[Part] = field(repr=False)
    document: str | None = None
    corpus: str | None = None
    title: str = ""
    notes: Sequence[str] = ()
    origins: Sequence[Origin] = field(default=(), repr=False)
    """Of `documents` and `links`, the document behind each row."""
    conditions: tuple[str, ...] = ()
    facets: Path | Sequence[Sequence[Value]] | None = field(default=None, repr=False)
    """Of the table that `--where` runs on, which has no parts: the index that holds it, or else its rows."""

    @property
    def members(self) -> list[str]:
        return [part.name for part in self.parts] if self.kind == "combined" else []

    @property
    def has_documents(self) -> bool:
        return all(part.stored.description.has_documents for part in self.parts)

    def column(self, name: str) -> Column | None:
        wanted = name.lower()
        by_label = (column for column in self.columns if column.label.lower() == wanted)
        return next((column for column in self.columns if column.name == wanted), None) or next(by_label, None)

    def where(self, condition: str) -> "Table":
        """Only the rows that meet a condition in SQL. They keep their `rowid`."""
        return replace(self, conditions=(*self.conditions, condition))


class Rows(NamedTuple):
    columns: list[str]
    rows: list[list[Value]]
    is_cut: bool


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[list[Value]]
    is_cut: bool
    notes: list[str] = field(default_factory=list)
    """Those of the tables and columns that the query used."""
    tables: Sequence[Table] = ()
    sources: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By table, the `rowid` of the first rows behind the result, if they were asked for."""
    is_row_for_row: bool = False
    """Each of its first rows comes from the source at the same position."""


def quoted(name: str) -> str:
    """A table's or column's name for a query, in quotes only if it needs them."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", name) and name.lower() not in _KEYWORDS
    return name if is_plain else '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "") + "'"
