"""Correct what a model plainly meant but SQLite would take otherwise: orders, divisions, neighbours and units."""

import re
from itertools import pairwise

from sqlglot import exp

from strut.index.sheets.cells import month_number
from strut.tables.model_queries.expectations import Expectations
from strut.tables.model_queries.parsed_query import ParsedQuery, Reference
from strut.tables.syntax import is_grouped


def correct(query: ParsedQuery, expected: Expectations) -> None:
    if isinstance(select := query.tree, exp.Select):
        _keep_the_nearest_row(select, expected)
        _keep_the_extreme(select)
        if {"difference", "between"} <= set(expected.words) and isinstance(select.selects[0], exp.Sub):
            select.set("expressions", [exp.Abs(this=select.selects[0]), *select.selects[1:]])
        _keep_units_apart(query, select)
        _pick_a_row_for_an_extreme(query, select)
    for ordered in list(query.tree.find_all(exp.Ordered)):
        _order(query, ordered)
    for node in list(query.tree.find_all(exp.Column)):
        if reference := query.reference(node):
            _as_a_figure(reference)
    for division in query.tree.find_all(exp.Div):
        if not any("." in number.name for number in division.find_all(exp.Literal)):
            division.set("this", exp.Mul(this=division.this, expression=exp.Literal.number("1.0")))
    if isinstance(select := query.tree, exp.Select):
        _give_cells_as_written(query, select)


def _keep_the_nearest_row(select: exp.Select, expected: Expectations) -> None:
    """Asked for the one before some row, a small model selects all that are before it."""
    where = select.args.get("where")
    if not where or expected.wants_several or is_grouped(select) or select.args.get("order"):
        return
    for test in where.find_all(exp.LT, exp.GT):
        if test.this.name == "rowid" and isinstance(test.expression, exp.Subquery) and test.parent_select is select:
            select.order_by(f"rowid {'DESC' if isinstance(test, exp.LT) else 'ASC'}", copy=False).limit(1, copy=False)
            return


def _keep_the_extreme(select: exp.Select) -> None:
    """Nothing is over the highest of its own column, so "more than any other" means equal to it."""
    for test in list(select.find_all(exp.GT, exp.LT)):
        inner = test.expression.unnest()
        if (
            isinstance(inner, exp.Select)
            and not inner.args.get("where")
            and inner.args.get("from_") == select.args.get("from_")
        ):
            extreme = inner.selects[0]
            if isinstance(extreme, exp.Max if isinstance(test, exp.GT) else exp.Min) and extreme.this == test.this:
                test.replace(exp.EQ(**test.args))


def _keep_units_apart(query: ParsedQuery, select: exp.Select) -> None:
    """Amounts in several currencies get a total for each."""
    calls = (call for part in select.selects for call in part.find_all(exp.AggFunc) if not isinstance(call, exp.Count))
    for reference in [query.reference(call.this) for call in calls if call.parent_select is select]:
        unit = reference.column.column.unit_column if reference else ""
        if (
            reference
            and unit
            and not select.args.get("limit")
            and all(n.name != unit for n in select.find_all(exp.Column))
        ):
            select.select(reference.sibling(unit), copy=False).group_by(reference.sibling(unit), copy=False)


def _pick_a_row_for_an_extreme(query: ParsedQuery, select: exp.Select) -> None:
    """The latest date or the best place is then given as the file writes it."""
    extreme = select.selects[0].unalias()
    if len(select.selects) > 1 or not isinstance(extreme, exp.Min | exp.Max) or select.args.get("group"):
        return
    if (reference := query.reference(extreme.this)) and (
        reference.column.column.type == "text" or reference.column.column.is_rewritten
    ):
        node = reference.node
        select.set("expressions", [node.copy()])
        select.set(
            "order", exp.Order(expressions=[exp.Ordered(this=node.copy(), desc=isinstance(extreme, exp.Max) or None)])
        )
        select.limit(1, copy=False)


def _order(query: ParsedQuery, ordered: exp.Ordered) -> None:
    """Empty cells go last, and text goes by the date or the figure in it."""
    reference = query.reference(ordered.this)
    is_filled = reference and reference.column.column.filled >= reference.sample.table.rows
    if not (is_filled or ordered.this.name == "rowid" or isinstance(ordered.this, exp.Count)):
        ordered.set("nulls_first", False)
    else:
        ordered.set("nulls_first", not ordered.args.get("desc"))
    if not reference or reference.column.column.type != "text" or reference.column.column.doubt:
        return
    cells = [cell for cell in reference.column.cells if isinstance(cell, str)]
    months = [
        month for cell in cells if (month := next(filter(None, map(month_number, re.findall(r"[A-Z]\w+", cell))), None))
    ]
    if 2 * len(months) > len(cells) and reference.column.has_digits:
        name = reference.node.sql("sqlite")
        has_years = 2 * sum(bool(re.search(r"\d{4}", cell)) for cell in cells) > len(cells)
        # A season's dates have no year, and run over New Year in the file's order.
        is_in_order = sum(later < earlier for earlier, later in pairwise(months)) <= 1
        key = f"coalesce(year({name}), 0) * 10000 + " * has_years + f"month({name}) * 100 + coalesce(day({name}), 0)"
        ordered.set("this", reference.sibling("rowid") if is_in_order and not has_years else exp.maybe_parse(key))
    elif reference.column.has_figures:
        ordered.set("this", exp.Anonymous(this="number", expressions=[reference.node]))
    else:
        return
    ordered.set("nulls_first", False)


def _as_a_figure(reference: Reference) -> None:
    """In arithmetic, a time stands for its seconds and a date for its day. Text is never added up."""
    node, column = reference.node, reference.column.column
    user = node.parent
    if isinstance(user, exp.Select) and node.arg_key == "expressions" and isinstance(user.parent, exp.Subquery):
        user = user.parent.parent
    is_arithmetic = isinstance(user, exp.Add | exp.Sub | exp.Mul | exp.Div)
    if column.type == "time" and (is_arithmetic or isinstance(user, exp.Sum | exp.Avg)):
        node.replace(reference.sibling(f"{column.name}_seconds"))
    elif column.type == "date" and isinstance(user, exp.Sub):
        node.replace(exp.Anonymous(this="julianday", expressions=[node.copy()]))
    elif column.type == "text" and reference.column.has_figures and not column.doubt:
        is_compared = isinstance(user, exp.GT | exp.GTE | exp.LT | exp.LTE) and not any(
            side.is_string for side in (user.this, user.expression)
        )
        if is_compared or isinstance(user, exp.Sub):
            node.replace(exp.Anonymous(this="number", expressions=[node.copy()]))


def _give_cells_as_written(query: ParsedQuery, select: exp.Select) -> None:
    for part in select.selects:
        if (reference := query.reference(part)) and reference.column.column.is_rewritten:
            part.replace(reference.sibling(reference.column.column.written))
        elif isinstance(part, exp.Month) and (reference := query.reference(part.find(exp.Column))):
            part.replace(exp.Anonymous(this="month_name", expressions=[reference.node]))
