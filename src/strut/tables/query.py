"""The one path that every query takes: it can only read, and it is bounded in time, memory and size."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace

from strut.base.limited_process import ProcessLimits, Stopped, call_limited, start_early
from strut.base.safe_text import encodable, listed
from strut.index.storage.table_store import PREFIX
from strut.tables.execution import READ_ONLY, Job, Parameters, Rows, execute
from strut.tables.query_text import has_star, names_in
from strut.tables.table import QueryError, Result, Table, quoted
from strut.tables.views import creation

LONGEST_QUERY = 100_000
MOST_ROWS = 10_000
SECONDS, SECONDS_PER_MILLION_ROWS = 10, 20
MEGABYTES, MEGABYTES_PER_MILLION_ROWS = 500, 400
LARGEST_COPIED = 50_000
"""The rows of a table that is copied for a query, even if that reads it only once."""
MOST_NAMED = 30


def prepare_to_query() -> None:
    """Start the child process now, while the tables are listed."""
    start_early([execute.__module__])


def run_query(
    sql: str,
    tables: Sequence[Table],
    parameters: Parameters = (),
    *,
    most_rows: int = MOST_ROWS,
    with_sources: bool = False,
) -> Result:
    """Raises `QueryError`, also for a query that would run but give a wrong figure."""
    sql = encodable(sql)
    names = names_in(sql) if len(sql) <= LONGEST_QUERY else None
    if not names:
        raise QueryError(f"A query must have from 1 to {LONGEST_QUERY:,} characters.")
    if names[0] not in {"select", "with", "values"} or PREFIX in sql.lower():
        raise QueryError(READ_ONLY)
    used = [table for table in tables if table.name.lower() in names]
    try:
        rows = _run(sql, used, parameters, most_rows)
    except QueryError as error:
        raise QueryError(_explained(str(error), used, tables)) from None

    def ask(other: str) -> Rows:
        return _run(other, used, parameters, MOST_ROWS)

    # The parser takes a tenth of a second to load.
    from strut.tables import misuse, source_rows

    misuse.check(sql, used, ask)
    sources = source_rows.find(sql, used, ask) if with_sources else {}
    notes = [f"The result is cut off after {len(rows.rows):,} rows."] if rows.is_cut else []
    return Result(
        rows.columns,
        rows.rows,
        rows.is_cut,
        [*_notes(used, names), *notes],
        used,
        sources,
        with_sources and source_rows.is_row_for_row(sql, used),
    )


def _run(sql: str, tables: Sequence[Table], parameters: Parameters, most_rows: int) -> Rows:
    names, size = names_in(sql), sum(table.rows for table in tables)
    tables = [_numbered(table, number) for number, table in enumerate(tables)]
    is_view = size > LARGEST_COPIED and len(tables) == names.count("select") == names.count(tables[0].name.lower()) == 1
    made = [creation(table, set(names), is_view=is_view, has_star=has_star(names)) for table in tables]
    millions = size / 1e6
    limits = ProcessLimits(
        SECONDS + SECONDS_PER_MILLION_ROWS * millions, MEGABYTES + MEGABYTES_PER_MILLION_ROWS * millions
    )
    job = Job(
        sql,
        parameters,
        most_rows,
        parts=[part for table in tables for part in table.parts],
        creation=[statement for statements in made for statement in statements],
        tables={table.name.lower() for table in tables},
        file_megabytes=limits.megabytes if is_view else 0,
    )
    try:
        return call_limited(limits, execute, job)
    except Stopped as cause:
        raise QueryError(f"The query {cause}. Narrow it, or check its joins.") from None


def _numbered(table: Table, number: int) -> Table:
    """A table that is in no database needs an id to set its cells apart."""
    parts = [replace(part, stored=replace(part.stored, id=number)) if part.cells else part for part in table.parts]
    return replace(table, parts=parts)


def _notes(tables: Sequence[Table], names: list[str]) -> list[str]:
    notes = []
    for table in tables:
        columns = [
            column
            for column in table.columns
            if has_star(names) or column.name in names or column.label.lower() in names
        ]
        own = [*table.notes, *(note for column in columns for note in column.notes)]
        own += [column.warning for column in columns if column.warning]
        notes += [f"{table.document or table.name}: {note}" for note in own]
    return notes


def _explained(message: str, used: Sequence[Table], tables: Sequence[Table]) -> str:
    if missing := re.fullmatch(r"no such column: (?:.*\.)?(.*)", message, re.DOTALL):
        columns = list(dict.fromkeys(column.name for table in used for column in table.columns))
        return (
            f"There is no column {missing[1]}. {_choices('column', missing[1], columns)} Put a text in single quotes."
        )
    if missing := re.fullmatch(r"no such table: (.*)", message, re.DOTALL):
        return f"There is no table {missing[1]}. {_choices('table', missing[1], [table.name for table in tables])}"
    if "user-defined" in message:
        return "A function was given a value that it can't use, such as a text for a number. Check its arguments."
    if "syntax error" in message and (
        awkward := [quoted(table.name) for table in tables if quoted(table.name) != table.name]
    ):
        near = message.split('"')[1:2]
        awkward = [name for name in awkward if near and near[0] in name][:1]
        return f"The query has an error: {message}.{''.join(f' Write a name such as {name} in double quotes.' for name in awkward)}"
    return message if message.endswith(".") else f"The query has an error: {message}."


def _choices(noun: str, wanted: str, names: Sequence[str]) -> str:
    nearest = difflib.get_close_matches(wanted, names, n=MOST_NAMED, cutoff=0) if len(names) > MOST_NAMED else names
    which = f"The nearest {noun}s" if len(names) > MOST_NAMED else f"The {noun}s"
    return f"{which} are {listed(list(map(quoted, nearest)))}." if names else f"The query reads no {noun}."
