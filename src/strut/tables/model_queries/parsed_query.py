"""A model's reply as a syntax tree, whose names can be looked up in the tables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from strut.base.safe_text import listed, one_line
from strut.tables.samples import ColumnSample, TableSample
from strut.tables.table import QueryError, quoted

_FENCED = re.compile(r"```(?:sql\w*)?(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE)
_CALL_AS_A_NAME = re.compile(r" AS \w+\([\w*.]+\)(?=,| FROM )")
"""A small model may write `AVG(x) AS AVG(x)`."""


class Reference(NamedTuple):
    """A place where a query names a column."""

    node: exp.Column
    sample: TableSample
    column: ColumnSample

    def sibling(self, name: str) -> exp.Column:
        """Another column of the same table."""
        return exp.column(name, table=self.node.args.get("table"))

    def figure_in_text(self) -> exp.Expr:
        if len(units := self.column.units) > 1:
            raise QueryError(f"{self.node.name} mixes {listed(units[:3])}, so its figures can't be compared.")
        return exp.Anonymous(this="number", expressions=[self.node.copy()])


class ParsedQuery:
    def __init__(self, reply: str, samples: Sequence[TableSample]) -> None:
        self.tree = parse(_CALL_AS_A_NAME.sub("", match[1] if (match := _FENCED.search(reply)) else reply))
        self._samples = {sample.table.name.casefold(): sample for sample in samples}

    @property
    def sql(self) -> str:
        return as_sql(self.tree)

    def sample_of(self, source: exp.Expr) -> TableSample | None:
        return self._samples.get(source.name.casefold()) if isinstance(source, exp.Table) else None

    def reference(self, node: exp.Expr | None) -> Reference | None:
        """`None` unless the node is a column that comes straight from a table."""
        if not isinstance(node, exp.Column):
            return None
        sources = (source for select in _selects_around(node) for source in sources_of(select))
        for source in sources:
            if node.table and node.table.casefold() != source.alias_or_name.casefold():
                continue
            if not (sample := self.sample_of(source)):
                return None
            if column := next((own for own in sample.columns if own.column.name == node.name.casefold()), None):
                return Reference(node, sample, column)
        return None


def parse(sql: str) -> exp.Query:
    try:
        tree = sqlglot.parse_one(sql.strip().rstrip(";"), "sqlite")
    except (SqlglotError, RecursionError) as error:
        raise QueryError(f"It is not valid SQL: {one_line(str(error).partition('. Line')[0])[:200]}.") from None
    if not isinstance(tree, exp.Query):
        raise QueryError("Only one SELECT can be run.")
    return tree


def as_sql(tree: exp.Expr) -> str:
    # The library would write a median as PERCENTILE_CONT.
    plain = tree.transform(
        lambda node: exp.Anonymous(this="median", expressions=[node.this]) if isinstance(node, exp.Median) else node
    )
    return plain.sql("sqlite", comments=False)


def renamed(sql: str, names: Mapping[str, str]) -> str:
    """With these new names for tables."""
    tree = parse(sql)
    for node in tree.find_all(exp.Table, exp.Column):
        part = "this" if isinstance(node, exp.Table) else "table"
        if name := names.get(node.text(part)):
            node.set(part, exp.to_identifier(name, quoted=quoted(name) != name))
    return as_sql(tree)


def sources_of(select: exp.Select) -> list[exp.Expr]:
    return [part.this for part in (select.args.get("from_"), *(select.args.get("joins") or ())) if part]


def truth_columns(query: exp.Query) -> set[int]:
    """The places of the results that are true or false."""
    results = (part.unalias().unnest() for part in query.selects)
    return {at for at, part in enumerate(results) if isinstance(part, exp.Predicate | exp.Connector | exp.Not)}


def counts_rows(query: exp.Query) -> bool:
    """Whether its one result is the number of one table's rows that meet its conditions."""
    others = ("group", "joins", "with_", "limit", "having")
    is_plain = bool(query.args.get("where")) and not any(map(query.args.get, others))
    is_of_a_table = isinstance(query, exp.Select) and [type(source) for source in sources_of(query)] == [exp.Table]
    return is_plain and is_of_a_table and [as_sql(part.unalias()) for part in query.selects] == ["COUNT(*)"]


def table_names(sql: str) -> list[str]:
    return list(dict.fromkeys(table.name for table in parse(sql).find_all(exp.Table) if table.name))


def plain_condition(sql: str) -> str | None:
    """The condition of a query on one table whose result rests on just the rows that meet it."""
    select = parse(sql)
    sources = sources_of(select) if isinstance(select, exp.Select) else []
    if len(sources) != 1 or not isinstance(sources[0], exp.Table) or sources[0].alias:
        return None
    if any(select.args.get(part) for part in ("limit", "having", "with_")):
        return None
    return as_sql(select.args["where"].this) if select.args.get("where") else ""


def narrowed(sql: str, table: str, condition: str) -> str:
    """With the condition in every part that reads the table and lacks it."""
    tree = parse(sql)
    for select in list(tree.find_all(exp.Select)):
        where = select.args.get("where")
        if any(source.name == table for source in sources_of(select)) and not (where and condition in as_sql(where)):
            select.where(condition, dialect="sqlite", copy=False)
    return as_sql(tree)


def _selects_around(node: exp.Expr) -> Iterator[exp.Select]:
    while select := node.find_ancestor(exp.Select):
        yield select
        node = select
