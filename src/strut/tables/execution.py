"""Run one statement in SQLite, so that it can only read its tables."""

import math
import resource
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from strut.base.limited_process import MEGABYTE
from strut.index.storage.table_store import PREFIX, write_cells
from strut.tables.bounds import LARGEST_COPIED, LONGEST_VALUE, MOST_CHARACTERS, limits_for
from strut.tables.functions import add_functions
from strut.tables.query_text import has_star, names_in, with_strict_names
from strut.tables.table import FACETS, READ_ONLY, Parameters, Part, QueryError, Rows, Table, Value
from strut.tables.views import STORED, creation

DIGITS = 15
"""A float has no more that can be relied on, and so 0.1 + 0.2 is 0.3."""

_UNSAFE_FUNCTIONS = {"load_extension", "fts3_tokenizer", "readfile", "writefile", "edit"}


def execute(sql: str, tables: Sequence[Table], parameters: Parameters, most_rows: int) -> Rows:
    """The caller limits its time and memory."""
    connection = sqlite3.connect("file::memory:", isolation_level=None, uri=True)
    with closing(connection), _files_limited(limits_for(tables).megabytes):
        try:
            if tables and (facets := tables[0].facets) is not None:
                _restrict(connection, _open_facets(connection, facets), also={FACETS})
            else:
                hidden = _create(connection, [_numbered(table, at) for at, table in enumerate(tables)], names_in(sql))
                _restrict(connection, hidden - {table.name.lower() for table in tables})
            if '"' in sql:
                connection.execute(f"EXPLAIN {with_strict_names(sql)}", parameters).close()
            return _fetch(connection.execute(sql, parameters), most_rows)
        except (sqlite3.Error, OverflowError, UnicodeError) as error:
            is_denied = getattr(error, "sqlite_errorcode", 0) in {sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY}
            raise QueryError(READ_ONLY if is_denied or "not authorized" in str(error) else str(error)) from None


@contextmanager
def _files_limited(megabytes: float) -> Iterator[None]:
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    if before[0] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(megabytes * MEGABYTE), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def _numbered(table: Table, number: int) -> Table:
    """A table that is in no database needs an id to set its cells apart."""
    parts = [replace(part, stored=replace(part.stored, id=number)) if part.cells else part for part in table.parts]
    return replace(table, parts=parts)


def _create(connection: sqlite3.Connection, tables: Sequence[Table], names: list[str]) -> set[str]:
    """A long table that is read only once is read in place. Returns the index's own tables, if it stays attached."""
    is_long = sum(table.rows for table in tables) > LARGEST_COPIED
    is_view = is_long and len(tables) == names.count("select") == names.count(tables[0].name.lower()) == 1
    # A long sort takes half the time with temporary files.
    connection.execute(f"PRAGMA temp_store = {'FILE' if is_view else 'MEMORY'}")
    add_functions(connection)
    parts = [part for table in tables for part in table.parts]
    for part in parts:
        if part.cells:
            write_cells(connection, part.stored, part.cells)
    if database := next((part.database for part in parts if part.database), None):
        _attach(connection, database, parts)
    for table in tables:
        for statement in creation(table, set(names), is_view=is_view, has_star=has_star(names)):
            connection.execute(statement)
    if database and is_view:
        return _stored_names(connection)
    if database:
        connection.executescript(f"DETACH {STORED}")
    return set()


def _open_facets(connection: sqlite3.Connection, facets: Path | Sequence[Sequence[Value]]) -> set[str]:
    """Returns the index's own tables, if it is attached."""
    if isinstance(facets, Path):
        _attach(connection, facets, ())
        return _stored_names(connection)
    connection.execute(f"CREATE TABLE {FACETS} (document, key, text, number, date)")
    connection.executemany(f"INSERT INTO {FACETS} VALUES (?, ?, ?, ?, ?)", facets)
    return set()


def _stored_names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute(f"SELECT name FROM {STORED}.sqlite_master")}


def _attach(connection: sqlite3.Connection, database: Path, parts: Sequence[Part]) -> None:
    connection.execute(f"ATTACH ? AS {STORED}", (f"{database.as_uri()}?mode=ro",))
    connection.execute("BEGIN")
    stored = {number for (number,) in connection.execute(f"SELECT id FROM {STORED}.sheets")}
    if any(part.stored.id not in stored for part in parts if part.database):
        raise QueryError("A file was read again while the query was starting. Run it again.")


def _restrict(connection: sqlite3.Connection, hidden: Collection[str], also: Collection[str] = ()) -> None:
    """`also` has the index's own tables that may be read."""
    # SQLite sets these up on first use, with a step that the authorizer would take for a write.
    connection.execute("SELECT 1 FROM json_each('[]'), json_tree('[]')").fetchall()
    connection.execute("PRAGMA query_only = ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)

    def authorize(action: int, first: str | None, second: str | None, schema: str | None, view: str | None) -> int:
        name = (first or "").lower()
        if action == sqlite3.SQLITE_READ:
            is_internal = name.startswith(("sqlite_", "pragma_")) or name == "dbstat" or name in hidden
            is_allowed = name.startswith(PREFIX) or name in also or not (is_internal or schema == STORED)
        elif action == sqlite3.SQLITE_FUNCTION:
            is_allowed = (second or "").lower() not in _UNSAFE_FUNCTIONS
        else:
            is_allowed = action in {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE}
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    connection.set_authorizer(authorize)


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
