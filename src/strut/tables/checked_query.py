"""What the limited process does with a query: run it, check that its figures can be trusted, and find its sources."""

from collections.abc import Sequence

from strut.tables import misuse, source_rows
from strut.tables.bounds import MOST_ROWS
from strut.tables.execution import execute
from strut.tables.table import Parameters, Result, Rows, Table


def run(sql: str, tables: Sequence[Table], parameters: Parameters, most_rows: int, with_sources: bool) -> Result:
    def ask(other: str) -> Rows:
        return execute(other, tables, parameters, MOST_ROWS)

    rows = execute(sql, tables, parameters, most_rows)
    misuse.check(sql, tables, ask)
    if not with_sources:
        return Result(*rows)
    return Result(
        *rows, sources=source_rows.find(sql, tables, ask), is_row_for_row=source_rows.is_row_for_row(sql, tables)
    )
