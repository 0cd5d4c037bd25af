"""The rules for counts, totals, breakdowns and lists, applied to one table, and the query that they come to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from strut.index.catalog.where import parse
from strut.index.sheets.column_types import NUMBERS
from strut.index.text.terms import STOP_WORDS, stem
from strut.questions.count_and_list_rules import ExactReading, parse_exactly
from strut.questions.interpretation import QuestionContext
from strut.questions.result_shapes import Shape
from strut.tables.columns import Columns, source_of
from strut.tables.compiling import terms
from strut.tables.compiling.clauses import Clauses
from strut.tables.compiling.conditions import selecting
from strut.tables.compiling.measures import SQL_FUNCTIONS
from strut.tables.phrasing import Vocabulary
from strut.tables.phrasing.vocabulary import FILLER
from strut.tables.reducers import Reducer
from strut.tables.samples import TableSample
from strut.tables.table import Table, quoted

ROW_NOUNS = {stem(noun) for noun in ("row", "record", "entry", "entries", "item", "ones")}

_IDLE = STOP_WORDS | set(
    """across all altogether count exactly find give hello hey hi list listed many much number overall please show tell
    thanks whats""".split()
)
"""Of documents, many more words say little. Of a table's rows, those mostly ask for what the rules lack."""
_NEVER_IDLE = r"table|chart|first|last"


@dataclass(frozen=True)
class TableReading:
    table: Table
    reading: ExactReading
    shape: Shape | None
    """`None` if the question asks for nothing that the rules can give."""
    not_understood: list[str]

    @property
    def is_exact(self) -> bool:
        return self.shape is not None and not self.not_understood and not self.needs_documents

    @property
    def needs_documents(self) -> bool:
        """Whether it selects by what only a row's document has: its text, its links or its id."""
        chosen = self.reading.selection
        return bool(chosen.mentions or chosen.criterion or chosen.link or chosen.named)

    @property
    def nouns(self) -> set[str]:
        """Stems of the question's words for the rows."""
        asked = self.reading.asked
        return {stem(mark.text) for mark in asked.marks_in(asked.text, "DOCS")}

    @property
    def uses_columns(self) -> bool:
        return bool(self.reading.selection or self.reading.asked.find("KEY"))


def read_table(question: str, sample: TableSample, setting: QuestionContext, *, is_alone: bool) -> TableReading:
    """If the table `is_alone` in its corpus, the corpus's name is a word for its rows too."""
    table = sample.table
    names = [column.column.name for column in sample.columns]
    rows = zip(*(column.cells for column in sample.columns), strict=True)
    records = [{name: cell for name, cell in zip(names, cells, strict=True) if cell} for cells in rows]
    columns = Columns(records, {column.name: column.type for column in table.columns})
    vocabulary = Vocabulary(columns, [table.name, *(setting.corpora if is_alone else ())])
    reading = parse_exactly(question, replace(setting, vocabulary=vocabulary))
    words = [
        *filter(None, [reading.selection.criterion]),
        *reading.unapplied,
        *(match[0] for match in reading.asked.each(_NEVER_IDLE)),
    ]
    words += [word for word in reading.rest.text.split() if word in FILLER - _IDLE]
    shape = reading.shape if reading.fits else None
    # A few loose words, such as a column's name and "the", ask for no list of rows.
    if shape and shape.plan == "list" and not (shape.is_explicit or (shape.show and reading.selection)):
        shape = None
    return TableReading(table, reading, shape, [*words, *(_open_to_doubt(reading, shape, columns) if shape else ())])


def _open_to_doubt(reading: ExactReading, shape: Shape, columns: Columns) -> Iterator[str]:
    """The words that a table's reader may well mean in another way than the rules take them."""
    asked, reducer = reading.asked, shape.reducer or Reducer("count")
    if not asked.find(r"years?|yearly|annual(?:ly)?|months?|monthly|over time"):
        yield from (source_of(key) for key in shape.keys if source_of(key) != key)
    yield from _doubtful_conditions(reading, columns)
    head = asked.find(r"(?:which|what) (?P<key>KEY)")
    if reducer.function == "best" and shape.show and head and asked.marks[head["key"]].key == reducer.key:
        yield reducer.key  # It is what is asked for, so it is not the measure.
    is_counted = asked.find(r"many|number|count|tally|frequency")
    if not shape.reducer and not is_counted and (total := asked.find(r"totals?|amount|quantity")):
        yield total[0]
    if reducer.function == "sum" and columns[reducer.key].type == "time" and not asked.find("total|sum"):
        yield reducer.key
    if reducer.function == "distinct" and not asked.find("different|distinct|unique"):
        # "How many albums" may count the rows, with or without a value, or the different values.
        column = columns[reducer.key]
        is_unique = len(column.tallies) == len(column.cells)
        is_a_category = all(column.cells) and column.kind == "text" and 2 * len(column.tallies) <= len(column.cells) + 1
        is_plain = is_a_category and asked.find("DOCS") if reading.selection else is_unique or is_a_category
        if not is_plain or source_of(reducer.key) != reducer.key:
            yield source_of(reducer.key)


def _doubtful_conditions(reading: ExactReading, columns: Columns) -> Iterator[str]:
    """A value that longer cells have too, and a value or a date that fits several columns, of which none is named."""
    asked = reading.asked
    named = {mark.key for mark in asked.marks_in(asked.text, "KEY")}
    for mark in asked.marks_in(asked.text, "VALUE"):
        within = re.compile(rf"(?<!\w){re.escape(mark.value)}(?!\w)", re.IGNORECASE)
        is_part = any(len(cell) > len(mark.value) + 1 and within.search(cell) for cell in columns[mark.key].tallies)
        keys = {key for key, _ in mark.rivals}
        if is_part or (len(keys) > 1 and len(keys & named) != 1):
            yield mark.text
    # "The last year" may be the last one that the table has.
    periods = (asked.marks[match["date"]].text for match in asked.each(r"the (?P<date>DATE)"))
    yield from (text for text in periods if not any(map(str.isdigit, text)))
    dated = {key for key in columns.filled if columns[key].kind == "date" or key == "year"}
    if len(dated) > 1 and not dated & named:
        yield from (mark.text for mark in asked.marks_in(asked.text, "DATE"))


def query_of(table_reading: TableReading, among: str = "") -> str:
    """`among` is a condition that the rows of a follow-up must meet."""
    table, reading, shape = table_reading.table, table_reading.reading, table_reading.shape
    assert shape
    chosen = reading.selection
    base, conditions = chosen.base_and_conditions()
    where = selecting(table, conditions, list(map(parse, chosen.either)))
    rows = Clauses(where=[*([f"({among})"] if among else []), *selecting(table, base)])
    if shape.is_share:
        percent = f"round(100.0 * total({' AND '.join(where) or 'TRUE'}) / count(*), 1) || '%' AS share"
        return (rows + Clauses(select=[percent])).sql(table.name)
    return (rows + Clauses(where=where) + _result(table, reading, shape)).sql(table.name)


def _result(table: Table, reading: ExactReading, shape: Shape) -> Clauses:
    reducer = shape.reducer or Reducer("count")
    if shape.plan == "list":
        return Clauses(select=[_cell(table, key) for key in shape.show])
    if reducer.function == "best":
        figure = terms.figure(table, reducer.key)
        names = shape.show or ([] if reading.asks_for(reducer.key) else [_label(table)])
        select = [_cell(table, key) for key in dict.fromkeys([*names, reducer.key])]
        order = f"{figure} {'ASC' if reducer.lowest else 'DESC'}"
        return Clauses(select=select, where=[f"{figure} IS NOT NULL"], order=[order], limit=shape.top or 1)
    if reducer.function == "distinct":
        values, joins = terms.each_value(table, reducer.key)
        return Clauses(select=[f"count(DISTINCT {values}) AS count"], joins=joins)
    groups = terms.grouping(table, shape.keys)
    if shape.keys and not (shape.reducer or shape.keep or reading.counts):
        return groups.but(group=[], select=groups.group) if _are_figures(table, shape.keys) else groups
    total, name = _total(table, reducer)
    column = terms.column_of(table, reducer.key)
    if column and column.unit_column and not shape.keep and column.unit_column not in shape.keys:
        groups = groups.but(group=[*groups.group, quoted(column.unit_column)])
    groups = groups.but(select=[f"{total} AS {quoted(name)}"])
    if shape.keep:
        filled = [f"{terms.value(table, key)} IS NOT NULL" for key in shape.keys]
        order = f"{total} {'DESC' if shape.keep == 'most' else 'ASC NULLS LAST'}"
        return groups.but(where=filled, order=[order], limit=shape.top or 1)
    is_in_time = any(source_of(key) != key or key == "year" for key in shape.keys)
    return groups.but(order=[f"{total} DESC"]) if shape.keys and not is_in_time else groups


def _are_figures(table: Table, keys: list[str]) -> bool:
    """Each row's amount is wanted, even where two are equal, but each city only once."""
    return all((column := table.column(key)) and column.type in NUMBERS and key != "year" for key in keys)


def _total(table: Table, reducer: Reducer) -> tuple[str, str]:
    if reducer.function not in SQL_FUNCTIONS:
        return "count(*)", "count"
    call = f"{SQL_FUNCTIONS[reducer.function]}({terms.figure(table, reducer.key)})"
    return call, f"{reducer.function}_{terms.heading(reducer.key)}"


def _cell(table: Table, key: str) -> str:
    return terms.named(terms.as_written(table, key), terms.heading(key))


def _label(table: Table) -> str:
    """The column that says which row it is."""
    return next(
        (own.name for own in table.columns[:2] if own.type == "text" or own.name == "id"), table.columns[0].name
    )
