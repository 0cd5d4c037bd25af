"""Correct a model's query, run it, and say what is wrong with it, in words from which the model can repair it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from strut.index.text.terms import stem
from strut.tables.model_queries.corrections import correct
from strut.tables.model_queries.expectations import Expectations, Figure
from strut.tables.model_queries.literals import Unmatched, correct_literals
from strut.tables.model_queries.named_values import NamedValue
from strut.tables.model_queries.parsed_query import ParsedQuery
from strut.tables.model_queries.reading import match_instead_of_reading, reading_in, with_verdicts
from strut.tables.phrasing.vocabulary import words_of
from strut.tables.query import run_query
from strut.tables.sql_text import literal
from strut.tables.syntax import is_grouped
from strut.tables.table import AmbiguousColumn, QueryError

NO_ROWS = "It finds no rows."
YEARS = range(1000, 2200)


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
    unapplied = [figure.text for figure in expected.figures if not _is_used(figure, query, said)]
    unapplied += [name for name in expected.proper_names if said.isdisjoint(map(stem, words_of(name)))]
    is_total = isinstance(query.tree, exp.Select) and is_grouped(query.tree)
    values = [value for row in rows for value in row if value is not None]
    usable = CheckedQuery(query.sql, unmatched=unmatched, unapplied=unapplied, is_total=is_total)
    if not takes_reading and (not values or (values == [0] and is_total and unmatched)):
        is_asked = all(set(words_of(text)) <= set(expected.words) for _, text in unmatched)
        may_be_none = is_asked and (expected.wants_several or (is_total and bool(unmatched)))
        return replace(
            usable, problem=" ".join(usable.remarks) or NO_ROWS, is_empty=True, may_be_the_answer=may_be_none
        )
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
