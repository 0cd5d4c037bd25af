"""Correct what a model plainly meant but SQLite would take otherwise: divisions, neighbours, extremes and units."""

import re
from collections.abc import Sequence

from sqlglot import exp

from strut.index.sheets.cells import figure_in
from strut.tables.model_queries.expectations import Expectations
from strut.tables.model_queries.orders import correct_order
from strut.tables.model_queries.parsed_query import ParsedQuery, Reference, sources_of
from strut.tables.model_queries.periods import correct_periods
from strut.tables.model_queries.shares import correct_share
from strut.tables.syntax import is_grouped

_SCALE_IN_A_NAME = re.compile(r"(?:^|_)(thousand|000|million|billion)s?(?:_|$)")
_SCALES = {"thousand": 10**3, "000": 10**3, "million": 10**6, "billion": 10**9}


def correct(query: ParsedQuery, expected: Expectations) -> None:
    select = query.tree if isinstance(query.tree, exp.Select) else None
    if select:
        _say_whose_column(query, select)
        _spell_out_positions(select)
        _drop_false_names(query, select)
        _keep_the_nearest_row(select, expected)
        _keep_one_row_at_an_offset(select, expected)
        _keep_the_extreme(select)
        _compare_within_each_group(query, select)
        _drop_the_sign(select, expected)
        correct_share(query, select, expected)
        _keep_units_apart(query, select)
        _pick_a_row_for_an_extreme(query, select)
        _give_the_row_of_each_extreme(query, select, expected)
    correct_periods(query.tree, expected)
    for ordered in list(query.tree.find_all(exp.Ordered)):
        correct_order(query, ordered)
    for reference in filter(None, list(map(query.reference, query.tree.find_all(exp.Column)))):
        _scale_the_bound(reference, expected)
        _as_a_figure(reference)
    for division in list(query.tree.find_all(exp.Div)):
        _keep_the_fraction(division)
    if select:
        _give_cells_as_written(query, select)


def _say_whose_column(query: ParsedQuery, select: exp.Select) -> None:
    """A column that two joined tables have, with values in common, means the same in both."""
    sources = sources_of(select)
    samples = [query.sample_of(source) for source in sources]
    if len(samples) != 2 or not (samples[0] and samples[1]) or select.find(exp.Subquery):
        return
    first, second = ({own.column.name: own.counts for own in sample.columns} for sample in filter(None, samples))
    is_same = {name for name in first.keys() & second.keys() if not first[name].keys().isdisjoint(second[name])}
    texts = {own.column.name for own in samples[0].columns if own.column.type == "text"}
    for column in list(select.find_all(exp.Column)):
        if (
            not column.table
            and column.name in is_same & texts
            and column.name not in {own.alias for own in select.selects}
        ):
            column.set("table", exp.to_identifier(sources[0].alias_or_name))


def _spell_out_positions(select: exp.Select) -> None:
    """`ORDER BY 1` must go on meaning the typed value once the result is given as written."""
    group, order = select.args.get("group"), select.args.get("order")
    for key in [*(group.expressions if group else ()), *(part.this for part in (order.expressions if order else ()))]:
        if key.is_int and 0 < int(key.name) <= len(select.selects) and not select.is_star:
            key.replace(select.selects[int(key.name) - 1].unalias().copy())


def _drop_false_names(query: ParsedQuery, select: exp.Select) -> None:
    """`COUNT(*) AS amount` would head a count with the name of a column."""
    samples = filter(None, map(query.sample_of, sources_of(select)))
    names = {column.name for sample in samples for column in sample.table.columns}
    if not (select.args.get("order") or select.args.get("having")):
        for part in select.selects:
            if part.alias in names and isinstance(part.this, exp.Count):
                part.replace(part.this)


def _drop_the_sign(select: exp.Select, expected: Expectations) -> None:
    if {"difference", "between"} <= set(expected.words) and isinstance(select.selects[0], exp.Sub):
        select.set("expressions", [exp.Abs(this=select.selects[0]), *select.selects[1:]])


def _keep_the_fraction(division: exp.Div) -> None:
    """SQLite drops it between whole numbers. That is meant only in `year / 10 * 10`, in a grouping and in an offset."""
    sides, outer = (division.this, division.expression), division.parent
    while isinstance(outer, exp.Paren):
        outer = outer.parent
    rounds_down = isinstance(outer, exp.Mul) and outer.expression == division.expression
    factors = [part for side in sides for part in (side.flatten() if isinstance(side, exp.Mul) else [side])]
    is_real = any(factor.is_number and not factor.is_int for factor in factors)
    if not (rounds_down or is_real or division.find_ancestor(exp.Group, exp.Offset, exp.Limit)):
        division.set("this", exp.Mul(this=division.this, expression=exp.Literal.number("1.0")))


def _keep_the_nearest_row(select: exp.Select, expected: Expectations) -> None:
    """Asked for the one before some row, a small model selects all that are before it."""
    where = select.args.get("where")
    if not where or expected.wants_several or is_grouped(select) or select.args.get("order"):
        return
    for test in where.find_all(exp.LT, exp.GT):
        if test.this.name == "rowid" and isinstance(test.expression, exp.Subquery) and test.parent_select is select:
            select.order_by(f"rowid {'DESC' if isinstance(test, exp.LT) else 'ASC'}", copy=False).limit(1, copy=False)
            return


def _keep_one_row_at_an_offset(select: exp.Select, expected: Expectations) -> None:
    """For the second largest, a small model writes LIMIT 2 OFFSET 1."""
    limit, offset = (select.args[part].expression if select.args.get(part) else None for part in ("limit", "offset"))
    if limit and offset and limit.is_int and offset.is_int and not (expected.wants_several or "and" in expected.words):
        select.limit(1 if int(limit.name) == int(offset.name) + 1 else limit, copy=False)


def _keep_the_extreme(select: exp.Select) -> None:
    """Nothing is over the highest of its own column, so "more than any other" means equal to it."""
    for test in list(select.find_all(exp.GT, exp.LT)):
        inner = test.expression.unnest()
        if not isinstance(inner, exp.Select) or inner.args.get("where") or sources_of(inner) != sources_of(select):
            continue
        extreme = inner.selects[0]
        if isinstance(extreme, exp.Max if isinstance(test, exp.GT) else exp.Min) and extreme.this == test.this:
            test.replace(exp.EQ(**test.args))


def _compare_within_each_group(query: ParsedQuery, select: exp.Select) -> None:
    """Of `x = (SELECT MIN(x) ... GROUP BY y)`, SQLite would take only the first group."""
    for test in list(select.find_all(exp.EQ)):
        inner = test.expression.unnest()
        if not isinstance(inner, exp.Select) or not (group := inner.args.get("group")) or inner.args.get("order"):
            continue
        is_extreme = isinstance(inner.selects[0], exp.Min | exp.Max) and inner.selects[0].this == test.this
        if is_extreme and sources_of(inner) == sources_of(select) and all(map(query.reference, group.expressions)):
            row = exp.Tuple(expressions=[node.copy() for node in (test.this, *group.expressions)])
            test.replace(exp.In(this=row, query=inner.select(*(key.copy() for key in group.expressions)).subquery()))


def _keep_units_apart(query: ParsedQuery, select: exp.Select) -> None:
    """Amounts in several currencies get a total for each."""
    calls = (call for part in select.selects for call in part.find_all(exp.AggFunc) if not isinstance(call, exp.Count))
    for reference in filter(None, [query.reference(call.this) for call in calls if call.parent_select is select]):
        unit = reference.column.column.unit_column
        if unit and not select.args.get("limit") and all(node.name != unit for node in select.find_all(exp.Column)):
            select.select(reference.sibling(unit), copy=False).group_by(reference.sibling(unit), copy=False)


def _pick_a_row_for_an_extreme(query: ParsedQuery, select: exp.Select) -> None:
    """The latest date or the best place is then given as the file writes it."""
    extreme = select.selects[0].unalias()
    if len(select.selects) > 1 or not isinstance(extreme, exp.Min | exp.Max) or select.args.get("group"):
        return
    reference = query.reference(extreme.this)
    if reference and (reference.column.column.type == "text" or reference.column.column.is_rewritten):
        order = exp.Ordered(this=reference.node.copy(), desc=isinstance(extreme, exp.Max) or None)
        select.set("expressions", [reference.node.copy()])
        select.set("order", exp.Order(expressions=[order]))
        select.limit(1, copy=False)


def _give_the_row_of_each_extreme(query: ParsedQuery, select: exp.Select, expected: Expectations) -> None:
    """For "who earns most in each team", the name is given, and all who tie. SQLite would pick one of those."""
    group, sources = select.args.get("group"), sources_of(select)
    results = [part.unalias() for part in select.selects]
    extremes = [part for part in results if not isinstance(part, exp.Column)]
    has_more = any(select.args.get(part) for part in ("having", "order", "limit")) or len(sources) != 1
    if not group or has_more or len(extremes) != 1 or not isinstance(extreme := extremes[0], exp.Min | exp.Max):
        return
    if not (figure := query.reference(extreme.this)) or not all(map(query.reference, group.expressions)):
        return
    names: Sequence[exp.Expr] = [part for part in results if part is not extreme and part not in group.expressions]
    if not names and expected.words[:1] == ("who",):
        columns = (own for own in figure.sample.columns if own.column.type == "text" and not own.is_prose)
        names = [figure.sibling(own.column.name) for own in columns if len(own.counts) > 0.9 * len(own.cells)][:1]
    if names:
        keys = group.expressions
        best = select.select(*(node.copy() for node in (*keys, extreme)), append=False)
        select.set("group", None)
        row = exp.Tuple(expressions=[node.copy() for node in (*keys, figure.node)])
        select.set("expressions", [node.copy() for node in (*keys, *names, figure.node)])
        select.where(exp.In(this=row, query=best.subquery()), copy=False)


def _scale_the_bound(reference: Reference, expected: Expectations) -> None:
    """In a column of thousands, "over 450 thousand" is over 450."""
    test, name = reference.node.parent, _SCALE_IN_A_NAME.search(reference.column.column.name)
    if not (name and isinstance(test, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.EQ | exp.Between)):
        return
    scale, cells = _SCALES[name[1]], (figure_in(cell) for cell in reference.column.counts)
    largest = max((abs(figure.value) for figure in cells if figure), default=0)
    whole = {
        own.value for own in expected.figures if own.value >= scale and (own.is_scaled or own.value > 10 * largest)
    }
    for bound in list(test.iter_expressions()):
        if isinstance(bound, exp.Literal) and bound.is_number and float(bound.name) in whole:
            bound.replace(
                exp.Div(this=bound.copy(), expression=exp.Literal.number(f"{scale}.0"), typed=True, safe=True)
            )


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
        is_compared = isinstance(user, exp.GT | exp.GTE | exp.LT | exp.LTE) and not user.expression.is_string
        if is_compared or isinstance(user, exp.Sub):
            node.replace(reference.figure_in_text())


def _give_cells_as_written(query: ParsedQuery, select: exp.Select) -> None:
    for part in select.selects:
        if (reference := query.reference(part)) and reference.column.column.is_rewritten:
            part.replace(reference.sibling(reference.column.column.written))
        elif isinstance(part, exp.Month) and (reference := query.reference(part.find(exp.Column))):
            part.replace(exp.Anonymous(this="month_name", expressions=[reference.node]))
