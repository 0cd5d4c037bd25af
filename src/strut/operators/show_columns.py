"""show_columns: in place of a figure that can't be had, the columns that a question may use."""

from functools import partial

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.progress import Report
from strut.evidence.document_scope import Scope
from strut.evidence.operator_output import Conclusion, OperatorOutput, View
from strut.evidence.operator_rows import Row, Texts, computed
from strut.evidence.table_scope import TableScope, files_of
from strut.index.sheets.cells import items_in
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.tables.table import Column, quoted

MOST_COLUMNS = 30
"""Of each table, the best filled."""


class ShowColumnsInput(Data):
    tables: Texts
    reason: str = Field(description="Why there is no figure.")
    scope: Scope = Scope()


class ShowColumnsOutput(OperatorOutput):
    rows: list[Row]
    reason: str

    def view(self) -> View:
        columns = {name: name for name in ("table", "column", "type", "examples")}
        return View([computed(self.reason)], self.rows, columns, conclusion=Conclusion())


class ShowColumns(Operator[ShowColumnsInput, ShowColumnsOutput]):
    name = "show_columns"
    description = Entry("show_columns.description", "List the columns of some tables, with examples.")
    task_argument, rows_output = "tables", "rows"

    async def work(self, arguments: ShowColumnsInput, context: CallContext) -> ShowColumnsOutput:
        return await context.blocking(partial(self._work, arguments))

    def _work(self, arguments: ShowColumnsInput, report: Report) -> ShowColumnsOutput:
        scope, rows = TableScope(self.knowledge, arguments.scope), []
        tables = scope.for_query(" ".join(map(quoted, arguments.tables)))
        tables = [table for table in tables if table.name in arguments.tables]
        for table in tables:
            fullest = sorted(table.columns, key=lambda column: -column.filled)[:MOST_COLUMNS]
            rows += [
                Row(
                    fields={
                        "table": table.name,
                        "column": own.name,
                        "type": own.type,
                        "examples": _examples(own),
                    }
                )
                for own in table.columns
                if own in fullest
            ]
        tally = scope.chosen.tally(self.knowledge, {}).but(notes=[], table_files=files_of(tables))
        return ShowColumnsOutput(rows=rows, reason=arguments.reason, tally=tally)


def _examples(column: Column) -> str:
    cells = [item for cell in column.examples for item in (items_in(cell) if column.type == "list" else [cell])]
    return "; ".join(dict.fromkeys(map(str, cells[: len(column.examples)])))
