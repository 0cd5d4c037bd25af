"""What the operators share: their contract, the loading of their rows, and the two things that they draw on."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

from strut.base.data_model import Data
from strut.base.harness import Entry
from strut.evidence.batch_request import BatchRejected, BatchStep, dispatch
from strut.evidence.index_reader import IndexReader
from strut.evidence.results import OperatorOutput
from strut.evidence.row_loader import RowLoader
from strut.evidence.rows import Row
from strut.evidence.selection.yes_no_judge import as_question
from strut.index import KnowledgeBase
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.tool_gateway import Capability, Contract, Risk, Tool
from strut.tool_gateway.tool import In

Out = TypeVar("Out", bound=OperatorOutput)

SMALL_DIGEST = Entry("operators.words_of_a_document_for_a_small_model", 110, within=(40, 400))
LARGE_DIGEST = Entry("operators.words_of_a_document", 1200)

READ_ONLY = Contract(
    risk=Risk.READ,
    capabilities=frozenset({Capability.READ, Capability.MODEL}),
    side_effects=False,
    idempotent=True,
    reversible=True,
    timeout=None,
    concurrency=None,
    confirmation=False,
    network=False,
)


def main_input(name: str, **others: str | None) -> dict[str, str | None]:
    """The aliases of an operator whose rows come in `name`."""
    return {"inputs": name, "items": name, "ids": name, "collections": None, **others}


class Operator(Tool[In, Out]):
    contract = READ_ONLY
    rows_argument: str | None = None
    """The argument for its rows."""
    task_argument: str
    """The argument that says what to do with them."""
    rows_output: str
    """The output that carries its rows on."""
    text_outputs: tuple[str, ...] = ()
    """Outputs that have the same as text. A later step that takes one as its rows is given the rows."""

    def __init__(self, knowledge: KnowledgeBase, model: ModelGateway | None) -> None:
        self.knowledge = knowledge
        self.model = model
        self.index = IndexReader(knowledge)

    async def run(self, arguments: In, context: CallContext) -> Out:
        return await self.persist_citations(
            await self.work(await self.resolve_rows(arguments, context), context), context
        )

    @abstractmethod
    async def work(self, arguments: In, context: CallContext) -> Out: ...

    async def batch_step(self, arguments: In, keys: Collection[str], context: CallContext) -> BatchStep[Out] | None:
        """The work as one part of a single request. `None` if code can do it, given rows with these `keys`."""
        return None

    async def rows_to_read(self, arguments: In, context: CallContext) -> list[Row]:
        """What a model must see, if this is the first part of a request."""
        return await self.index.read(lambda reader: reader.passages(self.input_rows(arguments)), context)

    def input_rows(self, arguments: In) -> list[Row]:
        return list(getattr(arguments, self.rows_argument)) if self.rows_argument else []

    async def resolve_rows(self, arguments: In, context: CallContext) -> In:
        catalog = self.knowledge.catalog(context.report)

        def load(reader: RowLoader, data: Data) -> Any:
            changes: dict[str, object] = {}
            for name, value in data:
                if value and isinstance(value, list) and isinstance(value[0], Data):
                    is_rows = isinstance(value[0], Row)
                    changes[name] = (
                        reader.identified(value, catalog) if is_rows else [load(reader, part) for part in value]
                    )
            return data.but(**changes)

        loaded: In = await self.index.read(lambda reader: load(reader, arguments), context)
        return loaded

    async def persist_citations(self, output: Out, context: CallContext) -> Out:
        """The chunks that an output cites are saved, so that they resolve whatever becomes of their files."""
        rows = [row for row in getattr(output, self.rows_output) if isinstance(row, Row)]
        if chunks := {
            (source.chunk[-64:], source.origin)
            for row in (*rows, *(output.view().rows or ()))
            for source in row.sources
        }:
            hits = await self.index.read(lambda reader: [reader.store.passage(*each) for each in chunks], context)
            self.knowledge.citations.save(filter(None, hits))
        return output

    async def at_once(self, arguments: In, context: CallContext) -> Out | None:
        """The whole of the work in one call, if the model is large, the rows fit, and its reply holds up."""
        if (
            await self.is_small(context)
            or not self.model
            or not (brief := await self.batch_step(arguments, (), context))
        ):
            return None
        if not (rows := await self.rows_to_read(arguments, context)):
            return None
        try:
            (output,) = await dispatch(self.model, rows, [brief], context)
        except BatchRejected:
            return None
        return output.but(tally=output.tally + await self.index.tally(rows, context))

    async def is_small(self, context: CallContext) -> bool:
        return not self.model or (await self.model.profile(context)).small

    async def digests(self, rows: Sequence[Row], query: str, context: CallContext) -> list[Row]:
        """Each row whole, but of a long document only as much as suits the model."""
        if not any(row.document for row in rows):
            return list(rows)
        words = context.harness[SMALL_DIGEST if await self.is_small(context) else LARGE_DIGEST]
        (vector,) = await self.index.embed([query], context)
        return await self.index.read(lambda reader: [reader.digest(row, vector, words) for row in rows], context)

    async def question(self, criterion: str, rows: Sequence[Row], context: CallContext) -> str:
        of_digests = any(row.document for row in rows) and await self.is_small(context)
        return as_question(criterion, context, of_digests=of_digests)
