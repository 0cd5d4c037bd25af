"""`says('...')` in a query: a condition that takes reading. SQL narrows the rows first, and `filter` judges those."""

from collections.abc import Collection
from typing import NamedTuple

from sqlglot import exp

from strut.index.text.terms import STOP_WORDS
from strut.tables.model_queries.parsed_query import ParsedQuery, as_sql, parse, sources_of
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


def match_instead_of_reading(query: ParsedQuery) -> None:
    """A name that the cells spell out, or the start of a cell that was copied from the preview, needs no reading."""
    if not (call := _call_in(query.tree)):
        return
    assert isinstance(query.tree, exp.Select)
    table, written = sources_of(query.tree)[0], call.expressions[0].name
    text = written.removesuffix("…").removesuffix("...").strip()
    words = [word for word in text.split() if word not in STOP_WORDS]
    is_name = len(words) > 1 and not any(word[0].islower() for word in words)
    if not (words and (is_name or text != written.strip()) and (sample := query.sample_of(table))):
        return
    columns = [own.column.name for own in sample.columns if any(text in cell for cell in own.counts)]
    pattern = exp.Literal.string(f"%{text}%")
    if tests := [exp.column(name, table=table.alias or None).like(pattern) for name in columns]:
        call.replace(exp.paren(exp.or_(*tests)) if tests[1:] else tests[0])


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
