"""Choose how relevance, entailment, extraction, writing and answering are done: with no language model, a small one or a large one.

This is the only place that decides. Operators call the protocols.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from strut.evidence.answers.by_encoders import EncoderAnswerer
from strut.evidence.answers.by_large_model import LargeModelAnswerer
from strut.evidence.answers.by_small_model import SmallModelAnswerer
from strut.evidence.answers.protocol import Answerer
from strut.evidence.cost_estimates import confirm
from strut.evidence.entailer import Entailer
from strut.evidence.extraction.extractor import Extractor, ModelExtractor, TableExtractor
from strut.evidence.generation.writer import ModelWriter, QuotingWriter, Writer
from strut.evidence.index_reader import IndexReader
from strut.evidence.selection.relevance import EncoderRelevance, ModelRelevance, Relevance, SmallModelRelevance
from strut.evidence.verification.claim_verdicts import Entailment
from strut.evidence.verification.statements import StatementChecker
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.profile import Budgets


@dataclass(frozen=True)
class Backends:
    budgets: Budgets
    relevance: Relevance
    entailment: Entailment
    extractor: Extractor
    writer: Writer
    checker: StatementChecker
    answerer: Answerer
    batch_model: ModelGateway | None = None
    """A model that can do all of an operator's work in one request."""
    model: ModelGateway | None = None

    async def confirm_reading(self, texts: Sequence[str], context: CallContext) -> None:
        """Raises `NotApproved` unless answering from these texts is cheap, or a person agrees."""
        if self.model:
            await confirm(self.model, texts, context, reply_tokens=self.budgets.tokens_in_a_batch // 20)


async def choose_backends(model: ModelGateway | None, index: IndexReader, context: CallContext) -> Backends:
    """This may contact the model's server, so call it only for work that code cannot do exactly."""
    if model is None:
        budgets = Budgets(context.harness)
        return Backends(
            budgets,
            EncoderRelevance(index),
            Entailment(index),
            TableExtractor(index),
            QuotingWriter(),
            StatementChecker(Entailer(index.knowledge)),
            EncoderAnswerer(index),
        )
    budgets = await model.budgets(context)
    relevance = SmallModelRelevance if budgets.small else ModelRelevance
    checker = StatementChecker(Entailer(index.knowledge), None if budgets.small else model)
    return Backends(
        budgets,
        relevance(model, index),
        Entailment(index, model, trusts_model=not budgets.small),
        ModelExtractor(model, index),
        ModelWriter(model, checker),
        checker,
        SmallModelAnswerer(model, checker, index) if budgets.small else LargeModelAnswerer(model, checker),
        batch_model=None if budgets.small else model,
        model=model,
    )
