"""Sort the conditions of a share into those of the part and those of the whole, which a small model mixes up."""

from collections.abc import Sequence

from sqlglot import exp

from strut.index.text.terms import stem
from strut.tables.model_queries.expectations import Expectations
from strut.tables.model_queries.neighbours import PERIODS
from strut.tables.model_queries.parsed_query import ParsedQuery, sources_of
from strut.tables.phrasing.vocabulary import words_of

_SHARES = ("share", "percent", "fraction", "proportion")
_AMONG = {"among", "amongst", "out"}
_VERBS = set(
    """is are was were has have had do does did come comes came go goes went get gets got belong belongs fall falls fell
    that which who""".split()
)
_OF_ALL_TIME = {"all", "overall", "ever", "lifetime", "career"}


def correct_share(query: ParsedQuery, select: exp.Select, expected: Expectations) -> None:
    divisions = [own for part in select.selects for own in part.find_all(exp.Div) if own.parent_select is select]
    if len(divisions) != 1:
        return
    (division,), where = divisions, select.args.get("where")
    conditions, divisor = _conjuncts(where.this) if where else [], division.expression.unnest()
    total = division.this.find(exp.Sum)
    is_of_the_table = isinstance(divisor, exp.Select) and sources_of(divisor) == sources_of(select)
    if isinstance(divisor, exp.Count) and total and isinstance(total.this, exp.Predicate | exp.Connector):
        counted = _conjuncts(total.this)
        # `SUM(x = 1) / COUNT(*) ... WHERE x = 1` would always be all of it.
        conditions = [own for own in conditions if own not in counted]
        whole = _said_of_the_whole([*counted, *conditions], expected, needs_a_part=True)
        part = _without(counted, whole) or _without(conditions, whole)
        part = _without(part, _on_time(query, part, expected)) or part
        rest = _without([*counted, *conditions], part)
        total.set("this", exp.and_(*part))
        select.set("where", exp.Where(this=exp.and_(*rest)) if rest else None)
    elif is_of_the_table and not divisor.args.get("where"):
        needs_a_part = not select.args.get("group")
        part = _without(conditions, _said_of_the_whole(conditions, expected, needs_a_part=needs_a_part))
        part = _without(part, _on_time(query, part, expected)) or (part if needs_a_part else [])
        if whole := _without(conditions, part):
            divisor.where(*(own.copy() for own in whole), copy=False)


def _conjuncts(condition: exp.Expr) -> list[exp.Expr]:
    return list(condition.flatten()) if isinstance(condition, exp.And) else [condition]


def _without(conditions: Sequence[exp.Expr], others: Sequence[exp.Expr]) -> list[exp.Expr]:
    return [own for own in conditions if own not in others]


def _said_of_the_whole(conditions: Sequence[exp.Expr], expected: Expectations, *, needs_a_part: bool) -> list[exp.Expr]:
    """None if that would be all, as in "the share of paid orders in Lyon"."""
    stems = set(map(stem, _words_for_the_whole(expected)))
    said = [own for own in conditions if (values := _stems_of_values(own)) and values <= stems]
    return [] if needs_a_part and not _without(conditions, said) else said


def _words_for_the_whole(expected: Expectations) -> Sequence[str]:
    """In "in 2020, what share of paid orders came from Lyon?", they are "in 2020" and "of paid orders"."""
    if not expected.wants_a_share:
        return ()
    words, values = expected.words, {at for value in expected.named for at in value.span}
    start = next(at for at, word in enumerate(words) if word.startswith(_SHARES)) + 1
    opening = next((words[:at] for at, word in enumerate(words[:start]) if word in {"what", "how"}), ())
    if among := next((at for at in range(start, len(words)) if words[at] in _AMONG), None):
        return opening + words[among:]
    verbs = (
        at
        for at in range(start + 2, len(words))
        if words[at] in _VERBS or (words[at].endswith("ed") and words[at - 1] != "the" and at not in values)
    )
    phrase = words[start : next(verbs, None)]
    # After "of the paid orders,", "the share of Lyon" names the part.
    return opening + phrase if phrase[:1] == ("of",) and _AMONG.union(["of"]).isdisjoint(opening) else opening


def _stems_of_values(condition: exp.Expr) -> set[str]:
    return {stem(word) for value in condition.find_all(exp.Literal) for word in words_of(value.name)}


def _on_time(query: ParsedQuery, conditions: Sequence[exp.Expr], expected: Expectations) -> list[exp.Expr]:
    """A share "in 2020" is of that year's total, unless the question says otherwise."""
    if not expected.wants_a_share or not _OF_ALL_TIME.isdisjoint(_words_for_the_whole(expected)):
        return []
    return [own for own in conditions if _is_on_time(query, own)]


def _is_on_time(query: ParsedQuery, condition: exp.Expr) -> bool:
    references = list(filter(None, map(query.reference, condition.find_all(exp.Column))))
    columns = [reference.column.column for reference in references]
    return len(columns) == 1 and (columns[0].type == "date" or columns[0].name in PERIODS)
