"""The forms that a small model's query must have for a share, or to compare a row with the one before it.

Left to itself it gets their brackets and joins wrong. It still chooses the columns and the conditions. They are in GBNF,
and use the rules of `grammar`.
"""

import json
import re

from strut.index.sheets.column_types import NUMBERS
from strut.tables.model_queries.expectations import Expectations
from strut.tables.model_queries.neighbours import PERIODS, pairing_of
from strut.tables.phrasing.vocabulary import words_of
from strut.tables.samples import TableSample
from strut.tables.table import quoted

_COUNTS_TIMES = re.compile(rf"\b(?:how many|number of) (?:time|{'|'.join(PERIODS)})s\b")


def share(expected: Expectations) -> str | None:
    """Up to the table's name. A question that names two columns of figures may want their ratio, and gets no form."""
    measures = [(name, quoted(sample.table.name)) for sample in expected.samples for name in _measures(sample)]
    named = {name for name, _ in measures if set(words_of(name)) <= set(expected.words)}
    if not expected.wants_a_share or len(named) > 1:
        return None
    of_all = [as_terminal(f"SUM({name}) / (SELECT SUM({name}) FROM {table}) ") for name, table in measures]
    tables = (quoted(sample.table.name) for sample in expected.samples)
    of_all += [as_terminal(f"COUNT(*) / (SELECT COUNT(*) FROM {table}) ") for table in tables]
    forms = " | ".join([f'"SUM(" {_part(expected)} ") / COUNT(*) "', *of_all])
    ends_in_a_group = not {"by", "per"}.isdisjoint(expected.words[-3:-1]) and not expected.named
    group = 'term ", " ' if expected.is_about_groups or ends_in_a_group else ""
    return f'{group}"100.0 * " ({forms}) source'


def _part(expected: Expectations) -> str:
    """The condition that picks the rows. Where the question names values and no figure, it is on those."""
    has_prose = any(column.is_prose for sample in expected.samples for column in sample.columns)
    if not expected.named or expected.figures or has_prose:
        return "test"
    named = f"({' | '.join(as_terminal(str(value)) for value in expected.named)})"
    return f'"NOT "? {named} ((" AND " | " OR ") {named})*'


def beside_the_row_before(expected: Expectations) -> str | None:
    """The whole query, in which `a` is the row before `b`."""
    if not expected.compares_neighbours or len(expected.samples) > 1:
        return None
    (sample,) = expected.samples
    if not (measures := _measures(sample)) or not (pairing := pairing_of(sample, expected)):
        return None
    change = "100.0 * (b.{0} - a.{0}) / a.{0}" if _asks_in_percent(expected) else "b.{0} - a.{0}"
    changes = " | ".join(as_terminal(change.format(name)) for name in measures)
    trends = " | ".join(as_terminal(f"b.{name} {sign} a.{name}") for name in measures for sign in ("<", ">", "="))
    others = [quoted(own.column.name) for own in sample.columns if quoted(own.column.name) not in measures]
    label = " | ".join(as_terminal(f"b.{name}") for name in others or measures)
    result = f'(({label}) ", ")? ({changes})'
    has_conditions = bool(expected.figures or expected.named)
    counts = expected.wants_a_figure and (not has_conditions or _COUNTS_TIMES.search(" ".join(expected.words)))
    if expected.wants_a_name or counts:
        result = f"({label})" if expected.wants_a_name else '"COUNT(*)"'
    table = quoted(sample.table.name)
    trend, own = f"({trends} | ({changes}) relation value)", '"b." column relation value'
    more = f'(" AND " {own})*' if has_conditions else ""
    ending = f'" WHERE " {trend} {more}'
    if not (expected.wants_a_name or counts):
        ending = f'({ending} | " WHERE " {own} {more})?' if has_conditions else f"({ending})?"
    if expected.wants_an_extreme:
        ending = f'(" WHERE " {own} {more})? ' if has_conditions else ""
        ending += f'" ORDER BY " ({changes}) (" DESC" | " ASC") " LIMIT 1"'
    return f"{result} {as_terminal(f' FROM {table} AS a JOIN {table} AS b ON {pairing}')} {ending}"


def _asks_in_percent(expected: Expectations) -> bool:
    return "%" in expected.question or any(word.startswith("percent") for word in expected.words)


def _measures(sample: TableSample) -> list[str]:
    columns = (own.column for own in sample.columns)
    return [quoted(column.name) for column in columns if column.type in NUMBERS and column.name != "year"]


def as_terminal(word: str) -> str:
    return json.dumps(word, ensure_ascii=False)
