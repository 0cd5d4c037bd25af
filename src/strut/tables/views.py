"""The SQL that gives a query its tables, by reading stored cells according to their types."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from strut.index.sheets.cells import EMPTY_TEXTS
from strut.index.sheets.column_types import NUMBERS, ColumnType
from strut.index.storage.table_store import PREFIX
from strut.tables.query_text import names_in
from strut.tables.table import Column, Part, Table, literal

STORED = f"{PREFIX}index"
"""The name under which the index is attached."""
BY_LENGTH_OF_TIME = "length_of_time"
MOST_IN_A_UNION = 400

_DECLARED = {"integer": "INTEGER", "real": "REAL", "boolean": "INTEGER", "time": f"TEXT COLLATE {BY_LENGTH_OF_TIME}"}


class _Field(NamedTuple):
    name: str
    declared: str
    expression: Callable[[Part], str]


def creation(table: Table, names: Collection[str], *, is_view: bool, has_star: bool) -> list[str]:
    """With only the columns that the query `names`. A view is quicker to make, and a table can be indexed for a join."""
    in_conditions = {name for condition in table.conditions for name in names_in(condition)}
    available = list(_fields(table))
    # Figures in mixed units mean nothing without them.
    starred = {name for column in table.columns for name in (column.name, column.unit_column)} if has_star else ()
    fields = [field for field in available if field.name in starred or field.name.lower() in names] or available[:1]
    inner = [field for field in available if field in fields or field.name.lower() in in_conditions]
    offsets = accumulate((part.stored.description.rows for part in table.parts), initial=0)
    rows = _union([_select(part, offset, inner) for part, offset in zip(table.parts, offsets, strict=False)])
    source = f"({rows}) WHERE " + " AND ".join(f"({condition}\n)" for condition in table.conditions or ["1"])
    name, columns = _name(table.name), ", ".join(_name(field.name) for field in fields)
    if is_view:
        return [f"CREATE TEMP VIEW {name} AS SELECT {columns}{', rowid' * ('rowid' in names)} FROM {source}"]
    declared = ", ".join(f"{_name(field.name)} {field.declared}" for field in fields)
    return [
        f"CREATE TEMP TABLE {name} ({declared})",
        f"INSERT INTO temp.{name} ({columns}, rowid) SELECT {columns}, rowid FROM {source}",
    ]


def _union(selects: Sequence[str]) -> str:
    if len(selects) <= MOST_IN_A_UNION:
        return " UNION ALL ".join(selects)
    groups = (selects[start : start + MOST_IN_A_UNION] for start in range(0, len(selects), MOST_IN_A_UNION))
    return _union([f"SELECT * FROM ({_union(group)})" for group in groups])


def _select(part: Part, offset: int, fields: Sequence[_Field]) -> str:
    stored = part.stored
    columns = (
        f"{field.expression(part)}{''.join(field.declared.partition(' ')[1:])} AS {_name(field.name)}"
        for field in fields
    )
    condition = stored.condition
    if part.documents is not None:
        condition += f" AND document IN (SELECT value FROM json_each({literal(json.dumps(part.documents))}))"
    schema = "main" if part.cells else STORED
    return f"SELECT {', '.join(columns)}, id - {stored.base - offset} AS rowid FROM {schema}.{stored.store} WHERE {condition}"


def _fields(table: Table) -> Iterator[_Field]:
    own = [_Field(column.name, _DECLARED.get(column.type, "TEXT"), partial(_value, column)) for column in table.columns]
    others = [
        _Field("_file", "TEXT", lambda part: literal(part.stored.file)),
        _Field("_table", "TEXT", lambda part: literal(part.name)),
        _Field("_line", "INTEGER", lambda part: f"CAST({part.stored.line} AS INTEGER)"),
    ]
    for column, field in zip(table.columns, own, strict=True):
        others.append(_Field(column.written, "TEXT", partial(_written, column)))
        others += _derived(column)
        others.append(field._replace(name=column.label))
    taken = {"rowid"}
    for field in own + others:
        if field.name.lower() not in taken:
            taken.add(field.name.lower())
            yield field


def _derived(column: Column) -> Iterator[_Field]:
    def call(function: str, *arguments: str) -> Callable[[Part], str]:
        return lambda part: f"{function}({', '.join([_cell(column, part), *arguments])})"

    for number, name in enumerate(column.extras, 1):
        if column.type in NUMBERS:
            yield _Field(name, "TEXT", partial(_unit, column))
        elif column.type == "time":
            yield _Field(name, "REAL", call("seconds"))
        elif column.type == "list":
            yield _Field(name, "TEXT", call(f"{PREFIX}array"))
        else:
            yield _Field(name, "NUMERIC", call("number", str(number)))


def _value(column: Column, part: Part) -> str:
    """The `CAST` gives it a type's affinity, by which `year = '2019'` holds for a number."""
    cell, own = _cell(column, part), _type(column, part)
    has_digit = f"{cell} GLOB '*[0-9]*'"
    if column.type in NUMBERS:
        value = f"{PREFIX}number({cell}, {literal(own.decimal)}, {literal(own.noun)})"
        if own.noise is not None:
            value = cell
            for sign in own.noise:
                value = f"replace({value}, {literal(sign)}, '')"
            value = f"replace({value}, ',', '.')" if own.decimal == "," else value
            value = f"iif({has_digit}, {value}, NULL)" if own.has_gaps else value
        return f"CAST({value} AS {column.type.upper()})"
    if column.type == "boolean":
        return f"CAST(CASE lower({cell}) WHEN 'true' THEN 1 WHEN 'false' THEN 0 END AS INTEGER)"
    if column.type == "date" and own.noise is not None:
        return f"CAST(iif({has_digit}, {cell}, NULL) AS TEXT)" if own.has_gaps else cell
    if column.type == "date":
        return f"CAST({PREFIX}date({cell}, {'NULL' if own.day_first is None else int(own.day_first)}) AS TEXT)"
    if column.type == "time":
        return f"CAST(iif(seconds({cell}) IS NULL, NULL, {cell}) AS TEXT)"
    if column.type == "list":
        return f"CAST({PREFIX}items({cell}) AS TEXT)"
    changes = dict.fromkeys(EMPTY_TEXTS if own.has_gaps else (), "NULL")
    changes |= {text: literal(usual) for text, usual in own.respelled.items()}
    cases = " ".join(f"WHEN {literal(text)} THEN {value}" for text, value in changes.items())
    return f"CAST(CASE {cell} {cases} ELSE {cell} END AS TEXT)" if changes else cell


def _written(column: Column, part: Part) -> str:
    return f"CAST(nullif(c{part.positions.get(column.written, part.positions[column.name])}, '') AS TEXT)"


def _unit(column: Column, part: Part) -> str:
    own = _type(column, part)
    if own.units_from is not None:
        return f"{PREFIX}usual_unit(c{own.units_from})"
    if len(own.units) > 1:
        return f"{PREFIX}unit({_cell(column, part)}, {literal(own.decimal)}, {int('' in own.units)})"
    return literal(own.units[0]) if own.units else "NULL"


def _cell(column: Column, part: Part) -> str:
    return f"c{part.positions[column.name]}"


def _type(column: Column, part: Part) -> ColumnType:
    return part.stored.description.types[part.positions[column.name]]


def _name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
