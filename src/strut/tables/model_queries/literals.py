"""Correct the values in a model's conditions to the cells that they plainly mean."""

import re
from collections.abc import Collection, Iterator, Sequence

from sqlglot import exp

from strut.index.sheets.cells import figure_in, moment_in, month_number
from strut.index.sheets.column_types import NUMBERS
from strut.index.text.terms import stem
from strut.tables.model_queries.named_values import cells_meant
from strut.tables.model_queries.parsed_query import ParsedQuery, Reference, as_sql
from strut.tables.phrasing.vocabulary import words_of
from strut.tables.query import run_query
from strut.tables.samples import ColumnSample, TableSample
from strut.tables.sql_text import literal, one_of
from strut.tables.table import quoted

MOST_CHOICES = 8
MOST_CANDIDATES = 2000
TRUE_AND_FALSE = {"true": 1, "yes": 1, "1": 1, "false": 0, "no": 0, "0": 0}

Unmatched = tuple[str, str]
"""A column's name, and a text that none of its cells has."""


def correct_literals(query: ParsedQuery, question_words: Sequence[str]) -> list[Unmatched]:
    asked = set(map(stem, question_words))
    unmatched: list[Unmatched] = []
    for test in list(
        query.tree.find_all(exp.EQ, exp.NEQ, exp.In, exp.Like, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
    ):
        values = _values(test)
        if not values or not all(isinstance(value, exp.Literal) for value in values):
            continue
        if not (reference := query.reference(test.this)):
            _part_of_a_date(test.this, values)
        elif isinstance(test, exp.Like) and "%" in values[0].name:
            unmatched += _pattern(test, reference, asked)
        elif not _as_typed(test, reference, values) and isinstance(test, exp.EQ | exp.NEQ | exp.In | exp.Like):
            unmatched += _as_cells(test, reference, [value.name for value in values], asked)
    return unmatched


def _values(test: exp.Expr) -> list[exp.Expr]:
    if isinstance(test, exp.Between):
        return [test.args["low"], test.args["high"]]
    return test.expressions if isinstance(test, exp.In) else [test.expression]


def _part_of_a_date(call: exp.Expr, values: list[exp.Expr]) -> None:
    """`month(x) = 'May'` and `year(x) = '2020'` compare a number with text."""
    for value in values if isinstance(call, exp.Year | exp.Month) else ():
        if number := int(value.name) if value.name.isdecimal() else month_number(value.name):
            value.replace(exp.Literal.number(number))


def _as_typed(test: exp.Expr, reference: Reference, values: list[exp.Expr]) -> bool:
    """Write the values as the column's type has them. Returns whether they all could be."""
    is_ordering = not isinstance(test, exp.EQ | exp.NEQ | exp.In | exp.Like)
    node, typed = _typed(reference, [value.name for value in values], is_ordering=is_ordering)
    if not typed or None in typed:
        return False
    test.set("this", node)
    for value, own in zip(values, typed, strict=True):
        value.replace(exp.convert(own))
    return True


def _typed(reference: Reference, texts: list[str], *, is_ordering: bool) -> tuple[exp.Expr, Sequence[object]]:
    """What to compare, and the values to compare it with."""
    node, column, cells = reference.node.copy(), reference.column.column, reference.column.counts
    figures = [figure.value if (figure := figure_in(text)) else None for text in texts]
    are_bare = all(re.fullmatch(r"[\d.]+", text) for text in texts)
    if column.type in NUMBERS and (is_ordering or are_bare or not column.unit_column):
        return node, figures
    if column.type == "boolean":
        return node, [TRUE_AND_FALSE.get(text.lower()) for text in texts]
    if column.type == "date" and all(re.fullmatch(r"\d{4}", text) for text in texts):
        return exp.Anonymous(this="year", expressions=[node]), figures
    if column.type == "date":
        days = [moment_in(text) for text in texts]
        length = min(len(day or "") for day in days)
        return exp.func("substr", node, 1, length) if length < max(map(len, cells), default=0) else node, days
    if column.type == "time" and (are_bare or is_ordering):
        return (reference.sibling(f"{column.name}_seconds"), figures) if are_bare else (node, texts)
    is_a_figure = is_ordering or (reference.column.has_figures and not cells.keys() >= set(texts))
    if column.type == "text" and are_bare and is_a_figure and not column.doubt:
        return reference.figure_in_text() if is_ordering else exp.Anonymous(this="number", expressions=[node]), figures
    return node, []


def _as_cells(test: exp.Expr, reference: Reference, texts: list[str], asked: set[str]) -> Iterator[Unmatched]:
    sample, column = reference.sample, reference.column
    if not any(_meant(sample, column, text) for text in texts):
        column = _only_other_column(reference, texts, asked) or column
    meant = {text: _meant(sample, column, text) for text in texts}
    yield from ((column.column.name, text) for text, cells in meant.items() if not cells)
    cells = list(dict.fromkeys(cell for text, cells in meant.items() for cell in cells or [text]))
    own = column.column
    name = as_sql(reference.sibling(own.name if own.type == "text" else own.written))
    if own.type == "list":
        items = as_sql(reference.sibling(f"{own.name}_list"))
        condition = f"EXISTS (SELECT 1 FROM json_each({items}) WHERE {one_of('value', cells)})"
    elif len(cells) > MOST_CHOICES and len(texts) == 1 and all(texts[0].lower() in cell.lower() for cell in cells):
        condition = f"{name} LIKE {literal(f'%{texts[0]}%')}"
    else:
        condition = one_of(name, cells)
    replacement: exp.Expr = exp.condition(condition, "sqlite")
    if isinstance(test, exp.NEQ) or test.args.get("negate"):
        is_plain = isinstance(replacement, exp.EQ)
        replacement = exp.NEQ(**replacement.args) if is_plain else exp.not_(replacement)
    test.replace(replacement)


def _only_other_column(reference: Reference, texts: list[str], asked: set[str]) -> ColumnSample | None:
    """The one column that has the values. A team that is only ever a `loser` must not be looked for there as a `winner`."""
    sample, column = reference.sample, reference.column
    others = [own for own in sample.columns if not own.is_prose and all(_meant(sample, own, text) for text in texts)]
    is_named = not asked.isdisjoint(map(stem, words_of(column.column.name)))
    return (
        others[0] if len(others) == 1 and not is_named and others[0].counts.keys().isdisjoint(column.counts) else None
    )


def _pattern(test: exp.Like, reference: Reference, asked: set[str]) -> Iterator[Unmatched]:
    """A pattern is tried on the cell as written, and one that fits no cell is loosened."""
    column, pattern = reference.column.column, test.expression.name
    core = pattern.strip("%")
    if column.type == "date" and re.fullmatch(r"[\d%-]+", pattern):
        return
    if column.type == "date" and (month := month_number(core)):
        test.replace(
            exp.condition(f"month({as_sql(reference.node)}) {'!=' if test.args.get('negate') else '='} {month}")
        )
        return
    if column.type not in {"text", "list"}:
        reference.node.replace(reference.sibling(column.written))
        return
    cells = _candidates(reference.sample, reference.column, core)
    fits = re.compile(".*".join(map(re.escape, pattern.split("%"))), re.IGNORECASE | re.DOTALL)
    if column.type == "text" and ("%" in core or any(map(fits.fullmatch, cells))):
        return
    if any(core.lower() in cell.lower() for cell in cells):
        test.expression.replace(exp.Literal.string(f"%{core}%"))
    else:
        yield from _as_cells(test, reference, [core], asked)


def _meant(sample: TableSample, column: ColumnSample, text: str) -> list[str]:
    return cells_meant(text, _candidates(sample, column, text))


def _candidates(sample: TableSample, column: ColumnSample, text: str) -> Collection[str]:
    """The column's cells as written, or of a large table, those that have the text's longest word."""
    own, table = column.column, sample.table
    if sample.is_whole and own.type != "date":
        return column.counts
    source = quoted(table.name) + (f", json_each({quoted(f'{own.name}_list')})" if own.type == "list" else "")
    cells = f"SELECT DISTINCT {'json_each.value' if own.type == 'list' else quoted(own.written)} AS cell FROM {source}"
    query = f"SELECT cell FROM ({cells}) WHERE instr(fold(cell), ?) ORDER BY length(cell)"
    word = max(words_of(text), key=len, default=text)
    return {
        *column.counts,
        *(str(cell) for (cell,) in run_query(query, [table], [word], most_rows=MOST_CANDIDATES).rows),
    }
