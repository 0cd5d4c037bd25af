"""compute: answer a question by one query, with the rows behind the result, and the query in words."""

from collections.abc import Sequence
from functools import partial

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.progress import Report
from strut.base.safe_text import counted, listed, only_if
from strut.evidence.document_scope import Scope
from strut.evidence.operator_output import VERDICTS, Conclusion, OperatorOutput, Tally, View
from strut.evidence.operator_rows import Row, Rows, Texts, computed
from strut.evidence.query_results import headings_of, records_of, short_answer_of
from strut.evidence.table_rows import rows_of
from strut.evidence.table_scope import TableScope, files_of
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.tables.query import run_query
from strut.tables.query_text import names_in
from strut.tables.table import AmbiguousColumn, Result
from strut.tables.unread_files import might_have_rows_for

MOST_CITED = 10
LONGEST_OPENING = 300
BY_MODEL = "A language model wrote this query, so check that it asks what you meant."


class ComputeInput(Data):
    query: str = Field(pattern=r"\S", description="One SELECT statement, in SQLite's dialect.")
    by_model: bool = False
    kept: Rows | None = Field(None, description="Of the rows that `narrow` gave, those that meet the query's `says`.")
    remarks: Texts = []
    scope: Scope = Scope()


class ComputeOutput(OperatorOutput):
    query: str
    """As it was run."""
    in_words: str
    headings: list[str] = []
    rows: list[Row] = []
    sources: list[Row] = []
    """The first rows of the tables that the result rests on."""
    short_answer: str | None = None
    out_of: int = 0
    """If it counts rows, how many the table has."""
    doubt: str = ""
    """Why the query gives no figure."""

    def view(self) -> View:
        conclusion = Conclusion(found="yes", short_answer=self.short_answer) if self.short_answer else Conclusion()
        columns = {heading: heading for heading in self.headings}
        if len(self.rows) == len(columns) == 1:
            columns = {"value": self.headings[0]}
        citations = tuple(row.sources[0].chash for row in self.sources if row.sources)
        opening = computed(self._opening()).but(citations=citations)
        return View(
            [opening],
            self.rows,
            columns or {"value": ""},
            counts=True,
            conclusion=conclusion,
            query=self.query,
            query_in_words=self.in_words,
        )

    def _opening(self) -> str:
        if self.doubt:
            return f"No figure: {self.doubt}"
        if not self.rows:
            return "No row matches."
        if self.out_of:
            count = self.rows[0].fields["value"]
            return f"{count:,} of {counted(self.out_of, 'row')} ({count / self.out_of:.1%})."
        if not self.short_answer:
            return "No row that matches has a value for this."
        if len(self.short_answer) > LONGEST_OPENING:
            return f"{counted(len(self.rows), 'row')} match."
        figure = self.rows[0].fields["value"] if len(self.rows) == len(self.headings) == 1 else None
        # A cell, which may be an id, stays as it is, and so does anything short enough to be a year.
        is_long = isinstance(figure, int | float) and abs(figure) >= 10_000 and not self.rows[0].sources
        return f"{figure:,}" if is_long else self.short_answer


class Compute(Operator[ComputeInput, ComputeOutput]):
    name = "compute"
    description = Entry("compute.description", "Answer by one query on the tables, and cite the rows behind it.")
    task_argument, rows_output = "query", "rows"

    async def work(self, arguments: ComputeInput, context: CallContext) -> ComputeOutput:
        return await context.blocking(partial(self._work, arguments))

    def _work(self, arguments: ComputeInput, report: Report) -> ComputeOutput:
        # The SQL parser takes a tenth of a second to load.
        from strut.tables.model_queries.in_words import in_words
        from strut.tables.model_queries.parsed_query import counts_rows, parse, truth_columns
        from strut.tables.model_queries.reading import with_verdicts
        from strut.tables.ties import with_ties

        scope, query = TableScope(self.knowledge, arguments.scope), arguments.query
        tables, tree = scope.for_query(query), parse(query)
        words = " ".join([f"It gives {in_words(tree)}.", *only_if(arguments.by_model, BY_MODEL)])
        tally = Tally(notes=arguments.remarks, inexact=only_if(arguments.kept is not None, VERDICTS))
        if arguments.kept is not None:
            query = with_verdicts(query, [row.fields["rowid"] for row in arguments.kept])
        try:
            widened = with_ties(query, tables)
            result = run_query(widened, tables, with_sources=True)
        except AmbiguousColumn as error:
            return ComputeOutput(
                query=query, in_words=words, doubt=str(error), tally=tally.but(table_files=files_of(tables))
            )
        sources = self._sources(result)
        headings = headings_of(result)
        rows = records_of(result, headings, truth_columns(tree), sources if result.is_row_for_row else [])
        notes = [*result.notes, *only_if(widened != query, "Rows that tie for the last place are all given.")]
        return ComputeOutput(
            query=widened,
            in_words=words,
            headings=headings,
            rows=rows,
            sources=sources[:MOST_CITED],
            out_of=result.tables[0].rows if counts_rows(tree) and result.tables and not arguments.scope.where else 0,
            short_answer=short_answer_of(rows, headings),
            tally=_coverage(scope, result, query) + tally + Tally(notes=notes),
        )

    def _sources(self, result: Result) -> list[Row]:
        most = None if result.is_row_for_row else MOST_CITED
        return [
            row
            for table in result.tables
            for row in rows_of(self.knowledge, table, result.sources.get(table.name, ())[:most])
        ]


def _coverage(scope: TableScope, result: Result, query: str) -> Tally:
    """A table's rows are counted in a note, since they need not be documents."""
    names, notes = names_in(query), []
    for table in result.tables:
        within = f", less those that do not meet {scope.scope.where}" if scope.scope.where else ""
        source = _files(table.members) or table.document or table.name
        notes.append(f"Went through the {counted(table.rows, 'row')} of {source}{within}.")
        used = (column for column in table.columns if column.name in names and column.filled < table.rows)
        notes += [f"{counted(table.rows - column.filled, 'row')} had no {column.label}." for column in used]
    is_cut = not result.is_row_for_row and any(len(rows) > MOST_CITED for rows in result.sources.values())
    notes += only_if(is_cut, "Only the first rows behind the result are cited.")
    tally = scope.chosen.tally(scope.knowledge, {}, matters=partial(might_have_rows_for, result.tables))
    return tally.but(notes=notes, table_files=files_of(result.tables))


def _files(names: Sequence[str]) -> str:
    return listed(names) if len(names) <= MOST_CITED else counted(len(names), "table")
