"""The tables in `index.db`: a description of each, and its cells as they were written.

Tables of about one width share an SQLite table, since thousands of those would slow every opening of the index.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from itertools import repeat
from typing import Any, NamedTuple

from strut.base.database import JSON_LIST
from strut.index.documents import Lines
from strut.index.sheets.column_types import ColumnType
from strut.index.sheets.sheet import MOST_COLUMNS
from strut.index.sheets.typed_sheet import TypedSheet

PREFIX = "strut$"
"""Begins the names that no query may use."""
ROWS_PER_TABLE = 2**32
"""A row's id is its table's id times this, and its own number."""
VALUES_PER_STATEMENT = 2000


@dataclass(frozen=True)
class Description:
    header: Sequence[str]
    types: Sequence[ColumnType]
    rows: int
    first_line: int
    name: str
    title: str
    groups: Sequence[str]
    notes: Sequence[str]
    span: Sequence[str] | None
    document: str | None
    """The document that has it in its text."""
    has_documents: bool
    digest: str
    """Of its first and last rows, which with their number is enough to suspect a copy."""


@dataclass(frozen=True)
class StoredSheet:
    id: int
    corpus: str
    file: str
    description: Description

    @property
    def width(self) -> int:
        return max(4, 1 << (len(self.description.header) - 1).bit_length())

    @property
    def store(self) -> str:
        """The SQLite table with its rows: `id`, `line`, `last_line`, `page`, `document`, and the cells `c0`, `c1`, ..."""
        return f"{PREFIX}cells_{self.width}"

    @property
    def base(self) -> int:
        return self.id * ROWS_PER_TABLE

    @property
    def cells(self) -> str:
        return ", ".join(f"c{at}" for at in range(len(self.description.header)))

    @property
    def line(self) -> str:
        """In SQL. It is not stored while each row has the next line, which saves time."""
        return f"coalesce(line, id - {self.base + 1 - self.description.first_line})"

    @property
    def condition(self) -> str:
        return f"id BETWEEN {self.base + 1} AND {self.base + self.description.rows}"


class StoredRow(NamedTuple):
    lines: Lines
    page: int | None
    document: str | None
    cells: Sequence[str]


def describe(table: TypedSheet) -> Description:
    sheet, digest = table.sheet, blake2b(digest_size=16)
    for block in [*sheet.blocks[:1], *sheet.blocks[-1:]]:
        digest.update("".join(block.columns).encode())
    notes = [f"Only the first {MOST_COLUMNS:,} columns can be queried."] if len(sheet.header) > MOST_COLUMNS else []
    return Description(
        header=sheet.header[:MOST_COLUMNS],
        types=table.types[:MOST_COLUMNS],
        rows=len(sheet),
        first_line=sheet.blocks[0].first_lines[0] if sheet.blocks else 1,
        name=sheet.name,
        title=sheet.title,
        groups=[sheet.groups.get(at, "") for at in range(len(sheet.header))][:MOST_COLUMNS],
        notes=[*sheet.notes, *notes],
        span=sheet.span,
        document=table.documents[0] if sheet.is_in_text and table.documents else None,
        has_documents=not sheet.is_in_text and bool(table.documents),
        digest=digest.hexdigest(),
    )


def insert(connection: sqlite3.Connection, corpus: str, file: str, tables: Sequence[TypedSheet]) -> None:
    for table in tables:
        stored = StoredSheet(0, corpus, file, describe(table))
        values = (corpus, file, stored.width, json.dumps(asdict(stored.description)))
        (number,) = connection.execute("INSERT INTO sheets VALUES (NULL, ?, ?, ?, ?) RETURNING id", values).fetchone()
        write_cells(connection, replace(stored, id=number), table)


def write_cells(connection: sqlite3.Connection, stored: StoredSheet, table: TypedSheet) -> None:
    cells = ", ".join(f"c{at} TEXT" for at in range(stored.width))
    connection.execute(
        f"CREATE TABLE IF NOT EXISTS {stored.store} (id INTEGER PRIMARY KEY, line, last_line, page, document, {cells})"
    )
    # SQLite numbers each row after the last, and no table has a later id than this one.
    connection.execute(f"INSERT INTO {stored.store} (id) VALUES (?)", (stored.base,))
    description, done = stored.description, 0
    for block in table.sheet.blocks:
        rows = slice(done, done := done + len(block.first_lines))
        is_usual = [block.first_lines[0], block.first_lines[-1]] == [
            description.first_line + at for at in (rows.start, done - 1)
        ]
        places: dict[str, Sequence[Any]] = {
            "line": () if is_usual and _are_distinct(block.first_lines) else block.first_lines,
            "last_line": () if block.last_lines == block.first_lines else block.last_lines,
            "page": table.sheet.pages[rows],
            "document": table.documents[rows] if description.has_documents else (),
        }
        columns = {f"c{at}": block.cells(at) for at in range(len(description.header))}
        _insert_rows(connection, stored.store, columns | {name: values for name, values in places.items() if values})
    connection.execute(f"DELETE FROM {stored.store} WHERE id = ?", (stored.base,))


def stored_sheets(connection: sqlite3.Connection, corpora: Sequence[str], file: str | None = None) -> list[StoredSheet]:
    query = f"""SELECT id, corpus, file, description FROM sheets
                WHERE corpus IN {JSON_LIST} AND {"? IS NULL" if file is None else "file = ?"} ORDER BY corpus, file, id"""
    rows = connection.execute(query, (json.dumps(corpora), file))
    return [StoredSheet(number, corpus, name, _description(text)) for number, corpus, name, text in rows]


def read_rows(connection: sqlite3.Connection, stored: StoredSheet, numbers: Sequence[int]) -> dict[int, StoredRow]:
    """By their numbers, which count from 1."""
    return _rows(connection, stored, f"id IN {JSON_LIST}", json.dumps([stored.base + number for number in numbers]))


def rows_at(connection: sqlite3.Connection, stored: StoredSheet, line: int) -> list[StoredRow]:
    return list(numbered_rows_at(connection, stored, line).values())


def numbered_rows_at(connection: sqlite3.Connection, stored: StoredSheet, line: int) -> dict[int, StoredRow]:
    return _rows(connection, stored, f"{stored.condition} AND {stored.line} = ?", line)


def _rows(connection: sqlite3.Connection, stored: StoredSheet, condition: str, value: object) -> dict[int, StoredRow]:
    query = f"SELECT id, {stored.line}, last_line, page, document, {stored.cells} FROM {stored.store} WHERE {condition}"
    return {
        number - stored.base: StoredRow((line, last_line or line), page, document or stored.description.document, cells)
        for number, line, last_line, page, document, *cells in connection.execute(query, (value,))
    }


def delete(connection: sqlite3.Connection, corpus: str | None = None, files: Sequence[str] | None = None) -> None:
    """The tables of these files, of the whole corpus, or all."""
    query = "DELETE FROM sheets WHERE corpus = coalesce(?, corpus) RETURNING id, width"
    arguments: list[str | None] = [corpus]
    if files is not None:
        query = f"DELETE FROM sheets WHERE corpus = ? AND file IN {JSON_LIST} RETURNING id, width"
        arguments.append(json.dumps(files))
    for number, width in connection.execute(query, arguments).fetchall():
        bounds = (number * ROWS_PER_TABLE, (number + 1) * ROWS_PER_TABLE)
        connection.execute(f"DELETE FROM {PREFIX}cells_{width} WHERE id > ? AND id < ?", bounds)


def texts(connection: sqlite3.Connection, corpus: str, file: str | None = None) -> Iterator[str]:
    """Of a corpus or of one file: the rows that are in no chunk, a row to a line, in pieces."""
    for stored in stored_sheets(connection, [corpus], file):
        if not stored.description.has_documents and stored.description.document is None:
            cursor = connection.execute(f"SELECT {stored.cells} FROM {stored.store} WHERE {stored.condition}")
            while rows := cursor.fetchmany(1000):
                yield "\n".join(map("\t".join, rows))


def _are_distinct(lines: Sequence[int]) -> bool:
    return isinstance(lines, range) or len(set(lines)) == len(lines)


def _insert_rows(connection: sqlite3.Connection, store: str, columns: dict[str, Sequence[Any]]) -> None:
    """Many rows to a statement, which takes a third less time than one to each."""
    width = len(columns)
    values: list[Any] = [None] * (width * len(columns["c0"]))
    for at, column in enumerate(columns.values()):
        values[at::width] = column
    start, row = f"INSERT INTO {store} ({', '.join(columns)}) VALUES ", f"({','.join('?' * width)})"
    rows = max(1, VALUES_PER_STATEMENT // width)
    step, whole = rows * width, len(values) - len(values) % (rows * width)
    if whole:
        connection.executemany(
            start + ",".join(repeat(row, rows)), (values[at : at + step] for at in range(0, whole, step))
        )
    connection.executemany(start + row, (values[at : at + width] for at in range(whole, len(values), width)))


def _description(text: str) -> Description:
    saved = json.loads(text)
    saved["types"] = [ColumnType(**column) for column in saved["types"]]
    return Description(**saved)
