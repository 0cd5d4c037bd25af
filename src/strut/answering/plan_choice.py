"""Choose the plan for a question: by the rules if they can answer exactly, and otherwise by what the model says it asks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from strut.answering.planner import write_plan
from strut.answering.previous_turn import leans_on_earlier, turns_of
from strut.answering.request import LONGEST_QUESTION, AnswerRequest
from strut.answering.research import Research
from strut.answering.understanding import Understanding
from strut.base.errors import InputError
from strut.base.progress import Notice, Report
from strut.base.safe_text import listed
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.plans.library.bindings import missing_conditions
from strut.plans.library.library import Library, LibraryPlan
from strut.plans.library.matching import Matcher, PlanMatch
from strut.plans.plan import Plan
from strut.tool_gateway import ToolGateway

GUESSES: dict[str, set[str]] = {
    **{name: set() for name in ("lookup", "survey", "comparison", "summary")},
    "document-comparison": {"yes_no"},
    "history": {"explanation", "briefing", "survey"},
    "themes": {"survey", "briefing", "all"},
}
"""The built-in plans that the rules choose by a word or two, each with the shapes that confirm the guess."""

Chosen = tuple[Plan, str, PlanMatch]
"""The plan, its source, and the bindings that the question gives it."""


@dataclass
class PlanChoice:
    request: AnswerRequest
    matcher_for: Callable[[str, Report], Matcher]
    library: Library
    tools: ToolGateway
    model: ModelGateway | None
    context: CallContext

    async def choose(self) -> Chosen:
        matcher = await self.context.blocking(partial(self.matcher_for, self.request.text))
        chosen = await self._by_rules(matcher)
        if self.model and not (chosen and _is_exact(chosen)):
            await self.model.preload()
        if self.request.follows and not (chosen and _is_exact(chosen)):
            question = await self._standalone()
            matcher = await self.context.blocking(partial(self.matcher_for, question[:LONGEST_QUESTION]))
            chosen = await self._by_rules(matcher)
        if chosen is None:
            return await self._written(matcher)
        return await self._understood(chosen, matcher) if self.model and self._is_a_guess(chosen) else chosen

    @cached_property
    def _plans(self) -> list[LibraryPlan]:
        plans = [] if self.request.replan else self.library.all(self.context.harness)
        for error in filter(None, (entry.listing.error for entry in plans)):
            self.context.report(Notice(error))
        return plans

    @cached_property
    def _built_in(self) -> dict[str, Plan]:
        return {entry.listing.name: entry.plan for entry in self._plans if entry.plan and not entry.listing.file}

    async def _by_rules(self, matcher: Matcher) -> Chosen | None:
        if named := self.request.plan:
            return named, self.request.source, await self.context.blocking(lambda report: matcher.named(named))
        ranked = await self.context.blocking(lambda report: matcher.ranked(self._plans, self.request.dimensions))
        return next(((plan, "library", match) for match, plan in ranked if not match.passed_over), None)

    async def _standalone(self) -> str:
        """With no model to rewrite it, a question that leans on the one before is read together with that."""
        text, turns = self.request.text, turns_of(self.context.run.earlier)
        if self.model:
            return await Understanding(self.model, self.context.within("understand")).standalone(text, turns)
        return f"{text} {turns[-1].question}" if leans_on_earlier(text) and turns else text

    def _is_a_guess(self, chosen: Chosen) -> bool:
        plan = chosen[0]
        if self.request.plan or self.request.dimensions or plan != self._built_in.get(plan.name):
            return False
        return plan.name in GUESSES

    async def _understood(self, guess: Chosen, matcher: Matcher) -> Chosen:
        assert self.model
        understanding = Understanding(self.model, self.context.within("understand"))
        reading = await understanding.interpret(matcher.readings, matcher.context)
        if reading is None or reading.bindings["shape"] in GUESSES[guess[0].name]:
            return guess
        match = PlanMatch(name=reading.plan, score=1, reading=reading.said, bindings=reading.bindings, unapplied=[])
        return self._built_in[reading.plan], "library", match

    async def _written(self, matcher: Matcher) -> Chosen:
        request, plans = self.request, self._plans
        if not self.model and request.dimensions and plans:
            known = sorted({f"{key}={value}" for entry in plans for key, value in entry.listing.dimensions.items()})
            raise InputError(
                f"No plan matched the question and those dimensions. The library's dimensions are {listed(known)}."
            )
        if not self.model:
            cause = "--replan was given" if request.replan else "No plan matched the question"
            raise InputError(f"{cause}, and writing a plan needs a language model. Choose one with --model.")
        context = self.context.within("planner")
        plan = await write_plan(matcher.question, matcher.context, self.model, self.tools.tools, context)
        unapplied = missing_conditions(plan, matcher.readings[0].conditions)
        reading = "a plan that the model wrote, which `strut plan save` keeps"
        return plan, "planner", PlanMatch(name=plan.name, score=0, reading=reading, bindings={}, unapplied=unapplied)


def does_research(plan: Plan) -> bool:
    return any(step.tool == Research.name for step in plan.steps)


def _is_exact(chosen: Chosen) -> bool:
    plan, _, match = chosen
    return not (plan.name in GUESSES or does_research(plan) or match.unapplied)
