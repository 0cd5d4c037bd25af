"""Run one statement in SQLite, so that it can only read its tables. This runs in a limited child process."""

import math
import resource
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from strut.base.limited_process import MEGABYTE
from strut.index.storage.table_store import PREFIX, write_cells
from strut.tables.functions import add_functions
from strut.tables.query_text import with_strict_names
from strut.tables.table import Part, QueryError, Value
from strut.tables.views import STORED

LONGEST_VALUE = 100_000_000
MOST_CHARACTERS = 50_000_000
DIGITS = 15
"""A float has no more that can be relied on, and so 0.1 + 0.2 is 0.3."""
READ_ONLY = "A query may only read the tables. Write one SELECT statement."

_UNSAFE_FUNCTIONS = {"load_extension", "fts3_tokenizer", "readfile", "writefile", "edit"}

Parameters = Sequence[Value] | Mapping[str, Value]


class Job(NamedTuple):
    sql: str
    parameters: Parameters
    most_rows: int
    parts: Sequence[Part]
    creation: Sequence[str]
    tables: Collection[str]
    file_megabytes: float
    """The most that a temporary file may take. With 0 all stays in memory, where a long sort takes twice the time."""


class Rows(NamedTuple):
    columns: list[str]
    rows: list[list[Value]]
    is_cut: bool


def execute(job: Job) -> Rows:
    connection = sqlite3.connect("file::memory:", isolation_level=None, uri=True)
    with closing(connection), _files_limited(job.file_megabytes):
        try:
            _prepare(connection, job)
            if '"' in job.sql:
                connection.execute(f"EXPLAIN {with_strict_names(job.sql)}", job.parameters).close()
            return _fetch(connection.execute(job.sql, job.parameters), job.most_rows)
        except (sqlite3.Error, OverflowError, UnicodeError) as error:
            is_denied = getattr(error, "sqlite_errorcode", 0) in {sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY}
            raise QueryError(READ_ONLY if is_denied or "not authorized" in str(error) else str(error)) from None


@contextmanager
def _files_limited(megabytes: float) -> Iterator[None]:
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    if megabytes and before[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(megabytes * MEGABYTE), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def _prepare(connection: sqlite3.Connection, job: Job) -> None:
    connection.execute(f"PRAGMA temp_store = {'FILE' if job.file_megabytes else 'MEMORY'}")
    add_functions(connection)
    for part in job.parts:
        if part.cells:
            write_cells(connection, part.stored, part.cells)
    database = next((part.database for part in job.parts if part.database), None)
    hidden = _attach(connection, database, job.parts) if database else set()
    # SQLite sets these up on first use, with a step that the authorizer would take for a write.
    connection.execute("SELECT 1 FROM json_each('[]'), json_tree('[]')").fetchall()
    for statement in job.creation:
        connection.execute(statement)
    connection.execute("PRAGMA query_only = ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    hidden -= {name.lower() for name in job.tables}

    def authorize(action: int, first: str | None, second: str | None, schema: str | None, view: str | None) -> int:
        name = (first or "").lower()
        if action == sqlite3.SQLITE_READ:
            is_internal = name.startswith(("sqlite_", "pragma_", "dbstat")) and name not in job.tables
            is_allowed = name.startswith(PREFIX) or not (is_internal or schema == STORED or name in hidden)
        elif action == sqlite3.SQLITE_FUNCTION:
            is_allowed = (second or "").lower() not in _UNSAFE_FUNCTIONS
        else:
            is_allowed = action in {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE}
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    connection.set_authorizer(authorize)


def _attach(connection: sqlite3.Connection, database: Path, parts: Sequence[Part]) -> set[str]:
    """Returns the names of the index's own tables."""
    connection.execute(f"ATTACH ? AS {STORED}", (f"{database.as_uri()}?mode=ro",))
    connection.execute("BEGIN")
    stored = {number for (number,) in connection.execute(f"SELECT id FROM {STORED}.sheets")}
    if any(part.stored.id not in stored for part in parts if part.database):
        raise QueryError("A file was read again while the query was starting. Run it again.")
    return {name for (name,) in connection.execute(f"SELECT name FROM {STORED}.sqlite_master")}


def _fetch(cursor: sqlite3.Cursor, most_rows: int) -> Rows:
    if cursor.description is None:
        raise QueryError(READ_ONLY)
    columns, rows, characters = [column[0] for column in cursor.description], list[list[Value]](), 0
    for row in cursor:
        characters += sum(len(value) if isinstance(value, str | bytes) else 8 for value in row)
        if len(rows) == most_rows or characters > MOST_CHARACTERS:
            return Rows(columns, rows, is_cut=True)
        rows.append(list(map(_value, row)))
    return Rows(columns, rows, is_cut=False)


def _value(value: Value | bytes) -> Value:
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        # Adding up a million figures leaves an error in the last few digits.
        return round(value, 4) if math.isclose(value, round(value, 4), rel_tol=1e-12) else float(f"{value:.{DIGITS}g}")
    return value.hex() if isinstance(value, bytes) else value
