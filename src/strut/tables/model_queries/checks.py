"""Correct a model's query, run it, and say what is wrong with it, in words from which the model can repair it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from strut.index.text.terms import stem
from strut.tables.model_queries.corrections import correct
from strut.tables.model_queries.expectations import Expectations, Figure
from strut.tables.model_queries.literals import Unmatched, correct_literals
from strut.tables.model_queries.named_values import NamedValue
from strut.tables.model_queries.neighbours import repeated_period
from strut.tables.model_queries.parsed_query import ParsedQuery, as_sql
from strut.tables.model_queries.periods import is_an_applied_month
from strut.tables.model_queries.reading import match_instead_of_reading, reading_in, with_verdicts
from strut.tables.phrasing.vocabulary import words_of
from strut.tables.query import run_query
from strut.tables.sql_text import literal
from strut.tables.syntax import function_name, is_aggregate, is_grouped
from strut.tables.table import AmbiguousColumn, QueryError

NO_ROWS = "It finds no rows."
YEARS = range(1000, 2200)

_NEXT_ROW = re.compile(r"\w+\.rowid(?: [-+] 1)? = \w+\.rowid(?: [-+] 1)?")
_QUANTILES = {"median", "percentile", "percentile_cont", "quantile"}
_WAYS_TO = {
    "median": _QUANTILES,
    "percentile": _QUANTILES,
    "stddev": {"stddev", "stddev_samp", "stddev_pop", "sqrt"},
    "corr": {"corr", "sqrt"},
}


@dataclass(frozen=True)
class CheckedQuery:
    sql: str
    problem: str = ""
    is_empty: bool = False
    """Its only problem is that it finds nothing."""
    unmatched: Sequence[Unmatched] = ()
    unapplied: Sequence[str] = ()
    """Figures and names in the question that neither the query nor the tables have."""
    is_total: bool = False
    may_be_the_answer: bool = False
    """It finds nothing, for a question whose answer may well be "none"."""

    @property
    def remarks(self) -> list[str]:
        return [f"No row has {name} = {literal(text)}." for name, text in self.unmatched]


def checked(reply: str, expected: Expectations) -> CheckedQuery:
    tables = [sample.table for sample in expected.samples]
    try:
        query = ParsedQuery(reply, expected.samples)
        if not any(table.name for table in query.tree.find_all(exp.Table)):
            return CheckedQuery(reply, "It reads no table.")
        said = _words_in(query)
        unmatched = correct_literals(query, expected.words)
        match_instead_of_reading(query)
        correct(query, expected)
        said |= _words_in(query)
        takes_reading = reading_in(query.sql) is not None
        rows = run_query(with_verdicts(query.sql, ()), tables, most_rows=10).rows
    except AmbiguousColumn:
        return CheckedQuery(query.sql)
    except QueryError as error:
        return CheckedQuery(reply, str(error))
    if ignored := next(_ignored(query, expected, said), None):
        return CheckedQuery(query.sql, f"It ignores {ignored}.")
    if flaw := next(_flaws(query, expected), None):
        return CheckedQuery(query.sql, flaw)
    titles = {word for sample in expected.samples for word in words_of(sample.table.title)}
    figures = (figure for figure in expected.figures if figure.text not in titles)
    unapplied = [figure.text for figure in figures if not _is_used(figure, query, said)]
    names = (name for name in expected.proper_names if not is_an_applied_month(name, query.tree, expected))
    unapplied += [name for name in names if said.isdisjoint(map(stem, words_of(name)))]
    is_total = isinstance(query.tree, exp.Select) and is_grouped(query.tree)
    values = [value for row in rows for value in row if value is not None]
    usable = CheckedQuery(query.sql, unmatched=unmatched, unapplied=unapplied, is_total=is_total)
    if not takes_reading and (not values or (values == [0] and is_total and unmatched)):
        is_asked = all(set(words_of(text)) <= set(expected.words) for _, text in unmatched)
        may_be_none = is_asked and (expected.wants_several or (is_total and bool(unmatched)))
        return replace(
            usable, problem=" ".join(usable.remarks) or NO_ROWS, is_empty=True, may_be_the_answer=may_be_none
        )
    if expected.wants_a_share and len(rows) > 1 == len(rows[0]) and not is_total:
        return CheckedQuery(query.sql, "It gives a share for each row. Use SUM.")
    if expected.wants_a_figure and values and not any(map(str.isdigit, str(values))):
        return CheckedQuery(query.sql, "It gives no number.")
    if expected.wants_a_difference and not query.tree.find(exp.Sub):
        return CheckedQuery(query.sql, "It subtracts nothing.")
    return usable


def dropped_conditions(first: CheckedQuery, repaired: CheckedQuery, expected: Expectations) -> list[str]:
    """The question's own words that the first query looked for in vain, and that the repair has left out."""
    asked, kept = set(expected.words), set(words_of(repaired.sql))
    return [text for _, text in first.unmatched if (words := set(words_of(text))) <= asked and not words & kept]


def _words_in(query: ParsedQuery) -> set[str]:
    texts = (node.name for node in query.tree.find_all(exp.Literal, exp.Identifier))
    return {stem(word) for text in texts for word in words_of(text)}


def _ignored(query: ParsedQuery, expected: Expectations, said: set[str]) -> Iterator[str]:
    """The values and figures of the question that surely are conditions, and that the query leaves out."""
    results = {part.unalias().name for part in query.tree.selects}
    for value in expected.named:
        readings = [own for own in expected.named if own.span == value.span]
        # In "does it take diesel or gas?", the values are what the result may be.
        is_option = "or" in expected.words and any(own.column.name in results for own in readings)
        is_applied = any(stem(word) in said for own in readings for word in words_of(own.text))
        if _is_a_condition(value) and not (is_applied or is_option):
            yield str(value)
    for figure in expected.figures:
        if not _is_used(figure, query, said) and (figure.is_bound or _tells_rows_apart(figure, expected)):
            yield figure.text
    if not {"month", "strftime"} & {function_name(node) for node in query.tree.walk()}:
        yield from (quarter.upper() for quarter in expected.quarters if not re.search(r"'\d{4}-\d\d", query.sql))


def _flaws(query: ParsedQuery, expected: Expectations) -> Iterator[str]:
    """What makes its result a wrong one, whatever the rows."""
    tree = query.tree
    if expected.wants_a_share:
        yield from _flaws_of_a_share(tree, expected)
    used = {function_name(node) for node in tree.walk()}
    if tree.find(exp.Window) or any(offset.find(exp.Count) for offset in tree.find_all(exp.Offset)):
        used.add("percentile")
    yield from (f"It takes no {name}. Use {name}()." for name in expected.statistics if used.isdisjoint(_WAYS_TO[name]))
    having, is_outer = tree.args.get("having"), any(join.side for join in tree.args.get("joins") or ())
    if having and not is_outer and as_sql(having.this) in {"COUNT(*) = 0", "COUNT(*) < 1"}:
        yield "No group is empty. Use NOT IN."
    joins = (join.args.get("on") for join in tree.find_all(exp.Join))
    if any(on and _NEXT_ROW.fullmatch(as_sql(on)) for on in joins) and (period := repeated_period(expected)):
        yield f"Several rows have the same {period}, so the next row is not the next {period}."
    yield from (f"It takes {name} from any one row of a group." for name in _loose_figures(query))


def _flaws_of_a_share(tree: exp.Query, expected: Expectations) -> Iterator[str]:
    given = {figure.value for figure in expected.figures}
    divisors = (own.expression for own in tree.find_all(exp.Div) if not own.find_ancestor(exp.Predicate))
    if not tree.find(exp.Div, exp.Avg):
        yield "It divides by no total."
    if any(own.is_number and float(own.to_py()) not in {1, 100, *given} for own in divisors):
        yield "It divides by a figure that is not the total."
    for part in tree.selects:
        factors = (own for own in part.find_all(exp.Literal) if isinstance(own.parent, exp.Mul))
        if sum(own.name in {"100", "100.0"} for own in factors) > 1:
            yield "It multiplies by 100 twice."


def _loose_figures(query: ParsedQuery) -> Iterator[str]:
    """Columns of figures that stand beside a sum or a count, with no aggregate of their own."""
    select = query.tree
    if not isinstance(select, exp.Select) or not (group := select.args.get("group")) or select.args.get("joins"):
        return
    keys = {node.name for node in group.find_all(exp.Column)}
    for part in select.selects:
        nodes = list(part.walk(prune=lambda node: is_aggregate(node) or isinstance(node, exp.Select)))
        if any(isinstance(node, exp.Sum | exp.Count | exp.Avg) for node in nodes):
            yield from (node.name for node in nodes if query.reference(node) and node.name not in keys)


def _is_a_condition(value: NamedValue) -> bool:
    (column,) = (own for own in value.sample.columns if own.column is value.column)
    return value.is_whole and len(column.counts) > 1


def _is_used(figure: Figure, query: ParsedQuery, said: set[str]) -> bool:
    numbers = [float(node.name) for node in query.tree.find_all(exp.Literal) if node.is_number]
    is_near = any(abs(number - figure.value) <= 1 or number * 100 == figure.value for number in numbers)
    return is_near or figure.text in said or any(word.startswith(figure.text) for word in said)


def _tells_rows_apart(figure: Figure, expected: Expectations) -> bool:
    """Whether it is a year that some rows of a column have, and others don't."""
    columns = (column.counts for sample in expected.samples for column in sample.columns if not column.is_prose)
    is_year = figure.text.isdigit() and int(figure.text) in YEARS
    return is_year and any(
        0 < sum(cell[:5].rstrip("-–") == figure.text for cell in cells) < len(cells) for cells in columns
    )
