"""Choose a plan for a question, by its dimensions, its meaning and the corpora in scope.

A built-in plan scores the confidence of the question's interpretation. A project's plan scores the similarity of its
description to the question.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.evidence.document_scope import Scope
from strut.models.encoders.embedder import Embedder
from strut.plans.library import mismatch_checks
from strut.plans.library.bindings import FilledBindings, bind
from strut.plans.library.library import SAVED, LibraryPlan, PlanInfo
from strut.plans.plan import Plan
from strut.plans.validation import SCOPE
from strut.questions import Interpretation, QuestionContext, read

FLOOR = Entry("matching.floor", 0.4, within=(0.2, 0.7))
SAVED_FLOOR = Entry("matching.floor_for_a_saved_run", 0.55, within=(0.3, 0.9))
OWN_CORPUS = Entry("matching.bonus_for_own_corpus", 1.15)
MAX_FAILURES = 3


class PlanMatch(Data):
    name: str
    score: float
    reading: str
    bindings: dict[str, Any]
    unapplied: list[str]
    passed_over: str | None = None
    """Why the plan was rejected, whatever its score."""


@dataclass(frozen=True)
class Matcher:
    question: str
    context: QuestionContext
    embedder: Callable[[], Embedder]
    """Called only if the project has plans of its own."""
    other_corpora: Sequence[str] = ()

    @cached_property
    def readings(self) -> list[Interpretation]:
        return read(self.question, self.context)

    def ranked(self, plans: Sequence[LibraryPlan], dimensions: Mapping[str, str]) -> list[tuple[PlanMatch, Plan]]:
        """Best first, with rejected plans last."""
        matches = []
        for info, plan in ((entry.listing, entry.plan) for entry in plans if entry.plan):
            match = self._project_plan(info, plan) if info.source == "project" else self._built_in(plan)
            if match:
                matches.append((match.but(passed_over=self._rejection(match, plan, dimensions)), plan))
        return sorted(matches, key=lambda pair: (bool(pair[0].passed_over), -pair[0].score))

    def named(self, plan: Plan) -> PlanMatch:
        """Fill the bindings of a plan that the user chose."""
        if (match := self._built_in(plan)) and plan.bindings().issuperset(match.bindings):
            return match
        return _match(plan.name, 1, bind(plan, self.question, self.readings, self.context))

    def _built_in(self, plan: Plan) -> PlanMatch | None:
        for reading in self.readings:
            if reading.plan == plan.name:
                parts = {"bindings": reading.bindings, "unapplied": reading.unapplied}
                return PlanMatch(name=plan.name, score=reading.confidence, reading=reading.said, **parts)
        return None

    def _project_plan(self, info: PlanInfo, plan: Plan) -> PlanMatch:
        asked, context = self.readings[0], self.context
        question, description = self.embedder().embed([self.question, plan.description or plan.name])
        in_scope = not set(plan.tags).isdisjoint(context.corpora)
        score = round(float(question @ description) * (context.harness[OWN_CORPUS] if in_scope else 1), 3)
        if SAVED in plan.tags:
            is_a_query = "sql" in plan.default_bindings
            bound = FilledBindings({}, [] if is_a_query else list(asked.unapplied))
            reasons = list(mismatch_checks.of_saved_plan(plan.description, self.question, asked, context))
            reasons += mismatch_checks.of_saved_query(plan.description, self.question) if is_a_query else ()
            saved_scope = Scope.model_validate(plan.default_bindings.get(SCOPE, {}))
            if saved_scope.where or (saved_scope.corpora and set(saved_scope.corpora) != set(context.corpora)):
                reasons.append("it was saved for other documents")
        else:
            bound = bind(plan, self.question, self.readings, context)
            given = {*bound.bindings, *plan.default_bindings}
            reasons = [f"the question does not supply {name}" for name in plan.required_bindings if name not in given]
            reasons += [f"it can't apply the condition {condition}" for condition in bound.unapplied]
            reasons += mismatch_checks.of_written_plan(plan.description, bound.bindings, self.question, asked, context)
        if info.failures == info.uses >= MAX_FAILURES:
            reasons.insert(0, f"it has failed {info.failures} times, and never succeeded")
        if not in_scope and not set(plan.tags).isdisjoint(self.other_corpora):
            reasons.insert(0, "it is tagged for another corpus")
        return _match(info.name, score, bound).but(passed_over=next(iter(reasons), None))

    def _rejection(self, match: PlanMatch, plan: Plan, dimensions: Mapping[str, str]) -> str | None:
        for key, value in dimensions.items():
            if plan.dimensions.get(key) != value:
                return f"it lacks the dimension {key}={value}"
        if match.passed_over or dimensions:
            return match.passed_over
        floor = self.context.harness[SAVED_FLOOR if SAVED in plan.tags else FLOOR]
        return "its score is too low" if match.score < floor else None


def _match(name: str, score: float, bound: FilledBindings) -> PlanMatch:
    reading = ", ".join([f"run the plan {name}", *(f"{key}: {value}" for key, value in bound.bindings.items())])
    return PlanMatch(name=name, score=score, reading=reading, bindings=bound.bindings, unapplied=bound.unapplied)
