"""The `plan_search` tool: find the library's plans that are closest in meaning to a query."""

import json

import numpy as np
from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.evidence.operator_output import OperatorOutput, View, columns_of
from strut.evidence.operator_rows import Row
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.plans.library.library import Library


class PlanSearchInput(Data):
    query: str
    limit: int = Field(5, ge=1)


class PlanSearchOutput(OperatorOutput):
    rows: list[Row]
    text: str

    def view(self) -> View:
        return View(rows=self.rows, columns=columns_of(self.rows))


class PlanSearch(Operator[PlanSearchInput, PlanSearchOutput]):
    name = "plan_search"
    description = Entry("plan_search.description", "Find plans in the library by what they are for.")
    task_argument, rows_output, text_outputs = "query", "rows", ("text",)

    def __init__(self, knowledge: KnowledgeBase, library: Library) -> None:
        super().__init__(knowledge, None)
        self._library = library

    async def work(self, arguments: PlanSearchInput, context: CallContext) -> PlanSearchOutput:
        plans = [entry.listing for entry in self._library.all(context.harness) if entry.plan]
        texts = [arguments.query, *(f"{plan.name}: {plan.description}" for plan in plans)]
        vectors = await self.index.embed(texts, context)
        nearest = [plans[index] for index in np.argsort(-(vectors[1:] @ vectors[0]))[: arguments.limit]]
        records = [
            plan.model_dump(include={"name", "description", "uses", "failures"}) | plan.dimensions for plan in nearest
        ]
        rows = [Row(fields=record, name=record["name"]) for record in records]
        return PlanSearchOutput(rows=rows, text="\n".join(map(json.dumps, records)))
