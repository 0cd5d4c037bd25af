"""query_tables: a query's result as a passage that an answer can rest on. With no query, which tables there are."""

from collections.abc import Sequence
from functools import partial

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.base.safe_text import counted, one_line, only_if
from strut.evidence.document_scope import Scope
from strut.evidence.operator_output import OperatorOutput, Tally, View
from strut.evidence.operator_rows import Row, as_text
from strut.evidence.table_scope import TableScope, files_of
from strut.evidence.whole_passages import BYTES_PER_TOKEN
from strut.index.text.terms import terms
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.operators.compute import Compute, ComputeInput, ComputeOutput
from strut.tables.table import Table, quoted

MOST_TABLES = 20
MOST_COLUMNS = 30


class QueryTablesInput(Data):
    query: str = Field("", description="One SELECT statement, in SQLite's dialect.")
    question: str = Field("", description="With no query: list the tables that share most words with this first.")
    tokens: int = Field(2000, ge=1, description="About how much text to return.")
    scope: Scope = Scope()


class QueryTablesOutput(OperatorOutput):
    rows: list[Row] = []
    remark: str
    """The list of tables, or why the query gave nothing."""
    query: str = ""
    """As it was run, if it gave a result."""

    def view(self) -> View:
        return View(rows=self.rows)


class QueryTables(Operator[QueryTablesInput, QueryTablesOutput]):
    name = "query_tables"
    description = Entry("query_tables.description", "Give a query's result as a passage, or list the tables.")
    task_argument, rows_output = "query", "rows"

    async def work(self, arguments: QueryTablesInput, context: CallContext) -> QueryTablesOutput:
        if not arguments.query.strip():
            return await context.blocking(partial(self._listing, arguments))
        asked = ComputeInput(query=arguments.query, scope=arguments.scope)
        try:
            result = await Compute(self.knowledge, None).work(asked, context)
        except InputError as error:
            return QueryTablesOutput(remark=str(error))
        if result.doubt:
            return QueryTablesOutput(remark=result.doubt, tally=result.tally)
        remark = " ".join([f"It gave {counted(len(result.rows), 'row')}.", *result.tally.notes])
        row = _as_passage(result, arguments.tokens * BYTES_PER_TOKEN)
        return QueryTablesOutput(rows=[row], remark=remark, query=result.query, tally=result.tally)

    def _listing(self, arguments: QueryTablesInput, report: Report) -> QueryTablesOutput:
        words, tables = set(terms(arguments.question)), TableScope(self.knowledge, arguments.scope).files
        lines = {table.name: _outline(table) for table in tables}
        shown = sorted(tables, key=lambda table: -len(words.intersection(terms(lines[table.name]))))[:MOST_TABLES]
        rest = only_if(len(tables) > len(shown), f"and {len(tables) - len(shown):,} more")
        remark = "; ".join([*(lines[table.name] for table in shown), *rest]) or "no file has any"
        return QueryTablesOutput(remark=remark, tally=Tally(table_files=files_of(shown)))


def _outline(table: Table) -> str:
    columns = ", ".join(quoted(column.name) for column in table.columns[:MOST_COLUMNS])
    about = ", ".join(filter(None, [counted(table.rows, "row"), table.document, one_line(table.title)]))
    return f"{quoted(table.name)}({columns}): {about}"


def _as_passage(result: ComputeOutput, characters: int) -> Row:
    lines = [f"The result of a query. {result.in_words}"]
    for at, row in enumerate(result.rows):
        line = _spelled_out(row, result.headings)
        if (characters := characters - len(line)) < 0:
            lines.append(f"And {counted(len(result.rows) - at, 'more row')}.")
            break
        lines.append(line)
    lines += only_if(not result.rows, "No row matches.")
    return Row(text="\n".join(lines), sources=tuple(source for row in result.sources for source in row.sources[:1]))


def _spelled_out(row: Row, headings: Sequence[str]) -> str:
    return "; ".join(f"{name}: {one_line(as_text(row.fields[name])) or 'none'}" for name in headings) + "."
