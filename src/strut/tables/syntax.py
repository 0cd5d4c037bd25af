"""Parse a query that SQLite has accepted, and find the tables that its parts read."""

import logging
from collections.abc import Callable, Sequence

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from strut.tables.functions import AGGREGATES
from strut.tables.table import QueryError, Rows, Table

Ask = Callable[[str], Rows]
"""Runs another query on the same tables."""

logging.getLogger("sqlglot").setLevel(logging.ERROR)


def parsed(sql: str) -> exp.Expr | None:
    try:
        return parse_one(sql, read="sqlite")
    except (SqlglotError, RecursionError):
        return None


def tables_of(select: exp.Select, tables: Sequence[Table]) -> dict[str, Table]:
    """Those that it reads directly, by the name that it calls them."""
    shadowed = {cte.alias.lower() for cte in select.root().find_all(exp.CTE)}
    by_name = {table.name.lower(): table for table in tables if table.name.lower() not in shadowed}
    own = (node for node in select.find_all(exp.Table) if node.parent_select is select)
    return {node.alias_or_name.lower(): by_name[node.name.lower()] for node in own if node.name.lower() in by_name}


def function_name(node: exp.Expr) -> str:
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) else ""


def is_aggregate(node: exp.Expr) -> bool:
    if isinstance(node, exp.Max | exp.Min) and node.expressions:
        return False
    return isinstance(node, exp.AggFunc) or function_name(node) in {*AGGREGATES, "total"}


def is_grouped(select: exp.Select) -> bool:
    aggregates = (node for column in select.expressions for node in column.walk() if is_aggregate(node))
    return bool(select.args.get("group")) or any(
        node.parent_select is select and not isinstance(node.find_ancestor(exp.Window, exp.Select), exp.Window)
        for node in aggregates
    )


def answers(select: exp.Select, changed: exp.Select, ask: Ask) -> Rows | None:
    """The result of a changed copy of a part of a query. `None` if that can't run alone."""
    outer = select.root().args.get("with_")
    if outer and not changed.args.get("with_"):
        changed.set("with_", outer.copy())
    try:
        return ask(changed.sql("sqlite"))
    except (QueryError, SqlglotError):
        return None
