"""store_aspects: keep extracted records as aspects of their documents, so that later questions need no model."""

from dataclasses import replace

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.safe_text import counted
from strut.evidence.operator_output import OperatorOutput, View
from strut.evidence.operator_rows import Row, Rows, computed
from strut.evidence.row_loader import as_aspects
from strut.journal import CallContext
from strut.operators.base import READ_ONLY, Operator, main_input
from strut.tool_gateway import Capability, Risk
from strut.tool_gateway.tool import Masks


class StoreAspectsInput(Data):
    items: Rows


class StoreAspectsOutput(OperatorOutput):
    rows: list[Row]
    stored: int
    """Documents that gained an aspect."""

    def view(self) -> View:
        return View([computed(f"Stored new aspects of {counted(self.stored, 'document')}.")])


class StoreAspects(Operator[StoreAspectsInput, StoreAspectsOutput]):
    name = "store_aspects"
    description = Entry("store_aspects.description", "Keep the fields of rows as aspects of their documents.")
    contract = replace(READ_ONLY, risk=Risk.LOW, capabilities=frozenset({Capability.WRITE}), side_effects=True)
    masks = Masks.STORED
    rows_argument, task_argument, rows_output = "items", "items", "rows"
    aliases = main_input("items")

    async def work(self, arguments: StoreAspectsInput, context: CallContext) -> StoreAspectsOutput:
        aspects = [(row.origin, as_aspects(row.fields)) for row in arguments.items if row.origin]
        stored = await context.blocking(lambda report: self.knowledge.extracted.save(aspects))
        return StoreAspectsOutput(rows=arguments.items, stored=stored)
