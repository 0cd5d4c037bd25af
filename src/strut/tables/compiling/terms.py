"""The SQL for a key: a column, `year(KEY)` or `month(KEY)` of a date, or `count(KEY)` of a list."""

from collections import Counter
from collections.abc import Sequence

from strut.index.catalog.document_metadata import key_of
from strut.index.text.numbers_and_dates import is_version
from strut.tables.columns import derivation
from strut.tables.compiling.clauses import Clauses
from strut.tables.name_variants import merged
from strut.tables.query import run_query
from strut.tables.sql_text import literal
from strut.tables.table import Column, Table, quoted

MOST_SPELLINGS = 20_000

_COLUMNS_OF_JSON_EACH = {"key", "value", "type", "atom", "id", "parent", "fullkey", "path", "json", "root"}


def column_of(table: Table, key: str) -> Column | None:
    source = derivation(key)[1]
    return next((column for column in table.columns if key_of(column.label) == source), None) or table.column(source)


def heading(key: str) -> str:
    function, source = derivation(key)
    return f"{source}_{function}" if function else source


def items(column: Column) -> str:
    return quoted(f"{column.name}_list")


def value(table: Table, key: str) -> str:
    function, column = derivation(key)[0], column_of(table, key)
    if column is None:
        return "NULL"
    may_be_joined = table.kind == "records" or any(other.type == "list" for other in table.columns)
    is_shadowed = may_be_joined and column.name in _COLUMNS_OF_JSON_EACH
    name = f"{quoted(table.name)}.{column.name}" if is_shadowed else quoted(column.name)
    if function == "count" and column.type == "list":
        return f"nullif(json_array_length({items(column)}), 0)"
    if function == "count":
        return f"nullif({name} IS NOT NULL, 0)"
    if function == "month":
        return f"substr({name}, 1, 7)" if column.type == "date" else "NULL"
    return f"year({name})" if function == "year" else name


def figure(table: Table, key: str) -> str:
    """What the key is added up or ordered by. It is NULL for a cell that has no figure."""
    column = column_of(table, key)
    if column is None or derivation(key)[0] or column.type in {"integer", "real", "boolean", "date"} or column.doubt:
        return value(table, key)
    if column.type == "time":
        return quoted(f"{column.name}_seconds")
    return f"{'version_number' if is_version(key) else 'figure'}({value(table, key)})"


def as_written(table: Table, key: str) -> str:
    column = column_of(table, key)
    is_changed = column and column.type not in {"text", "list"} and (column.is_rewritten or column.type == "boolean")
    return quoted(column.written) if column and is_changed and not derivation(key)[0] else value(table, key)


def each_value(table: Table, key: str) -> tuple[str, list[str]]:
    """An expression and the joins that it needs. A list gives a row for each item, and a name has one spelling."""
    column, name, joins = column_of(table, key), value(table, key), list[str]()
    if column is None or derivation(key)[0] or column.type == "date":
        return name, joins
    if column.type not in {"list", "text"}:
        return as_written(table, key), joins
    if column.type == "list":
        alias = quoted(f"each_{column.name}")
        name, joins = f"{alias}.value", [f"LEFT JOIN json_each({items(column)}) AS {alias}"]
    query = Clauses(joins=joins, group=[name], select=["count(*)"]).sql(table.name)
    rows = run_query(query, [table], most_rows=MOST_SPELLINGS).rows
    counts = Counter({cell: int(count or 0) for cell, count in rows if isinstance(cell, str)})
    cases = [f"WHEN {literal(one)} THEN {literal(usual)}" for one, usual in merged(counts, key).items() if one != usual]
    return f"CASE {name} {' '.join(cases)} ELSE {name} END" if cases else name, joins


def grouping(table: Table, keys: Sequence[str]) -> Clauses:
    terms = {key: each_value(table, key) for key in dict.fromkeys(keys)}
    return Clauses(
        joins=[join for _, joins in terms.values() for join in joins],
        group=[named(expression, heading(key)) for key, (expression, _) in terms.items()],
    )


def named(expression: str, name: str) -> str:
    return expression if expression in {quoted(name), quoted(f"{name}_text")} else f"{expression} AS {quoted(name)}"
