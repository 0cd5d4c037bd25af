"""Judge and score rows with the encoders. A small language model gets only the records and labels among them.

On prose it adds nothing: asked yes or no, it denies most paraphrases, and asked true or false, it agrees with most.
"""

import math
import statistics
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
from strut.evidence.selection.clause_entailment import CONTRADICTS, OFF_SUBJECT, Reading, excerpt, is_label, read_rows
from strut.evidence.selection.clauses import wording
from strut.evidence.selection.criteria import Criterion, as_question
from strut.evidence.selection.likeness_to_matches import Alike, most_alike
from strut.evidence.selection.nearest_clauses import nearest_clauses
from strut.evidence.selection.yes_no_judge import Odds, judge_all, with_progress
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.profile import Budgets

CLAUSES = Entry("filter.clauses_read", 3, within=(1, 12))
# A logistic regression on labelled contracts gave these. The bias is then set for the best F1, which favours recall.
BY_ENTAILMENT = Entry("filter.entailment_weight", 0.3, within=(0.1, 1))
BY_LIKENESS = Entry("filter.likeness_weight", 8.4, within=(0, 20))
BY_LEAD = Entry("filter.weight_of_a_lead_in_likeness", 0.35, within=(0, 1))
BIAS = Entry("filter.bias", -0.25, within=(-3, 2))
POSSIBLE = Entry("filter.least_entailment", 0.01, within=(0, 0.5))
"""Below this no likeness helps: "may keep a bicycle" is worded just like "may keep a pet"."""
MAY_BE_ON_TOPIC = Entry("filter.may_be_on_topic_from", 0.04, within=(0.005, 0.5))
CLOSE = Entry("filter.close_from", 0.8, within=(0.4, 1))
MOVES_UP = Entry("rank.moves_up_from", 0.3, within=(0, 1))
TIES = Entry("rank.ties_from", 0.9, within=(0.5, 1))
SMALLEST_SPREAD = 0.03
"""Of likeness. Among a few rows that are all much the same, none leads."""
LARGEST_LEAD = 2
"""In standard deviations. Among thousands of rows, some lead by far without meeting the criterion."""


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


class _Fit(NamedTuple):
    reading: Reading
    odds: float
    """That the row meets the criterion, by the encoders."""
    clauses: Sequence[Row]
    """Those that say most for it, the best first."""
    opposite: float = 0
    """The probability of a contradiction, if one rules it out."""

    @property
    def row(self) -> Row:
        """A document gets as its sources the clauses that decided it. Any other row goes on whole."""
        return excerpt(self.reading.row, self.clauses) if self.reading.row.document else self.reading.row


class _Decision(NamedTuple):
    odds: Odds
    reason: str


@dataclass
class Screening:
    index: IndexReader
    model: ModelGateway | None = None

    async def judge(self, criterion: str, rows: Sequence[Row], context: CallContext) -> Judged:
        fits = await self._fits(Criterion.of(criterion), rows, context)
        decisions = [_Decision(None, "no verdict: it has no text to read")] * len(rows)
        by_model = await _ask(self.model, criterion, fits, context) if self.model else {}
        matches = {}
        for at, fit in fits.items():
            decisions[at] = decision = by_model.get(at) or _by_encoders(fit)
            if decision.odds and decision.odds >= YES:
                matches[at] = fit.row.but(score=round(decision.odds, 4))
        unknown = [row for row, decision in zip(rows, decisions, strict=True) if decision.odds is None]
        tally = await self.index.tally([fit.reading.excerpt() for fit in fits.values()], context, unknown)
        return Judged(matches, [decision.reason for decision in decisions], tally + Tally(inexact=[VERDICTS]))

    async def score(self, criterion: str, rows: Sequence[Row], context: CallContext) -> Scored:
        """The unlikely rows tie, and so do the near certain. The reading can't order either, so they keep their order."""
        fits, harness = await self._fits(Criterion.of(criterion), rows, context), context.harness
        scores = {
            at: round(min(fit.odds, harness[TIES]), 4) if fit.odds >= harness[MOVES_UP] else 0
            for at, fit in fits.items()
        }
        read = [fits[at].row if at in fits else row for at, row in enumerate(rows)]
        return Scored(read, [scores.get(at) for at in range(len(rows))])

    async def _fits(self, criterion: Criterion, rows: Sequence[Row], context: CallContext) -> dict[int, _Fit]:
        """By position, for the rows that have text."""
        if criterion.is_topic:
            return await self._fits_to_topic(criterion, rows, context)
        entailer, most = Entailer(self.index.knowledge), context.harness[CLAUSES]
        nearest = await nearest_clauses(self.index, rows, criterion.text, context)
        first = await read_rows(entailer, criterion.claim, rows, [own[:most] for own in nearest.clauses], context)
        sure = {at: reading.weightiest[0] for at, reading in enumerate(first) if reading and reading.supports}
        if not (alike := await context.blocking(lambda report: most_alike(criterion.text, nearest, sure))):
            return {}
        calls = [
            reading.with_clause(alike[at].clause, criterion.claim, entailer)
            for at, reading in enumerate(first)
            if reading
        ]
        readings = dict(zip(alike, await with_progress("Reading again", calls, context), strict=True))
        likenesses = [likeness for _, likeness in alike.values()]
        mean, spread = statistics.fmean(likenesses), max(statistics.pstdev(likenesses), SMALLEST_SPREAD)
        return {at: _fit(readings[at], alike[at], (alike[at].likeness - mean) / spread, context) for at in alike}

    async def _fits_to_topic(self, criterion: Criterion, rows: Sequence[Row], context: CallContext) -> dict[int, _Fit]:
        """One mention of a subject doesn't make it a document's own, so the opening is read with the nearest part."""
        digests = await self.index.digests(rows, criterion.text, Budgets(context.harness), context)
        wholes = [digest.but(document=None) for digest in digests]
        texts = list(map(wording, wholes))
        scores = await context.blocking(
            lambda report: self.index.knowledge.reranker(report).scores(criterion.text, texts)
        )
        nearest = [
            [row.but(score=score)] if text else [] for row, text, score in zip(wholes, texts, scores, strict=True)
        ]
        readings = await read_rows(Entailer(self.index.knowledge), criterion.claim, rows, nearest, context)
        return {at: _fit_to_topic(reading, context) for at, reading in enumerate(readings) if reading}


def _fit(reading: Reading, alike: Alike, lead: float, context: CallContext) -> _Fit:
    """`lead` is how far its likeness is above that of the other rows, in standard deviations."""
    harness, entailment = context.harness, min(max(reading.entailment, 1e-4), 1 - 1e-4)
    logit = harness[BIAS] + harness[BY_ENTAILMENT] * math.log(entailment / (1 - entailment))
    logit += harness[BY_LIKENESS] * alike.likeness + harness[BY_LEAD] * min(max(lead, -LARGEST_LEAD), LARGEST_LEAD)
    odds = 1 / (1 + math.exp(-logit))
    if reading.supports:
        return _Fit(reading, max(odds, YES), reading.weightiest[:1])
    clauses = [alike.clause, *(clause for clause in reading.weightiest[:1] if clause != alike.clause)]
    # A ban is worded much like a permission, so neither the nearest clause nor the most alike may say the opposite.
    deciding = [
        at for at in (0, reading.clauses.index(alike.clause)) if reading.clauses[at].score >= harness[OFF_SUBJECT]
    ]
    if (opposite := max((reading.odds[at].contradiction for at in deciding), default=0)) >= harness[CONTRADICTS]:
        return _Fit(reading, 0, clauses, opposite)
    is_possible = reading.entailment >= harness[POSSIBLE] and reading.relevance >= harness[OFF_SUBJECT]
    return _Fit(reading, odds if is_possible else 0, clauses)


def _fit_to_topic(reading: Reading, context: CallContext) -> _Fit:
    if reading.supports:
        return _Fit(reading, reading.entailment, reading.clauses)
    if reading.contradicts:
        return _Fit(reading, 0, reading.clauses, reading.contradiction)
    harness = context.harness
    leans = reading.entailment >= harness[MAY_BE_ON_TOPIC] and reading.relevance >= harness[OFF_SUBJECT]
    return _Fit(reading, YES if leans or reading.relevance >= harness[CLOSE] else 0, reading.clauses)


async def _ask(
    model: ModelGateway, criterion: str, fits: dict[int, _Fit], context: CallContext
) -> dict[int, _Decision]:
    """About the records and labels that the entailment model could not decide."""
    labels = {
        at: fit.reading.row.in_context()
        for at, fit in fits.items()
        if is_label(fit.reading.row) and not (fit.reading.supports or fit.opposite)
    }
    if not (texts := list(labels.values())):
        return {}
    await confirm(model, texts, context)
    replies = await judge_all(model, as_question(criterion, context), texts, context, "Filtering")
    return dict(zip(labels, map(_by_model, replies), strict=True))


def _by_encoders(fit: _Fit) -> _Decision:
    if fit.reading.supports:
        return _Decision(fit.odds, f"the entailment model said yes ({fit.reading.entailment:.2f})")
    if fit.opposite:
        return _Decision(0, f"the entailment model found the opposite ({fit.opposite:.2f})")
    if is_label(fit.reading.row):
        return _Decision(None, "no verdict: a record or a few words need a language model")
    if fit.odds >= YES:
        return _Decision(fit.odds, f"probably ({fit.odds:.2f}): it has text close to this, or to that of sure matches")
    return _Decision(0, "its nearest text does not say this")


def _by_model(odds: Odds) -> _Decision:
    if odds is None:
        return _Decision(None, "no verdict: the model's reply was unusable")
    return _Decision(odds, f"the model said {'yes' if odds >= YES else 'no'} ({odds:.2f})")
