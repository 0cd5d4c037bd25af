"""`says('...')` in a query: a condition that takes reading. SQL narrows the rows first, and `filter` judges those."""

from collections.abc import Collection
from typing import NamedTuple

from sqlglot import exp

from strut.tables.model_queries.parsed_query import as_sql, parse, sources_of
from strut.tables.table import QueryError


class Reading(NamedTuple):
    table: str
    criterion: str
    narrowing: str
    """A query for the `rowid` of each row that the other conditions leave."""


def reading_in(sql: str) -> Reading | None:
    select = parse(sql)
    if not (call := _call_in(select)):
        return None
    assert isinstance(select, exp.Select)
    table, criterion = sources_of(select)[0], call.expressions[0].name
    narrowing = exp.select(_rowid(table)).distinct()
    for part in ("with_", "from_", "joins"):
        narrowing.set(part, select.args.get(part))
    if where := select.args.get("where"):
        conditions = where.this.flatten() if isinstance(where.this, exp.And) else [where.this]
        narrowing.where(*(own.copy() for own in conditions if all(node is not call for node in own.walk())), copy=False)
    return Reading(table.name, criterion, as_sql(narrowing))


def with_verdicts(sql: str, kept: Collection[int]) -> str:
    """The query, with the rows that were kept in place of the condition."""
    select = parse(sql)
    if call := _call_in(select):
        assert isinstance(select, exp.Select)
        call.replace(exp.paren(_rowid(sources_of(select)[0]).isin(*sorted(kept))))
    return as_sql(select)


def _call_in(query: exp.Query) -> exp.Anonymous | None:
    calls = [call for call in query.find_all(exp.Anonymous) if call.name.lower() == "says"]
    if not calls:
        return None
    call, sources = calls[0], sources_of(query) if isinstance(query, exp.Select) else []
    is_plain = len(call.expressions) == 1 and call.expressions[0].is_string and call.parent_select is query
    if len(calls) > 1 or not is_plain or not (sources and isinstance(sources[0], exp.Table)):
        raise QueryError("says('...') takes one text, and may be used once, in the outermost SELECT of a table.")
    return call


def _rowid(table: exp.Expr) -> exp.Column:
    return exp.column("rowid", table=table.alias_or_name)
