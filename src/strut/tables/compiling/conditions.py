"""Conditions such as `status=Final` as SQL. They mean what they do in `--where`."""

import re
from collections.abc import Sequence

from strut.index.catalog.document_metadata import fold
from strut.index.catalog.where import Condition
from strut.index.text.numbers_and_dates import as_number, as_period
from strut.tables.columns import derivation
from strut.tables.compiling.terms import column_of, figure, items, value
from strut.tables.query import run_query
from strut.tables.sql_text import any_of, literal, one_of
from strut.tables.table import Column, Table, quoted
from strut.tables.where_queries import cells_meeting

MOST_CELLS = 200_000


def all_of(table: Table, conditions: Sequence[Condition]) -> str:
    parts = [condition_sql(table, condition) for condition in conditions]
    return parts[0] if len(parts) == 1 else f"({' AND '.join(parts) or 'TRUE'})"


def selecting(
    table: Table,
    where: Sequence[Condition] = (),
    either: Sequence[Sequence[Condition]] = (),
    unless: Sequence[Sequence[Condition]] = (),
) -> list[str]:
    """What must all hold. One of the sets in `either` must, and none in `unless`."""
    return [
        *(condition_sql(table, condition) for condition in where),
        *([any_of([all_of(table, choice) for choice in either])] if either else []),
        *(f"({all_of(table, excluded)}) IS NOT TRUE" for excluded in unless),
    ]


def condition_sql(table: Table, condition: Condition) -> str:
    """A row that lacks the key meets no condition on it, except `KEY!=*`."""
    key, operator, text = condition
    if (column := column_of(table, key)) is None:
        return "TRUE" if (operator, text) == ("!=", "*") else "FALSE"
    is_plain = derivation(key)[0] or column.type in {"text", "list"} or not column.is_rewritten
    cell = value(table, key) if is_plain else quoted(column.written)
    if text == "*":
        return f"{cell} IS {'NOT ' if operator == '=' else ''}NULL"
    if operator not in {"=", "!="}:
        return _typed(table, column, condition) or _by_cells(table, column, [condition])
    choices = [Condition(key, "=", choice.strip()) for choice in text.split("|")]
    typed = {choice: _typed(table, column, choice) for choice in choices}
    others = [choice for choice in choices if not typed[choice]]
    if others and len(choices) > 1:
        others.append(Condition(key, "=", text))
    equal = any_of([*filter(None, typed.values()), *([_by_cells(table, column, others)] if others else [])])
    if operator == "=":
        return equal
    return f"NOT {equal}" if is_plain and column.type == "text" else f"({cell} IS NOT NULL AND ({equal}) IS NOT TRUE)"


def _typed(table: Table, column: Column, condition: Condition) -> str | None:
    """The comparison, if the value is of the column's own type or is a pattern."""
    key, operator, text = condition
    function, number, period = derivation(key)[0], as_number(text), as_period(text)
    if "*" in text and not function:
        pattern = literal(re.sub(r"[\[?]", r"[\g<0>]", fold(text)))
        cell = value(table, key) if column.type == "text" and not column.is_rewritten else quoted(column.written)
        whole = f"fold({cell}) GLOB fold({pattern})"
        return (
            any_of([whole, _has_item(column, f"fold(value) GLOB fold({pattern})")]) if column.type == "list" else whole
        )
    if period and (function == "month" or (column.type == "date" and not function)):
        return f"substr({value(table, key)}, 1, {len(period[0])}) {operator} {literal(period[0])}"
    if number is not None and (function in {"year", "count"} or column.type in {"integer", "real", "time"}):
        return f"{figure(table, key)} {operator} {literal(number)}"
    return "FALSE" if function else None


def _by_cells(table: Table, column: Column, choices: Sequence[Condition]) -> str:
    """The cells that meet any of the conditions, spelled out: `status IN ('Final', 'FINAL')`."""
    name, written = value(table, column.name), quoted(column.written)
    if column.type == "list":
        source = f"{quoted(table.name)}, json_each({items(column)}) AS item"
        if cells := _meeting(table, "CAST(item.value AS TEXT)", source, choices):
            return _has_item(column, one_of("CAST(value AS TEXT)" if any(map(as_number, cells)) else "value", cells))
    elif column.type == "text" and (cells := _meeting(table, name, quoted(table.name), choices)):
        return one_of(name, cells)
    cells = _meeting(table, written, quoted(table.name), choices)
    return one_of(name if column.type == "text" and not cells else written, cells or [choices[0].value])


def _meeting(table: Table, cell: str, source: str, choices: Sequence[Condition]) -> list[str]:
    """Only the cells that have a value's longest word can equal it, unless it is a figure or a date."""
    words = [max(re.findall(r"[^\W\d_]+", choice.value), key=len, default="") for choice in choices]
    is_text = all(choice.operator == "=" and not as_period(choice.value) for choice in choices)
    narrowing = any_of([f"instr(fold(cell), fold({literal(word)}))" for word in words]) if is_text else "TRUE"
    query = f"SELECT cell FROM (SELECT DISTINCT {cell} AS cell FROM {source}) WHERE cell IS NOT NULL AND {narrowing}"
    return cells_meeting([str(cell) for (cell,) in run_query(query, [table], most_rows=MOST_CELLS).rows], choices)


def _has_item(column: Column, test: str) -> str:
    return f"EXISTS (SELECT 1 FROM json_each({items(column)}) WHERE {test})"
