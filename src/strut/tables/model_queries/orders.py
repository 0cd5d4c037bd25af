"""Correct a model's ORDER BY: empty cells go last, and a text goes by the date or the figure in it."""

import re
from itertools import pairwise

from sqlglot import exp

from strut.index.sheets.cells import month_number
from strut.tables.model_queries.parsed_query import ParsedQuery, Reference


def correct_order(query: ParsedQuery, ordered: exp.Ordered) -> None:
    key, reference = ordered.this, query.reference(ordered.this)
    is_filled = reference and reference.column.column.filled >= reference.sample.table.rows
    if reference and (better := _key_in_text(reference)):
        ordered.set("this", better)
        is_filled = False
    # Where no cell is empty, SQLite's default is kept, and the query needs no NULLS LAST.
    has_no_nulls = is_filled or key.name == "rowid" or isinstance(key, exp.Count)
    ordered.set("nulls_first", bool(has_no_nulls) and not ordered.args.get("desc"))


def _key_in_text(reference: Reference) -> exp.Expr | None:
    column = reference.column
    if column.column.type != "text" or column.column.doubt:
        return None
    cells = [cell for cell in column.cells if isinstance(cell, str)]
    months = list(filter(None, map(_month_in, cells)))
    if 2 * len(months) <= len(cells) or not column.has_digits:
        return reference.figure_in_text() if column.has_figures else None
    name = reference.node.sql("sqlite")
    key = f"month({name}) * 100 + coalesce(day({name}), 0)"
    if 2 * sum(bool(re.search(r"\d{4}", cell)) for cell in cells) > len(cells):
        return exp.maybe_parse(f"year({name}) * 10000 + coalesce({key}, 0)")
    # A season's dates have no year, and run over New Year in the file's order.
    is_in_order = sum(later < earlier for earlier, later in pairwise(months)) <= 1
    return reference.sibling("rowid") if is_in_order else exp.maybe_parse(key)


def _month_in(cell: str) -> int | None:
    return next(filter(None, map(month_number, re.findall(r"[A-Z]\w+", cell))), None)
