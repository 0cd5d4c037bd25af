"""sql: one read-only query on the tables in scope. Its output has the rows of the files that the result rests on."""

from functools import partial
from typing import Any

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.progress import Report
from strut.base.safe_text import counted
from strut.evidence.document_scope import Scope, selection
from strut.evidence.operator_output import OperatorOutput, Tally, View
from strut.evidence.operator_rows import Row, Texts, as_text, computed
from strut.evidence.table_rows import rows_of
from strut.evidence.table_scope import files_of
from strut.index.sheets.sheet import distinct_names
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.tables.bounds import MOST_ROWS
from strut.tables.listing import tables_for
from strut.tables.query import run_query
from strut.tables.unread_files import might_have_rows_for

MOST_CITED = 20


class SqlInput(Data):
    query: str = Field(pattern=r"\S", description="One SELECT statement, in SQLite's dialect.")
    corpus: Texts = []
    limit: int = Field(MOST_ROWS, ge=1)
    scope: Scope = Scope()


class SqlOutput(OperatorOutput):
    query: str
    columns: list[str]
    rows: list[list[Any]]
    items: list[Row]
    """The same rows as records, for a later step."""
    sources: list[Row]
    """The first rows of the tables that the result rests on."""

    def view(self) -> View:
        citations = tuple(source.chash for row in self.sources[:MOST_CITED] for source in row.sources[:1])
        text = f"The query gives {counted(len(self.rows), 'row')}."
        if len(self.rows) == 1:
            text = "; ".join(f"{name}: {as_text(value) or 'none'}" for name, value in self.items[0].fields.items())
        shown = {name: name for name in distinct_names(self.columns)}
        statement = computed(text).but(citations=citations)
        if len(self.rows) == 1 and self.sources:
            return View([statement], self.sources, counts=True)
        return View([statement], self.items, shown, counts=True)


class Sql(Operator[SqlInput, SqlOutput]):
    name = "sql"
    description = Entry("sql.description", "Run one SELECT statement on the tables in files, `documents` and `links`.")
    task_argument, rows_output = "query", "items"

    async def work(self, arguments: SqlInput, context: CallContext) -> SqlOutput:
        return await context.blocking(lambda report: self._query(arguments, report))

    def _query(self, arguments: SqlInput, report: Report) -> SqlOutput:
        knowledge, scope = self.knowledge, arguments.scope
        chosen, among = selection(knowledge, scope, arguments.corpus, []), None
        if chosen.where or scope.among is not None:
            with knowledge.document_store() as store:
                among = chosen.documents(store, scope)
        tables = tables_for(arguments.query, knowledge, chosen.corpora, among)
        result = run_query(arguments.query, tables, most_rows=arguments.limit, with_sources=True)
        sources = [
            row for table in result.tables for row in rows_of(knowledge, table, result.sources.get(table.name, ()))
        ]
        names = distinct_names(result.columns)
        items = [Row(fields=dict(zip(names, row, strict=True))) for row in result.rows]
        if result.is_row_for_row:
            items[: len(sources)] = [
                source.but(fields=item.fields) for item, source in zip(items, sources, strict=False)
            ]
        tally = chosen.tally(knowledge, matters=partial(might_have_rows_for, result.tables))
        return SqlOutput(
            query=arguments.query,
            columns=result.columns,
            rows=result.rows,
            items=items,
            sources=sources,
            tally=tally + Tally(notes=result.notes, table_files=files_of(result.tables)),
        )
