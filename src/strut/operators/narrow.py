"""narrow: the rows that a query's exact conditions leave, for `filter` to judge by the condition that takes reading."""

from functools import partial

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.evidence.document_scope import Scope
from strut.evidence.operator_output import OperatorOutput
from strut.evidence.operator_rows import Row
from strut.evidence.table_rows import rows_of
from strut.evidence.table_scope import TableScope
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.tables.bounds import MOST_ROWS
from strut.tables.query import run_query


class NarrowInput(Data):
    query: str = Field(description="A SELECT with a condition such as says('complains about the delivery').")
    scope: Scope = Scope()


class NarrowOutput(OperatorOutput):
    rows: list[Row]
    """Each has its `rowid`."""
    criterion: str


class Narrow(Operator[NarrowInput, NarrowOutput]):
    name = "narrow"
    description = Entry("narrow.description", "Give the rows that a query's exact conditions leave to be read.")
    task_argument, rows_output = "query", "rows"

    async def work(self, arguments: NarrowInput, context: CallContext) -> NarrowOutput:
        return await context.blocking(partial(self._work, arguments))

    def _work(self, arguments: NarrowInput, report: Report) -> NarrowOutput:
        # The SQL parser takes a tenth of a second to load.
        from strut.tables.model_queries.reading import reading_in

        if not (reading := reading_in(arguments.query)):
            raise InputError("The query has no condition says('...').")
        result = run_query(reading.narrowing, TableScope(self.knowledge, arguments.scope).for_query(arguments.query))
        if result.is_cut:
            raise InputError(f"Over {MOST_ROWS:,} rows would have to be read. Add a condition on a column.")
        table = next(table for table in result.tables if table.name.lower() == reading.table.lower())
        rowids = [int(rowid or 0) for (rowid,) in result.rows]
        rows = zip(rows_of(self.knowledge, table, rowids), rowids, strict=True)
        return NarrowOutput(rows=[row.but(fields={"rowid": rowid}) for row, rowid in rows], criterion=reading.criterion)
