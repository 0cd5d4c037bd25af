"""The one path that every query takes: it can only read, and it is bounded in time, memory and size."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace

from strut.base.limited_process import Stopped, call_limited, start_early
from strut.base.safe_text import encodable, listed
from strut.index.storage.table_store import PREFIX
from strut.tables.bounds import LONGEST_QUERY, MOST_ROWS, limits_for
from strut.tables.query_text import has_star, names_in
from strut.tables.table import READ_ONLY, Parameters, QueryError, Result, Table, quoted

MOST_NAMED = 30


def prepare_to_query() -> None:
    """Start the child process now, while the tables are listed."""
    start_early(["strut.tables.checked_query"])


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
        sent = [replace(table, origins=()) for table in used]
        result = call_limited(limits_for(used), _run, sql, sent, parameters, most_rows, with_sources)
    except Stopped as cause:
        raise QueryError(f"The query {cause}. Narrow it, or check its joins.") from None
    except QueryError as error:
        raise type(error)(_explained(str(error), used, tables)) from None
    notes = [f"The result is cut off after {len(result.rows):,} rows."] if result.is_cut else []
    return replace(result, notes=[*_notes(used, names), *notes], tables=used)


def _run(sql: str, tables: Sequence[Table], parameters: Parameters, most_rows: int, with_sources: bool) -> Result:
    if tables and tables[0].kind == "facets":
        from strut.tables.execution import execute

        # They have no columns to misuse, so the parser need not be loaded.
        return Result(*execute(sql, tables, parameters, most_rows))
    # It loads the parser, which only the child process needs.
    from strut.tables.checked_query import run

    return run(sql, tables, parameters, most_rows, with_sources)


def _notes(tables: Sequence[Table], names: list[str]) -> list[str]:
    notes, is_all = [], has_star(names)
    for table in tables:
        columns = [
            column for column in table.columns if is_all or column.name in names or column.label.lower() in names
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
    if near := re.fullmatch(r'near "(.+)": syntax error|unrecognized token: "(.+)"', message):
        names = [table.name for table in tables] + [column.name for table in used for column in table.columns]
        if name := next(
            (name for name in names if quoted(name) != name and (near[1] or near[2]).lower() in name.lower()), None
        ):
            return f"The query has an error: {message}. Write a name such as {quoted(name)} in double quotes."
    return message if message.endswith(".") else f"The query has an error: {message}."


def _choices(noun: str, wanted: str, names: Sequence[str]) -> str:
    nearest = difflib.get_close_matches(wanted, names, n=MOST_NAMED, cutoff=0) if len(names) > MOST_NAMED else names
    which = f"The nearest {noun}s" if len(names) > MOST_NAMED else f"The {noun}s"
    return f"{which} are {listed(list(map(quoted, nearest)))}." if names else f"The query reads no {noun}."
