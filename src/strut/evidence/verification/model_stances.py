"""Ask a language model whether a text makes a claim true or false, or does not say."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from strut.base.config.harness import Entry
from strut.base.errors import ContextOverflow
from strut.evidence.cost_estimates import confirm
from strut.evidence.operator_rows import Row
from strut.evidence.selection.clauses import wording
from strut.evidence.selection.yes_no_judge import with_progress
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway

QUESTION = Entry(
    "stances.question",
    'Claim: "{claim}"\nAccording to the text, is the claim true, false, or unknown because the text does not say?',
)
CLAUSES = Entry("stances.pieces_read", 2, within=(1, 5))
CHARACTERS_PER_CLAUSE = 300


class Opinion(NamedTuple):
    """Probabilities that sum to 1."""

    true: float
    false: float
    unknown: float


async def opinions(model: ModelGateway, claim: str, texts: Sequence[str], context: CallContext) -> list[Opinion | None]:
    """`None` where there was no usable reply."""
    question = context.harness[QUESTION].format(claim=claim)

    async def ask(text: str) -> Opinion | None:
        try:
            odds = await model.weigh(question, text, Opinion._fields, context)
        except ContextOverflow:
            return None
        return None if odds is None else Opinion(**odds)

    await confirm(model, texts, context)
    return await with_progress("Checking", list(map(ask, texts)), context)


def briefly(clauses: Iterable[Row], context: CallContext) -> str:
    """The first of these clauses, and the next if they are short. A small model's time goes on reading."""
    most = context.harness[CLAUSES]
    texts = list(dict.fromkeys(map(wording, clauses)))[:most]
    while len(texts) > 1 and sum(map(len, texts)) > most * CHARACTERS_PER_CLAUSE:
        texts.pop()
    return "\n".join(texts)
