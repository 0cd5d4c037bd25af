"""Have the entailment model read the nearest clauses of rows against a claim."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from strut.base.config.harness import Entry
from strut.evidence.cost_estimates import confirm_reading
from strut.evidence.entailer import Entailer
from strut.evidence.operator_rows import Row
from strut.evidence.selection.clauses import wording
from strut.evidence.selection.criteria import what_is_denied
from strut.evidence.selection.yes_no_judge import with_progress
from strut.journal import CallContext
from strut.models.encoders.entailment import Entailment

SUPPORTS = Entry("clauses.supports_from", 0.8, within=(0.5, 1))
CONTRADICTS = Entry("clauses.contradicts_from", 0.5, within=(0.2, 1))
LEANS_AGAINST = Entry("clauses.leans_to_contradiction_from", 0.15, within=(0.005, 0.5))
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
    def weightiest(self) -> list[Row]:
        """Its clauses, from the one that says most about the claim."""
        if self.supports:
            weights = [odds.entailment for odds in self.odds]
        elif self.contradicts:
            weights = self._contradictions()
        else:
            weights = [1 - odds.neutral for odds in self.odds]
        return [self.clauses[at] for at in sorted(range(len(weights)), key=lambda at: -weights[at])]

    def excerpt(self, count: int | None = None) -> Row:
        """The row cut down to the clauses that were read, or to so many that weigh most."""
        return excerpt(self.row, self.weightiest[:count])

    async def with_clause(self, clause: Row, claim: str, entailer: Entailer) -> "Reading":
        """With this clause read too, unless another already bears the claim out."""
        if self.supports or clause in self.clauses:
            return self
        odds = await _judge(entailer, clause, claim, self.context)
        return replace(self, clauses=[*self.clauses, clause], odds=[*self.odds, odds])

    def _contradictions(self) -> list[float]:
        least = self.context.harness[OFF_SUBJECT]
        pairs = zip(self.clauses, self.odds, strict=True)
        return [odds.contradiction if clause.score >= least else 0 for clause, odds in pairs]


async def read_rows(
    entailer: Entailer, claim: str, rows: Sequence[Row], nearest: Sequence[Sequence[Row]], context: CallContext
) -> list[Reading | None]:
    """`nearest` has the clauses to read of each row, the nearest first. A row with none gets `None`."""
    await confirm_reading([wording(clause) + claim for clauses in nearest for clause in clauses], context)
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
    for clause in nearest:
        if clauses and clause.score < context.harness[OFF_SUBJECT]:
            continue
        clauses.append(clause)
        odds.append(await _judge(entailer, clause, claim, context))
        if odds[-1].entailment >= context.harness[SUPPORTS]:
            break
    return Reading(row, clauses, odds, context) if clauses else None


async def _judge(entailer: Entailer, clause: Row, claim: str, context: CallContext) -> Entailment:
    """The model takes a "not" in a claim as a sign of contradiction. So a clause must affirm what such a claim denies."""
    odds = await entailer.judge(wording(clause), claim, context)
    if odds.contradiction < context.harness[LEANS_AGAINST] or not (denied := what_is_denied(claim)):
        return odds
    against = min(odds.contradiction, (await entailer.judge(wording(clause), denied, context)).entailment)
    return Entailment(odds.entailment, 1 - odds.entailment - against, against)
