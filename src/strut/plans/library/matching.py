"""Choose a plan for a question, by dimensions, meaning and scope.

A built-in plan is scored by how surely the question reads as its shape, and a project's by how near its description is.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from strut.base.data_model import Data
from strut.base.harness import Entry
from strut.evidence.scope import Scope
from strut.models.encoders.embedder import Embedder
from strut.plans.library import near_misses
from strut.plans.library.bindings import Bound, bind
from strut.plans.library.library import SAVED, LibraryPlan, PlanInfo
from strut.plans.plan import Plan
from strut.plans.validation import SCOPE
from strut.questions import Interpretation, QuestionContext, read

FLOOR = Entry("matching.floor", 0.4, within=(0.2, 0.7))
SAVED_FLOOR = Entry("matching.floor_for_a_saved_run", 0.55, within=(0.3, 0.9))
OWN_CORPUS = Entry("matching.bonus_for_own_corpus", 1.15)
FAILURES = 3


class PlanMatch(Data):
    name: str
    score: float
    reading: str
    bindings: dict[str, Any]
    unapplied: list[str]
    passed_over: str | None = None
    """Why it is not chosen, whatever its score."""


@dataclass(frozen=True)
class Matcher:
    question: str
    setting: QuestionContext
    embedder: Embedder
    other_corpora: Sequence[str] = ()

    @cached_property
    def readings(self) -> list[Interpretation]:
        return read(self.question, self.setting)

    def ranked(self, plans: Sequence[LibraryPlan], dimensions: Mapping[str, str]) -> list[tuple[PlanMatch, Plan]]:
        """Those that can be chosen come first, the best at the head."""
        found = []
        for listing, plan in ((each.listing, each.plan) for each in plans if each.plan):
            if match := (self._own(listing, plan) if listing.source == "project" else self._built_in(plan)):
                objection = next(self._objections(match, plan, dimensions), None)
                found.append((match.but(passed_over=objection), plan))
        return sorted(found, key=lambda pair: (bool(pair[0].passed_over), -pair[0].score))

    def named(self, plan: Plan) -> PlanMatch:
        """A plan that the user chose, with what the question gives it."""
        if (match := self._built_in(plan)) and plan.bindings().issuperset(match.bindings):
            return match
        return _match(plan.name, 1, bind(plan, self.question, self.readings, self.setting))

    def _built_in(self, plan: Plan) -> PlanMatch | None:
        for reading in self.readings:
            if reading.plan == plan.name:
                parts = {"bindings": reading.bindings, "unapplied": reading.unapplied}
                return PlanMatch(name=plan.name, score=reading.confidence, reading=reading.said, **parts)
        return None

    def _own(self, listing: PlanInfo, plan: Plan) -> PlanMatch:
        asked, setting = self.readings[0], self.setting
        question, description = self.embedder.embed([self.question, plan.description or plan.name])
        in_scope = not set(plan.tags).isdisjoint(setting.corpora)
        score = round(float(question @ description) * (setting.harness[OWN_CORPUS] if in_scope else 1), 3)
        if SAVED in plan.tags:
            bound = Bound({}, list(asked.unapplied))
            reasons = list(near_misses.from_saved(plan.description, self.question, asked, setting))
            own = Scope.model_validate(plan.default_bindings.get(SCOPE, {}))
            if own.where or (own.corpora and set(own.corpora) != set(setting.corpora)):
                reasons.append("it was saved for other documents")
        else:
            bound = bind(plan, self.question, self.readings, setting)
            given = {*bound.bindings, *plan.default_bindings}
            reasons = [f"the question does not supply {name}" for name in plan.required_bindings if name not in given]
            reasons += [f"it has no place for {condition}" for condition in bound.unapplied]
            reasons += near_misses.from_written(plan.description, bound.bindings, self.question, asked, setting)
        if listing.failures == listing.uses >= FAILURES:
            reasons.insert(0, f"it has failed {listing.failures} times, and never succeeded")
        if not in_scope and not set(plan.tags).isdisjoint(self.other_corpora):
            reasons.insert(0, "it is tagged for another corpus")
        return _match(listing.name, score, bound).but(passed_over=next(iter(reasons), None))

    def _objections(self, match: PlanMatch, plan: Plan, dimensions: Mapping[str, str]) -> Iterator[str]:
        for key, value in dimensions.items():
            if plan.dimensions.get(key) != value:
                yield f"it lacks the dimension {key}={value}"
        if match.passed_over:
            yield match.passed_over
        if not dimensions and match.score < self.setting.harness[SAVED_FLOOR if SAVED in plan.tags else FLOOR]:
            yield "it is not near enough"


def _match(name: str, score: float, bound: Bound) -> PlanMatch:
    return PlanMatch(
        name=name, score=score, reading=bound.said(name), bindings=bound.bindings, unapplied=bound.unapplied
    )
