"""The base class of the operators."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from strut.base.data_model import Data
from strut.evidence.backend_choice import Backends, choose_backends
from strut.evidence.batch_request import BatchRejected, BatchStep, dispatch
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_output import OperatorOutput
from strut.evidence.operator_rows import Row
from strut.evidence.row_loader import RowLoader
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.tool_gateway import LOOKING, Capability, Tool
from strut.tool_gateway.tool import In

Out = TypeVar("Out", bound=OperatorOutput)

READ_ONLY = replace(LOOKING, capabilities=frozenset({Capability.READ, Capability.MODEL}), timeout=None)


def main_input(name: str, **others: str | None) -> dict[str, str | None]:
    """The argument aliases of an operator that takes its rows as `name`."""
    return {"inputs": name, "items": name, "ids": name, "collections": None, **others}


class Operator(Tool[In, Out]):
    contract = READ_ONLY
    rows_argument: str | None = None
    """The argument that takes its rows."""
    task_argument: str
    """The argument that says what to do with them."""
    rows_output: str
    """The output that has the rows for the next step."""
    text_outputs: tuple[str, ...] = ()
    """Outputs with those rows as text. A later step that takes one as its rows is given the rows themselves."""

    def __init__(self, knowledge: KnowledgeBase, model: ModelGateway | None) -> None:
        self.knowledge = knowledge
        self.model = model
        self.index = IndexReader(knowledge)

    async def run(self, arguments: In, context: CallContext) -> Out:
        output = await self.work(await self.resolve_rows(arguments, context), context)
        return await self.persist_citations(output, context)

    @abstractmethod
    async def work(self, arguments: In, context: CallContext) -> Out: ...

    async def batch_step(self, arguments: In, keys: Collection[str], context: CallContext) -> BatchStep[Out] | None:
        """The work as one step of a combined request. `None` if code can do it for rows with these `keys`."""
        return None

    async def rows_to_read(self, arguments: In, context: CallContext) -> list[Row]:
        """The rows that a model must be shown."""
        return await self.index.read(lambda loader: loader.passages(self.input_rows(arguments)), context)

    def input_rows(self, arguments: In) -> list[Row]:
        return list(getattr(arguments, self.rows_argument)) if self.rows_argument else []

    async def resolve_rows(self, arguments: In, context: CallContext) -> In:
        """Replace citations and document names in the arguments with the indexed rows that they refer to."""
        catalog = self.knowledge.catalog(context.report)

        def load(loader: RowLoader, data: Data) -> Any:
            changes: dict[str, object] = {}
            for name, value in data:
                first = value[0] if value and isinstance(value, list) else None
                if isinstance(first, Row):
                    changes[name] = loader.resolve(value, catalog)
                elif isinstance(first, Data):
                    changes[name] = [load(loader, part) for part in value]
            return data.but(**changes)

        loaded: In = await self.index.read(lambda loader: load(loader, arguments), context)
        return loaded

    async def persist_citations(self, output: Out, context: CallContext) -> Out:
        """Save the chunks that an output cites, so that its citations resolve even if the files change."""
        rows = [row for row in getattr(output, self.rows_output) if isinstance(row, Row)]
        rows += output.view().rows or ()
        chunks = {(source.chunk[-64:], source.origin) for row in rows for source in row.sources}
        if chunks:
            hits = await self.index.read(lambda loader: [loader.store.passage(*chunk) for chunk in chunks], context)
            self.knowledge.citations.save(filter(None, hits))
        return output

    async def backends(self, context: CallContext) -> Backends:
        return await choose_backends(self.model, self.index, context)

    async def in_one_request(self, arguments: In, context: CallContext) -> Out | None:
        """Do all the work in one model call. `None` if the model can't, the rows don't fit, or the reply fails a check."""
        model = (await self.backends(context)).batch_model
        step = await self.batch_step(arguments, (), context) if model else None
        rows = await self.rows_to_read(arguments, context) if step else []
        if not (model and step and rows):
            return None
        try:
            (output,) = await dispatch(model, rows, [step], context)
        except BatchRejected:
            return None
        return output.but(tally=output.tally + await self.index.tally(rows, context))

    async def digests(self, rows: Sequence[Row], query: str, context: CallContext) -> list[Row]:
        if not any(row.document for row in rows):
            return list(rows)
        return await self.index.digests(rows, query, (await self.backends(context)).budgets, context)
