"""Judge and score rows with the encoders, and put only what they are unsure of to a small language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from strut.base.config.harness import Entry
from strut.evidence.cost_estimates import confirm
from strut.evidence.entailer import Entailer
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_output import VERDICTS, Tally
from strut.evidence.operator_rows import Row
from strut.evidence.selection.cascade import YES
from strut.evidence.selection.clause_entailment import Reading, is_label, read_rows
from strut.evidence.selection.clauses import wording
from strut.evidence.selection.criteria import Criterion, as_question
from strut.evidence.selection.nearest_clauses import nearest_clauses
from strut.evidence.selection.yes_no_judge import Odds, judge_all
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.profile import Budgets

CLOSE = Entry("filter.close_from", 0.8, within=(0.4, 1))
CLAUSES_FOR_THE_MODEL = Entry("filter.clauses_for_the_model", 2, within=(1, 5))
RELEVANCE_SHARE = Entry("rank.relevance_share", 0.3, within=(0, 1))
RELEVANCE_STEPS = 5


class Judged(NamedTuple):
    matches: dict[int, Row]
    """By position, each with its score."""
    reasons: list[str]
    """One for every row."""
    tally: Tally


class Scored(NamedTuple):
    rows: Sequence[Row]
    """With what was read of each."""
    fits: Sequence[Odds]


@dataclass
class Screening:
    index: IndexReader
    model: ModelGateway | None = None

    async def judge(self, criterion: str, rows: Sequence[Row], context: CallContext) -> Judged:
        readings = await self._read(Criterion.of(criterion), rows, context)
        unsure = {at: reading for at, reading in enumerate(readings) if reading and _is_unsure(reading, context)}
        asked = await self._ask(criterion, unsure, context)
        matches, reasons, unknown = {}, [], []
        for at, (row, reading) in enumerate(zip(rows, readings, strict=True)):
            odds, reason = _by_model(asked[at]) if at in asked else _by_encoders(reading, is_unsure=at in unsure)
            reasons.append(reason)
            if odds is None:
                unknown.append(row)
            elif reading and odds >= YES:
                matches[at] = _kept(reading).but(score=round(odds, 4))
        tally = await self.index.tally([reading.excerpt() for reading in readings if reading], context, unknown)
        return Judged(matches, reasons, tally + Tally(inexact=[VERDICTS]))

    async def score(self, criterion: str, rows: Sequence[Row], context: CallContext) -> Scored:
        """In a few wide steps, so that rows change places only where the reading tells them apart."""
        readings = await self._read(Criterion.of(criterion), rows, context)
        share = context.harness[RELEVANCE_SHARE]

        def fit(reading: Reading) -> float:
            meets = 1 if reading.supports else 0.5 if reading.may_support else 0
            near = 0 if reading.contradicts else round(reading.relevance * RELEVANCE_STEPS) / RELEVANCE_STEPS
            return (1 - share) * meets + share * near

        read = [_kept(reading) if reading else row for row, reading in zip(rows, readings, strict=True)]
        return Scored(read, [fit(reading) if reading else None for reading in readings])

    async def _read(self, criterion: Criterion, rows: Sequence[Row], context: CallContext) -> list[Reading | None]:
        if criterion.is_topic:
            # One mention of a subject doesn't make it a document's own, so the opening is read with the nearest part.
            digests = await self.index.digests(rows, criterion.text, Budgets(context.harness), context)
            wholes = [digest.but(document=None) for digest in digests]
            texts = list(map(wording, wholes))
            scores = await context.blocking(
                lambda report: self.index.knowledge.reranker(report).scores(criterion.text, texts)
            )
            nearest = [
                [row.but(score=score)] if text else [] for row, text, score in zip(wholes, texts, scores, strict=True)
            ]
        else:
            nearest = await nearest_clauses(self.index, rows, criterion.text, context)
        return await read_rows(Entailer(self.index.knowledge), criterion.claim, rows, nearest, context)

    async def _ask(self, criterion: str, unsure: dict[int, Reading], context: CallContext) -> dict[int, Odds]:
        if not (self.model and unsure):
            return {}
        texts = [reading.excerpt(context.harness[CLAUSES_FOR_THE_MODEL]).in_context() for reading in unsure.values()]
        await confirm(self.model, texts, context)
        odds = await judge_all(self.model, as_question(criterion, context), texts, context, "Filtering")
        return dict(zip(unsure, odds, strict=True))


def _kept(reading: Reading) -> Row:
    """A document gets as its sources the clauses that decided it. Any other row goes on whole."""
    return reading.excerpt(1 if reading.supports else None) if reading.row.document else reading.row


def _is_unsure(reading: Reading, context: CallContext) -> bool:
    """The entailment model wants every detail of a claim, so it often misses a clause that the reranker is sure of."""
    is_clear = reading.supports or reading.contradicts
    is_close = reading.relevance >= context.harness[CLOSE]
    return not is_clear and (reading.may_support or is_close or is_label(reading.row))


def _by_encoders(reading: Reading | None, *, is_unsure: bool) -> tuple[Odds, str]:
    if reading is None:
        return None, "no verdict: it has no text to read"
    if reading.supports:
        return reading.entailment, f"the entailment model said yes ({reading.entailment:.2f})"
    if reading.contradicts:
        return 0, f"the entailment model found the opposite ({reading.contradiction:.2f})"
    if is_label(reading.row):
        return None, "no verdict: a record or a few words need a language model"
    if is_unsure:
        return YES, "probably: it has text close to this, but the encoders are unsure"
    return 0, "its nearest text does not say this"


def _by_model(odds: Odds) -> tuple[Odds, str]:
    if odds is None:
        return None, "no verdict: the model's reply was unusable"
    return odds, f"the model said {'yes' if odds >= YES else 'no'} ({odds:.2f})"
