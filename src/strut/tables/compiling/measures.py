"""Figures of a key that can be compared with each other, for the operators that add up or order rows."""

from typing import NamedTuple

from strut.base.safe_text import counted
from strut.index.sheets.units import is_currency
from strut.tables.columns import derivation
from strut.tables.compiling.terms import column_of, figure
from strut.tables.query import run_query
from strut.tables.sql_text import literal
from strut.tables.table import Table, quoted

SQL_FUNCTIONS = {"sum": "sum", "mean": "avg", "min": "min", "max": "max"}


class Measure(NamedTuple):
    sql: str
    is_date: bool
    notes: list[str]
    """Which cells it leaves out."""


def measure(table: Table, key: str) -> Measure:
    """Figures in a second unit are left out. Several currencies, or figures in doubt, give none at all."""
    sql, column, source = figure(table, key), column_of(table, key), quoted(table.name)
    if column is None or derivation(key)[0]:
        return Measure(sql, False, [])
    if column.doubt or (column.unit_column and any(map(is_currency, column.units))):
        return Measure("NULL", False, [column.warning])
    if column.unit_column:
        unit = quoted(column.unit_column)
        commonest = f"SELECT {unit} FROM {source} WHERE {unit} != '' GROUP BY 1 ORDER BY count(*) DESC, min(rowid)"
        usual = literal(str(run_query(commonest, [table], most_rows=1).rows[0][0]))
        sql = f"iif(coalesce({unit}, {usual}) = {usual}, {sql}, NULL)"
    written = quoted(column.written)
    query = f"SELECT count(*), {written}, min(rowid) FROM {source} WHERE {written} IS NOT NULL AND {sql} IS NULL"
    count, example, _ = run_query(query, [table]).rows[0]
    notes = [f"{counted(int(count), 'value')} of {key}, such as “{example}”, could not be used."] if count else []
    return Measure(sql, column.type == "date", notes)
