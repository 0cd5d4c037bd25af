"""The `Relevance` protocol, which judges how well rows meet a criterion, and its implementations."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

import numpy as np

from strut.base.config.harness import Entry
from strut.base.safe_text import counted
from strut.evidence.cost_estimates import confirm
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_output import VERDICTS, Tally, tag
from strut.evidence.operator_rows import Row
from strut.evidence.selection import sentence_picking
from strut.evidence.selection.cascade import YES, CascadeResult, cascade
from strut.evidence.selection.clause_entailment import is_label
from strut.evidence.selection.criteria import Criterion, as_question
from strut.evidence.selection.encoders_then_model import Judged, Scored, Screening
from strut.evidence.selection.sentence_picking import Candidate, Picking, Verdicts
from strut.evidence.selection.yes_no_judge import Odds, judge_all
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.profile import Budgets

CASCADE_FROM = Entry("filter.cascade_from_rows", 100)
SEARCHED = 0.75
"""An order in which this share of pairs agrees with their vectors is taken for a search's."""
ORDER_SAMPLE = 100


class Relevance(Protocol):
    async def judge(self, criterion: str, rows: Sequence[Row], recall: float, context: CallContext) -> Judged:
        """Which rows meet the criterion. `recall` is the share of true matches that must be found."""

    async def score(self, criterion: str, rows: Sequence[Row], context: CallContext, *, settled: bool) -> Scored:
        """From 0 to 1 for each row. With `settled`, their own scores are kept unless this can improve on them."""

    async def shortlist(self, rows: Sequence[Row], picking: Picking, context: CallContext) -> list[Candidate]:
        """The rows' sentences that are worth reading, the most promising first."""

    async def pick(self, candidates: Sequence[Candidate], picking: Picking, context: CallContext) -> Verdicts:
        """A verdict on as many of the shortlisted sentences as it takes to find enough."""


@dataclass
class EncoderRelevance:
    """Needs no language model."""

    index: IndexReader

    async def judge(self, criterion: str, rows: Sequence[Row], recall: float, context: CallContext) -> Judged:
        if not all(map(is_label, rows)):
            return await Screening(self.index).judge(criterion, rows, context)
        note = f"Judging records or a few words by “{criterion}” needs a language model, and none was used."
        tally = Tally(unknown=list(map(tag, rows)), notes=[note], inexact=[VERDICTS])
        return Judged({}, ["no verdict: there is no language model"] * len(rows), tally)

    async def score(self, criterion: str, rows: Sequence[Row], context: CallContext, *, settled: bool) -> Scored:
        is_topic = Criterion.of(criterion).is_topic
        # A search has already put its hits in order of their subject, and no small model does that better.
        if settled or not rows or (is_topic and any(row.score for row in rows)):
            return Scored(rows, [row.score for row in rows])
        if not (is_topic or all(map(is_label, rows))):
            return await Screening(self.index).score(criterion, rows, context)
        if all(row.document for row in rows):
            fits = [row.score for row in await self.index.digests(rows, criterion, Budgets(context.harness), context)]
            return Scored(rows, sorted(fits, reverse=True) if _mostly_falling(fits) else fits)
        vectors = await self.index.embed([criterion, *(row.wording for row in rows)], context)
        return Scored(rows, (vectors[1:] @ vectors[0]).clip(min=0).tolist())

    async def shortlist(self, rows: Sequence[Row], picking: Picking, context: CallContext) -> list[Candidate]:
        return await sentence_picking.shortlist(self.index, rows, picking, context, wide=False)

    async def pick(self, candidates: Sequence[Candidate], picking: Picking, context: CallContext) -> Verdicts:
        return sentence_picking.pick_closest(candidates, picking.enough, context)


@dataclass
class ModelRelevance:
    """Asks the language model a yes-or-no question about each text."""

    model: ModelGateway
    index: IndexReader

    async def judge(self, criterion: str, rows: Sequence[Row], recall: float, context: CallContext) -> Judged:
        rows = await self.index.digests(rows, criterion, await self.model.budgets(context), context)
        question, texts = self._question(criterion, rows, context), await self._approved_texts(rows, context)

        async def ask(positions: Sequence[int]) -> list[Odds]:
            return await judge_all(self.model, question, [texts[at] for at in positions], context, "Filtering")

        if recall == 1 or len(rows) < context.harness[CASCADE_FROM]:
            result = CascadeResult(await ask(range(len(rows))), set())
        else:
            query, vectors = np.split(await self.index.embed([criterion, *texts], context), [1])
            result = await cascade(query[0], vectors, recall, ask)

        read = [row for at, row in enumerate(rows) if at not in result.by_embedding]
        unknown = [row for row, odds in zip(rows, result.odds, strict=True) if odds is None]
        tally = await self.index.tally(read, context, unknown) + Tally(inexact=[VERDICTS])
        if result.by_embedding:
            share = f"{len(result.by_embedding):,} of {counted(len(rows), 'row')}"
            note = f"The embedding model decided {share}, with thresholds set on a sample for a recall of {recall:.0%}."
            tally += Tally(notes=[note])
        matches = {
            at: rows[at].but(score=round(odds, 4)) for at, odds in enumerate(result.odds) if odds and odds >= YES
        }
        reasons = [_reason(odds, by_embedding=at in result.by_embedding) for at, odds in enumerate(result.odds)]
        return Judged(matches, reasons, tally)

    async def score(self, criterion: str, rows: Sequence[Row], context: CallContext, *, settled: bool) -> Scored:
        texts = await self._approved_texts(rows, context)
        question = self._question(criterion, rows, context)
        return Scored(rows, await judge_all(self.model, question, texts, context, "Ranking"))

    async def shortlist(self, rows: Sequence[Row], picking: Picking, context: CallContext) -> list[Candidate]:
        return await sentence_picking.shortlist(self.index, rows, picking, context, wide=True)

    async def pick(self, candidates: Sequence[Candidate], picking: Picking, context: CallContext) -> Verdicts:
        return await sentence_picking.pick_by_model(self.model, candidates, picking, context)

    def _question(self, criterion: str, rows: Sequence[Row], context: CallContext) -> str:
        return as_question(criterion, context)

    async def _approved_texts(self, rows: Sequence[Row], context: CallContext) -> list[str]:
        texts = [row.in_context() for row in rows]
        await confirm(self.model, texts, context, per_call=(await self.model.budgets(context)).texts_per_call)
        return texts


class SmallModelRelevance(ModelRelevance):
    """Skips the model where the encoders or an earlier step do as well as it would."""

    async def judge(self, criterion: str, rows: Sequence[Row], recall: float, context: CallContext) -> Judged:
        if recall == 1 or Criterion.of(criterion).is_topic or all(map(is_label, rows)):
            return await super().judge(criterion, rows, recall, context)
        return await Screening(self.index, self.model).judge(criterion, rows, context)

    async def score(self, criterion: str, rows: Sequence[Row], context: CallContext, *, settled: bool) -> Scored:
        if not settled and all(map(is_label, rows)):
            return await super().score(criterion, rows, context, settled=False)
        return await EncoderRelevance(self.index).score(criterion, rows, context, settled=settled)

    async def pick(self, candidates: Sequence[Candidate], picking: Picking, context: CallContext) -> Verdicts:
        if picking.read <= sentence_picking.DEFAULT_READ and sentence_picking.reranker_is_sure(candidates, context):
            return sentence_picking.pick_closest(candidates, picking.enough, context)
        return await super().pick(candidates, picking, context)

    def _question(self, criterion: str, rows: Sequence[Row], context: CallContext) -> str:
        return as_question(criterion, context, of_digests=any(row.document for row in rows))


def _mostly_falling(scores: Sequence[float]) -> bool:
    """Such an order is kept, since the search that made it weighed keywords too."""
    pairs = list(combinations(scores[:ORDER_SAMPLE], 2))
    return len(scores) > 3 and sum(first >= second for first, second in pairs) >= SEARCHED * len(pairs)


def _reason(odds: Odds, *, by_embedding: bool) -> str:
    if odds is None:
        return "no verdict: the model's reply was unusable"
    answer = "yes" if odds >= YES else "no"
    return f"a clear {answer} by the embedding model" if by_embedding else f"the model said {answer} ({odds:.2f})"
