"""What the operators share: their contract, and the two things they draw on."""

from collections.abc import Sequence

from strut.journal import CallContext
from strut.knowledge import KnowledgeBase
from strut.models.embedder import Vectors
from strut.models.gateway import ModelGateway
from strut.tool_gateway import Capability, Contract, Risk, Tool
from strut.tool_gateway.tool import In, Out


class Operator(Tool[In, Out]):
    contract = Contract(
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

    def __init__(self, knowledge: KnowledgeBase, model: ModelGateway | None) -> None:
        self.knowledge = knowledge
        self.model = model

    async def embed(self, texts: Sequence[str], context: CallContext) -> Vectors:
        return await context.blocking(lambda report: self.knowledge.embedder(report).embed(texts))
