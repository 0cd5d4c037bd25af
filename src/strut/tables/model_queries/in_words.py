"""Say in English what a query does, for a reader who knows no SQL. A rare construct is left as SQL."""

from sqlglot import exp

from strut.base.safe_text import listed
from strut.tables.syntax import function_name

_BETWEEN = {
    exp.EQ: "is",
    exp.NEQ: "is not",
    exp.GT: "is over",
    exp.GTE: "is at least",
    exp.LT: "is under",
    exp.LTE: "is at most",
    exp.And: "and",
    exp.Or: "or",
    exp.Add: "plus",
    exp.Sub: "minus",
    exp.Mul: "times",
    exp.Div: "divided by",
    exp.DPipe: "followed by",
    exp.Union: "together with",
    exp.Except: "less",
    exp.Intersect: "that is also",
}
_FUNCTIONS = {
    "sum": "the sum of",
    "total": "the sum of",
    "avg": "the mean of",
    "median": "the median of",
    "stddev": "the standard deviation of",
    "min": "the lowest",
    "max": "the highest",
    "abs": "the size of",
    "length": "the length of",
    "year": "the year of",
    "month": "the month of",
    "month_name": "the month of",
    "julianday": "the day of",
    "number": "the figure in",
    "figure": "the figure in",
    "exists": "there is",
    "says": "a model judges that it",
}
_PARTS_OF_A_DATE = {"1 4": "year", "1 7": "month", "1 10": "day"}


def in_words(node: exp.Expr) -> str:
    return _simple(node) or _compound(node) or node.sql("sqlite")


def _simple(node: exp.Expr) -> str | None:
    match node:
        case exp.Subquery() | exp.Paren():
            return f"({in_words(node.this)})"
        case exp.Alias() | exp.Cast() | exp.Where() | exp.Having() | exp.TsOrDsToDate() | exp.Round():
            return in_words(node.this)
        case exp.Column():
            name = "the row's place" if node.name == "rowid" else node.name.removesuffix("_text").replace("_", " ")
            return f"{name} of {node.table}" if node.table and _pairs_a_table_with_itself(node.parent_select) else name
        case exp.Table() if node.alias and _pairs_a_table_with_itself(node.parent_select):
            return f"each row {node.alias} of {node.name}"
        case exp.Table():
            return node.name
        case exp.Literal():
            return f"“{node.name}”" if node.is_string else node.name
        case exp.Star():
            return "every column"
        case exp.Mul() if node.expression.name == "1.0":
            return in_words(node.this)
        case exp.Sum() if isinstance(node.this, exp.Predicate):
            return f"the number of rows where {in_words(node.this)}"
    return None


def _pairs_a_table_with_itself(select: exp.Select | None) -> bool:
    names = [table.name for table in select.find_all(exp.Table) if table.parent_select is select] if select else []
    return len(set(names)) < len(names)


def _compound(node: exp.Expr) -> str | None:
    match node:
        case exp.Select():
            return _select(node)
        case exp.Tuple():
            return f"({listed(list(map(in_words, node.expressions)))})"
        case exp.Count():
            return _count(node.this)
        case exp.Not():
            return _test(node.this.unnest(), is_negated=True)
        case exp.Is() | exp.In() | exp.Like() | exp.Between():
            return _test(node, is_negated=bool(node.args.get("negate")))
        case exp.If() if otherwise := node.args.get("false"):
            return f"{in_words(node.args['true'])} if {in_words(node.this)}, or else {in_words(otherwise)}"
        case exp.Substring() if part := _PARTS_OF_A_DATE.get(f"{node.text('start')} {node.text('length')}"):
            return f"the {part} of {in_words(node.this)}"
    if words := _BETWEEN.get(type(node)):
        return f"{in_words(node.this)} {words} {in_words(node.expression)}"
    arguments = [part for part in node.iter_expressions() if not isinstance(part, exp.Identifier)]
    words = _FUNCTIONS.get(function_name(node))
    return f"{words} {in_words(arguments[0])}" if words and len(arguments) == 1 else None


def _select(select: exp.Select) -> str:
    parts = select.args
    results = [("whether " if isinstance(part, exp.Predicate) else "") + in_words(part) for part in select.selects]
    words = [listed(results) + (", without repeats," if parts.get("distinct") else "")]
    if source := parts.get("from_"):
        words.append(f"in {in_words(source.this)}")
    for join in parts.get("joins") or ():
        words.append(f"paired with {in_words(join.this)}")
        words += [f"so that {in_words(on)}," for on in [join.args.get("on")] if on]
    if where := parts.get("where"):
        words.append(f"where {in_words(where)}")
    clauses = [" ".join(words).rstrip(",")]
    if group := parts.get("group"):
        keys = (_result(select, key) for key in group.expressions)
        clauses.append(f"for each {listed([in_words(key).removeprefix('the ') for key in keys])}")
    if having := parts.get("having"):
        clauses.append(f"if {in_words(having)}")
    if order := parts.get("order"):
        clauses.append(f"in order of {listed([_order(select, key) for key in order.expressions], 'and then')}")
    if offset := parts.get("offset"):
        clauses.append(f"skipping {in_words(offset.expression)}")
    if limit := parts.get("limit"):
        clauses.append(f"taking {in_words(limit.expression)}")
    return "; ".join([*(f"with {cte.alias} as {in_words(cte.this)}" for cte in select.ctes), ", ".join(clauses)])


def _result(select: exp.Select, key: exp.Expr) -> exp.Expr:
    """GROUP BY and ORDER BY may give a result by its number."""
    return select.selects[int(key.name) - 1] if key.is_int and 0 < int(key.name) <= len(select.selects) else key


def _order(select: exp.Select, ordered: exp.Ordered) -> str:
    return f"{in_words(_result(select, ordered.this))} from the {'highest' if ordered.args.get('desc') else 'lowest'}"


def _count(counted: exp.Expr | None) -> str:
    if isinstance(counted, exp.Distinct):
        return f"the number of different values of {listed(list(map(in_words, counted.expressions)))}"
    if counted is None or isinstance(counted, exp.Star):
        return "the number of rows"
    return f"the number of rows that have {in_words(counted)}"


def _test(node: exp.Expr, *, is_negated: bool) -> str:
    verb = "is not" if is_negated else "is"
    match node:
        case exp.Is():
            return (
                f"{in_words(node.this)} {verb} {'empty' if isinstance(node.expression, exp.Null) else node.expression}"
            )
        case exp.In():
            choices = [*map(in_words, node.expressions)] or [f"among {in_words(node.args['query'])}"]
            return f"{in_words(node.this)} {verb} {listed(choices, 'or')}"
        case exp.Between():
            return f"{in_words(node.this)} {verb} from {in_words(node.args['low'])} to {in_words(node.args['high'])}"
        case exp.Like():
            return f"{in_words(node.this)} {verb} like {in_words(node.expression).replace('%', '…')}"
    return f"it is not so that {in_words(node)}"
