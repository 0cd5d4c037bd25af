"""Have the entailment model read the nearest clauses of rows against a claim."""

from collections.abc import Sequence
from dataclasses import dataclass

from strut.base.config.harness import Entry
from strut.evidence.cost_estimates import confirm_reading
from strut.evidence.entailer import Entailer
from strut.evidence.operator_rows import Row
from strut.evidence.selection.clauses import wording
from strut.evidence.selection.yes_no_judge import with_progress
from strut.journal import CallContext
from strut.models.encoders.entailment import Entailment

CLAUSES = Entry("clauses.read", 4, within=(1, 12))
SUPPORTS = Entry("clauses.supports_from", 0.8, within=(0.5, 1))
MAY_SUPPORT = Entry("clauses.may_support_from", 0.04, within=(0.005, 0.5))
CONTRADICTS = Entry("clauses.contradicts_from", 0.5, within=(0.2, 1))
OFF_SUBJECT = Entry("clauses.off_subject_below", 0.25, within=(0, 0.6))
SHORTEST_PROSE = 60
"""In characters. Less is a name or a label, and it takes knowledge of the world to judge one."""


@dataclass(frozen=True)
class Reading:
    """What the entailment model made of one row. Each clause has the reranker's score."""

    row: Row
    clauses: Sequence[Row]
    odds: Sequence[Entailment]
    context: CallContext

    @property
    def relevance(self) -> float:
        return max(clause.score for clause in self.clauses)

    @property
    def entailment(self) -> float:
        return max(odds.entailment for odds in self.odds)

    @property
    def contradiction(self) -> float:
        """The model finds contradictions between texts that have nothing to do with each other, so those don't count."""
        return max(self._contradictions())

    @property
    def supports(self) -> bool:
        """A clause that bears the claim out beats one against it, as an exception beats its rule."""
        return self.entailment >= self.context.harness[SUPPORTS]

    @property
    def contradicts(self) -> bool:
        return not self.supports and self.contradiction >= self.context.harness[CONTRADICTS]

    @property
    def may_support(self) -> bool:
        """Neither is clear, but it leans towards support."""
        harness = self.context.harness
        leans = self.entailment >= harness[MAY_SUPPORT] and self.relevance >= harness[OFF_SUBJECT]
        return leans and not (self.supports or self.contradicts)

    def excerpt(self, count: int | None = None) -> Row:
        """The row cut down to the clauses that were read, or to so many that weigh most."""
        weights = self._contradictions() if self.contradicts else [odds.entailment for odds in self.odds]
        if not (self.supports or self.contradicts or self.may_support):
            weights = [clause.score for clause in self.clauses]
        chosen = [self.clauses[at] for at in sorted(range(len(weights)), key=lambda at: -weights[at])[:count]]
        return excerpt(self.row, chosen)

    def _contradictions(self) -> list[float]:
        least = self.context.harness[OFF_SUBJECT]
        pairs = zip(self.clauses, self.odds, strict=True)
        return [odds.contradiction if clause.score >= least else 0 for clause, odds in pairs]


async def read_rows(
    entailer: Entailer, claim: str, rows: Sequence[Row], nearest: Sequence[Sequence[Row]], context: CallContext
) -> list[Reading | None]:
    """`nearest` has each row's clauses, the nearest first. A row with none gets `None`."""
    await confirm_reading(
        [wording(clause) + claim for clauses in nearest for clause in clauses[: context.harness[CLAUSES]]], context
    )
    calls = [_read(entailer, claim, row, clauses, context) for row, clauses in zip(rows, nearest, strict=True)]
    return await with_progress("Reading", calls, context)


def excerpt(row: Row, clauses: Sequence[Row]) -> Row:
    """The row cut down to these clauses of it, in reading order."""
    sources = dict.fromkeys(source for clause in clauses for source in clause.sources)
    text = " ".join(clause.text for clause in clauses if clause.text) if row.text or not row.origin else ""
    return row.but(sources=tuple(sorted(sources, key=lambda source: source.lines)), text=text)


def is_label(row: Row) -> bool:
    """Whether it is a few words of the caller's own, or an extracted record. The entailment model reads only prose."""
    if row.origin:
        return bool(row.fields) and not row.document
    return len(row.in_context()) < SHORTEST_PROSE


async def _read(
    entailer: Entailer, claim: str, row: Row, nearest: Sequence[Row], context: CallContext
) -> Reading | None:
    """In order, until a clause bears the claim out. After the first, those off its subject are passed over."""
    clauses, odds = list[Row](), list[Entailment]()
    for clause in nearest[: context.harness[CLAUSES]]:
        if clauses and clause.score < context.harness[OFF_SUBJECT]:
            continue
        clauses.append(clause)
        odds.append(await entailer.judge(wording(clause), claim, context))
        if odds[-1].entailment >= context.harness[SUPPORTS]:
            break
    return Reading(row, clauses, odds, context) if clauses else None
