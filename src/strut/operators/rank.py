"""rank: rows in order of how well they meet a criterion, with scores and without repeats."""

from collections.abc import Sequence

from pydantic import Field

from strut.base.data import Data
from strut.base.harness import Entry
from strut.journal import CallContext
from strut.models.embedder import Vectors
from strut.operators.grounding import same_claim
from strut.operators.judging import judge_all
from strut.operators.operator import Operator
from strut.operators.ordering import spread
from strut.operators.rows import Row

QUESTION = Entry("rank.question", "Does the text {criterion}?")
REPEAT = Entry("rank.repeat_above", 0.9)
CROWDING = Entry("rank.crowding", 0.92)


class RankInput(Data):
    items: list[Row]
    criterion: str = Field(description='What the best rows do, such as "name a large cost".')
    limit: int | None = Field(None, ge=1)


class RankOutput(Data):
    ranked: list[Row]


class Rank(Operator[RankInput, RankOutput]):
    name = "rank"
    description = Entry("rank.description", "Order rows by a criterion, and score them.")
    input = RankInput
    output = RankOutput

    async def run(self, arguments: RankInput, context: CallContext) -> RankOutput:
        """A row's score is the mean of the one it came with and its fit. One with no verdict keeps its own."""
        rows = sorted(arguments.items, key=lambda row: -row.score)
        vectors = await self.embed([arguments.criterion, *(row.wording for row in rows)], context)
        distinct = _distinct(rows, vectors[1:], context.harness[REPEAT])
        rows = [rows[index] for index in distinct]
        fits: Sequence[float | None] = [max(0, float(vectors[1 + index] @ vectors[0])) for index in distinct]
        if self.model:
            question = context.harness[QUESTION].format(criterion=arguments.criterion)
            fits = await judge_all(self.model, question, [row.in_context() for row in rows], context)
        scores = [row.score if fit is None else (row.score + fit) / 2 for row, fit in zip(rows, fits, strict=True)]
        origins = [frozenset(source.origin for source in row.sources) for row in rows]
        order = spread(scores, origins, context.harness[CROWDING])[: arguments.limit]
        return RankOutput(ranked=[rows[index].model_copy(update={"score": score}) for index, score in order])


def _distinct(rows: Sequence[Row], vectors: Vectors, threshold: float) -> list[int]:
    """Rows that read alike but differ in a figure or a negation are a conflict, not a repeat, and both stay."""
    kept: list[int] = []
    for index, row in enumerate(rows):
        alike = (earlier for earlier in kept if vectors[earlier] @ vectors[index] > threshold)
        if not any(same_claim(rows[earlier].wording, row.wording) for earlier in alike):
            kept.append(index)
    return kept
