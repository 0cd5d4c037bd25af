"""Keep the rows that tie with the last one that a LIMIT lets through."""

from collections.abc import Sequence

from sqlglot import exp

from strut.tables.query import run_query
from strut.tables.syntax import parsed
from strut.tables.table import Table

MOST_TIES = 100


def with_ties(sql: str, tables: Sequence[Table]) -> str:
    """The same query, or one with a higher LIMIT."""
    select = parsed(sql)
    if not isinstance(select, exp.Select) or select.args.get("distinct"):
        return sql
    limit, order = select.args.get("limit"), select.args.get("order")
    if not (limit and order and limit.expression.is_int and (wanted := int(limit.expression.name))):
        return sql
    keys = [_sort_key(select, ordered.this) for ordered in order.expressions]
    longer = select.select(*(key.copy() for key in keys)).limit(wanted + MOST_TIES)
    values = [row[-len(keys) :] for row in run_query(longer.sql("sqlite"), tables).rows]
    if len(values) <= wanted or values[wanted] != values[wanted - 1] or None in values[wanted]:
        return sql
    return select.limit(wanted + values[wanted:].count(values[wanted])).sql("sqlite")


def _sort_key(select: exp.Select, key: exp.Expr) -> exp.Expr:
    """ORDER BY may give a result's name or number."""
    results = {part.alias: part.unalias() for part in select.selects if part.alias}
    results |= {str(at): part.unalias() for at, part in enumerate(select.selects, 1)}
    return results.get(key.name, key) if isinstance(key, exp.Column | exp.Literal) else key
