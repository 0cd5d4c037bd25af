"""Find the rows behind a query's result, so that an answer can cite them."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from strut.tables.syntax import Ask, answers, is_grouped, parsed, tables_of
from strut.tables.table import Table

MOST_SOURCES = 200
MOST_SELECTS = 8


def find(sql: str, tables: Sequence[Table], ask: Ask) -> dict[str, list[int]]:
    """By table. They come from each part of the query that reads a table itself, with that part's conditions and limit."""
    sources: dict[str, dict[int, None]] = {}
    tree = parsed(sql)
    for select in list(_selects(tree))[:MOST_SELECTS] if tree else ():
        for name, rows in _rows_of(select, tables_of(select, tables), ask):
            sources.setdefault(name, {}).update(dict.fromkeys(rows))
    return {name: list(rows)[:MOST_SOURCES] for name, rows in sources.items() if rows}


def is_row_for_row(sql: str, tables: Sequence[Table]) -> bool:
    """Whether the query only picks rows of one table."""
    select = parsed(sql)
    if not isinstance(select, exp.Select) or is_grouped(select) or len(list(_selects(select))) > 1:
        return False
    is_random = bool(select.find(exp.Rand))
    return len(tables_of(select, tables)) == 1 and not (
        is_random or select.args.get("distinct") or select.args.get("joins")
    )


def _selects(tree: exp.Expr) -> Iterator[exp.Select]:
    """One that only supplies a value to a condition, such as an average, has no rows in the result."""
    return (
        select for select in tree.find_all(exp.Select) if not select.find_ancestor(exp.Where, exp.Having, exp.Order)
    )


def _rows_of(select: exp.Select, tables: dict[str, Table], ask: Ask) -> Iterator[tuple[str, list[int]]]:
    if not tables:
        return
    changed, grouped = select.copy(), is_grouped(select)
    if changed.args.get("distinct") and not grouped:
        changed = changed.group_by(*(str(at + 1) for at in range(len(changed.expressions))))
        grouped = True
    for alias in tables:
        rowid = exp.column("rowid", alias, quoted=True).sql("sqlite")
        changed = changed.select(
            f"substr(group_concat({rowid}), 1, {12 * MOST_SOURCES})" if grouped else rowid, dialect="sqlite"
        )
    if not changed.args.get("limit"):
        changed = changed.limit(MOST_SOURCES)
    if result := answers(select, changed, ask):
        for at, table in enumerate(tables.values(), -len(tables)):
            lists = [str(row[at]).split(",") for row in result.rows if row[at] is not None]
            yield table.name, [int(number) for numbers in lists for number in numbers[:MOST_SOURCES]]
