"""Hold a model's query to the month or the quarter that the question names."""

from sqlglot import exp

from strut.index.text.numbers_and_dates import MONTHS
from strut.tables.model_queries.expectations import Expectations
from strut.tables.phrasing.vocabulary import words_of


def correct_periods(tree: exp.Query, expected: Expectations) -> None:
    months = {str(number) for number, name in enumerate(MONTHS, 1) if {name, name[:3]} & set(expected.words)}
    for year in list(tree.find_all(exp.Year)):
        # With no year in the question, a model that copies `year(x) = 2023 AND month(x) = 1` writes `year(x) = 1`.
        if isinstance(test := year.parent, exp.EQ) and test.expression.name in months:
            year.replace(exp.Month(this=year.this))
    if len(expected.quarters) == 1 and not months:
        last = 3 * int(expected.quarters[0][1])
        for month in list(tree.find_all(exp.Month)):
            if isinstance(test := month.parent, exp.EQ | exp.Between) and not test.find(exp.Select):
                test.replace(month.between(last - 2, last))


def is_an_applied_month(name: str, tree: exp.Query, expected: Expectations) -> bool:
    """Whether the name is a month's, which the query has as a number or in a date, or which a table is named after."""
    if name.lower() not in MONTHS:
        return False
    number = MONTHS.index(name.lower()) + 1
    literals = {own.name for own in tree.find_all(exp.Literal)}
    is_in_a_title = any(name[:3].lower() in words_of(sample.table.title) for sample in expected.samples)
    is_a_number = tree.find(exp.Month) is not None and str(number) in literals
    return is_in_a_title or is_a_number or any(text[4:7] == f"-{number:02}" for text in literals)
