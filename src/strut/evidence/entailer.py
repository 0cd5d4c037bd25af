"""Async access to the entailment model. Its scores are journaled, so a resumed run decides as it did before."""

import asyncio
from dataclasses import dataclass, field

from strut.base.budget import Usage
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import Call, CallContext, CallResult
from strut.models.encoders.entailment import Entailment, EntailmentModel
from strut.workers.pool import cores


@dataclass
class Entailer:
    knowledge: KnowledgeBase
    _slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(cores()))

    async def judge(self, premise: str, claim: str, context: CallContext) -> Entailment:
        """Calls that are awaited together run on all cores."""

        async def act() -> CallResult:
            (odds,) = await context.blocking(lambda report: self.knowledge.entailment(report).judge([(premise, claim)]))
            return CallResult(odds._asdict())

        engine = {"engine": EntailmentModel.identity}
        call = Call(context, "decision", engine | {"premise": premise, "claim": claim}, stored_request=engine)
        if (result := call.recorded()) is None:
            async with self._slots:
                result = await call.make(act, at_most=Usage())
        return Entailment(**result)
