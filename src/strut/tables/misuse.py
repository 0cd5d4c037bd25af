"""Refuse a query that SQLite would answer with a wrong figure and no error, such as a sum of texts or of mixed currencies."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from sqlglot import exp

from strut.base.safe_text import listed
from strut.index.sheets.column_types import NUMBERS
from strut.tables.query_text import names_in
from strut.tables.syntax import Ask, answers, function_name, is_aggregate, is_grouped, parsed, tables_of
from strut.tables.table import AmbiguousColumn, Column, QueryError, Table, quoted

Use = Literal["sum", "arithmetic", "cast", "order", "range", "date"]

_NO_SUMS = {"count", "group_concat", "string_agg", "mode", "json_group_array", "j_s_o_n_array_agg", "json_group_object"}
_PASSING = (
    exp.Paren,
    exp.Distinct,
    exp.Coalesce,
    exp.Nullif,
    exp.Collate,
    exp.Trim,
    exp.Lag,
    exp.Lead,
    exp.Min,
    exp.Max,
)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Round)
_RANGES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_DATE_FUNCTIONS = "date datetime julianday strftime time_to_str ts_or_ds_to_timestamp month day quarter".split()
_NUMBER = re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*")
_ISO_START = re.compile(r"\d{4}(?:-\d\d(?:-\d\d.*)?)?")


def check(sql: str, tables: Sequence[Table], ask: Ask) -> None:
    if (tree := parsed(sql)) is None:
        names = names_in(sql)
        for column in (column for table in tables for column in table.columns if column.name in names):
            if column.doubt or column.unit_column:
                raise _ambiguous(column)
        return
    for node, column in _resolved(tree, tables):
        uses = list(_uses(node))
        users = (user for use, user in uses if column.unit_column and use in {"sum", "order"})
        if (column.doubt and uses) or not all(_has_one_unit(user, node, column, ask) for user in users):
            raise _ambiguous(column)
        if column.filled and column.type not in {*NUMBERS, "boolean"}:
            _check_text(column, {use for use, _ in uses})
        if column.filled:
            _check_comparison(node, column)


def _resolved(tree: exp.Expr, tables: Sequence[Table]) -> Iterator[tuple[exp.Column, Column]]:
    """Each mention of a table's column, also under a name that a subquery gives it."""
    renamed: dict[str, Column | None] = {}
    nodes = list(tree.find_all(exp.Column))

    def column_of(node: exp.Column) -> Column | None:
        select = node.parent_select
        own = tables_of(select, tables) if select else {}
        name, is_sorting = node.name.lower(), isinstance(node.parent, exp.Ordered)
        near = [own[node.table.lower()]] if node.table.lower() in own else list(own.values())
        if name in renamed and (not any(table.column(name) for table in near) or (is_sorting and not node.table)):
            return renamed[name]
        return next(filter(None, (_column(table, name) for table in (*near, *tables))), None)

    for alias in reversed(list(tree.find_all(exp.Alias))):
        inner = next((node for node in alias.find_all(exp.Column) if _carries(node, alias, column_of(node))), None)
        renamed[alias.alias.lower()] = column_of(inner) if inner else None
    for cte in tree.find_all(exp.CTE):
        for name, value in zip(cte.alias_column_names, cte.this.selects, strict=False):
            renamed[name.lower()] = column_of(value) if isinstance(value, exp.Column) else None
    return ((node, column) for node in nodes if (column := column_of(node)))


def _column(table: Table, name: str) -> Column | None:
    written = (column for column in table.columns if column.written == name)
    as_text = (Column(name, "text", name, name, filled=column.filled, examples=column.examples) for column in written)
    return table.column(name) or next(as_text, None)


def _carries(node: exp.Column, alias: exp.Alias, column: Column | None) -> bool:
    """Whether the alias has the column's values, or for mixed units, values in the same units."""
    if column and column.unit_column:
        return _top(node).parent is alias and not _mentions_unit(alias, column)
    return node.parent is alias or (node.parent is alias.this and isinstance(node.parent, exp.Min | exp.Max))


def _top(node: exp.Expr, *, in_one_row: bool = False) -> exp.Expr:
    """The largest expression that is made of its value."""
    while node.parent and _passes_value(node):
        if in_one_row and (is_aggregate(node.parent) or isinstance(node.parent, exp.Distinct)):
            break
        node = node.parent
    return node


def _is_sum(node: exp.Expr | None) -> bool:
    """Or a mean, a median or the like."""
    return bool(node and is_aggregate(node) and not isinstance(node, _PASSING) and function_name(node) not in _NO_SUMS)


def _passes_value(node: exp.Expr) -> bool:
    """Whether its parent's value is made of its own."""
    parent = node.parent
    is_branch = isinstance(parent, exp.If | exp.Case) and node.arg_key in {"true", "false", "default", "ifs"}
    is_number = isinstance(parent, exp.Cast) and not parent.to.is_type(*exp.DataType.TEXT_TYPES)
    return is_branch or is_number or _is_sum(parent) or isinstance(parent, _PASSING + _ARITHMETIC)


def _uses(node: exp.Expr) -> Iterator[tuple[Use, exp.Expr]]:
    """What is done with its value, from the inside out."""
    while parent := node.parent:
        if isinstance(parent, _ARITHMETIC):
            yield "arithmetic", parent
        elif isinstance(parent, exp.Cast) and _passes_value(node):
            yield "cast", parent
        elif isinstance(parent, exp.Ordered | exp.Min | exp.Max):
            yield "order", parent
        elif isinstance(parent, _RANGES):
            yield "range", parent
        elif function_name(parent) in _DATE_FUNCTIONS:
            yield "date", parent
        elif _is_sum(parent):
            yield "sum", parent
        if not _passes_value(node):
            return
        node = parent


def _has_one_unit(user: exp.Expr, node: exp.Column, column: Column, ask: Ask) -> bool:
    """Whether the rows that are added up or ranked together have one unit, or the query deals with the units itself."""
    if (select := node.parent_select) is None:
        return False
    window = user.find_ancestor(exp.Window, exp.Select)
    is_ranking, is_windowed = isinstance(user, exp.Ordered), isinstance(window, exp.Window)
    telling = [
        user,
        *select.args.get("joins", ()),
        window if is_windowed else None,
        user.parent if is_ranking else None,
    ]
    if is_ranking and is_grouped(select):
        telling += [*select.expressions, select.args.get("group")]
    if any(_mentions_unit(part, column) for part in telling if part):
        return True
    changed = select.copy()
    for clause in ("order", "limit", "offset", "having", *(["group"] if is_ranking or is_windowed else [])):
        changed.set(clause, None)
    # Where the query picks rows inside the sum, as in SUM(CASE ...), only those count.
    value = exp.column(column.name, node.table or None, quoted=True) if is_ranking else _top(node, in_one_row=True)
    unit = exp.column(next(iter(column.extras)), node.table or None, quoted=True)
    count = f"count(DISTINCT iif(({value.sql('sqlite')}) != 0, {unit.sql('sqlite')}, NULL))"
    if (result := answers(select, changed.select(count, dialect="sqlite"), ask)) is None:
        # The units are not passed on by a subquery, which must then have kept them apart.
        return any(_mentions_unit(part, column) for part in select.root().find_all(exp.Group, exp.EQ))
    return not result.is_cut and all(row[-1] in {0, 1} for row in result.rows)


def _mentions_unit(node: exp.Expr, column: Column) -> bool:
    names = (part.name.lower() for part in node.walk() if isinstance(part, exp.Identifier))
    return not {column.unit_column, *column.extras}.isdisjoint(names)


def _ambiguous(column: Column) -> AmbiguousColumn:
    advice = f"Group or filter by {column.unit_column}."
    if column.doubt:
        advice = "Save the file with dates as YYYY-MM-DD, and numbers with no thousands separator."
    return AmbiguousColumn(f"{column.warning} So it can't be added up or compared as it is. {advice}")


def _check_text(column: Column, uses: set[Use]) -> None:
    is_computed = "arithmetic" in uses and column.type != "text" and "cast" not in uses
    if "sum" in uses or is_computed:
        name = quoted(column.name)
        ways = {"date": f"julianday({name}) or year({name})", "time": f"seconds({name})"}
        way = (
            listed(list(column.extras), "or")
            if column.type == "text" and column.extras
            else ways.get(column.type, f"number({name})")
        )
        raise QueryError(f"{name} holds {_holds(column)}, which can't be used as a number. Use {way}.")


def _check_comparison(node: exp.Column, column: Column) -> None:
    comparison, name = node.parent, quoted(column.name)
    if not isinstance(comparison, (exp.EQ, exp.NEQ, exp.In, *_RANGES)):
        return
    for value in (part for part in comparison.iter_expressions() if isinstance(part, exp.Literal)):
        is_iso = _ISO_START.fullmatch(value.name)
        if column.doubt and is_iso:
            raise _ambiguous(column)
        if column.type in {*NUMBERS, "boolean"} and value.name and not _NUMBER.fullmatch(value.name):
            raise QueryError(f"{name} holds numbers. To compare it with {value}, use {quoted(column.written)}.")
        if column.type == "date" and value.name and not is_iso:
            raise QueryError(
                f"{name} holds dates as YYYY-MM-DD. Write {value} in that form, or use {quoted(column.written)}."
            )
        if column.type == "date" and not value.is_string:
            raise QueryError(f"{name} holds dates as YYYY-MM-DD. To compare it with {value}, use year({name}).")
        if column.type == "text" and isinstance(comparison, _RANGES) and not value.is_string:
            raise QueryError(f"{name} holds {_holds(column)}. To compare it with {value}, use number({name}).")


def _holds(column: Column) -> str:
    return (
        f"{'text' if column.type == 'text' else column.type + 's'}, such as “{column.examples[0]}”"
        if column.examples
        else "text"
    )
