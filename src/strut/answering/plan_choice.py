"""Choose the plan for a question: by the rules if they account for every word, and otherwise with the model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from strut.answering.candidates import GUESSES, MOST_TABLES, Candidates, Chosen
from strut.answering.planner import write_plan
from strut.answering.previous_turn import leans_on_earlier, turns_of
from strut.answering.request import LONGEST_QUESTION, AnswerRequest
from strut.answering.table_plans import TablePlans
from strut.answering.understanding import Understanding
from strut.base.errors import InputError
from strut.base.progress import Notice, Report
from strut.base.safe_text import listed
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.plans.library.bindings import missing_conditions
from strut.plans.library.library import Library, LibraryPlan
from strut.plans.library.matching import Matcher, PlanMatch
from strut.tool_gateway import ToolGateway

SMALL_MOST_TABLES = 3


@dataclass
class PlanChoice:
    request: AnswerRequest
    matcher_for: Callable[[str, Report], Matcher]
    tables_for: Callable[[str, Report], TablePlans]
    library: Library
    tools: ToolGateway
    model: ModelGateway | None
    context: CallContext

    async def choose(self) -> Chosen:
        blocking, question = self.context.blocking, self.request.text
        candidates = await blocking(partial(self._candidates, question))
        if exact := await blocking(lambda report: candidates.exact()):
            return exact
        if self.model:
            await self.model.preload()
        if self.request.follows and (standalone := (await self._standalone())[:LONGEST_QUESTION]) != question:
            candidates = await blocking(partial(self._candidates, standalone))
            # With no model, it is two questions run together, of which the rules would make one.
            if self.model and (exact := await blocking(lambda report: candidates.exact())):
                return exact
        if match := await self._on_tables(candidates):
            return candidates.of_tables(match)
        if (chosen := await blocking(lambda report: candidates.for_the_text())) is None:
            return await self._written(candidates.matcher)
        is_a_guess = candidates.is_the_rules_own(chosen) and chosen[0].name in GUESSES
        if not (self.model and is_a_guess):
            return chosen
        judging = await blocking(lambda report: candidates.judging_documents())
        return judging or await self._understood(chosen, candidates)

    def _candidates(self, question: str, report: Report) -> Candidates:
        request = self.request
        tables = None if request.plan or request.dimensions or request.replan else self.tables_for(question, report)
        plans = [] if request.plan else self._plans
        matcher = partial(self.matcher_for, question, report)
        return Candidates(matcher, tables, plans, request.plan, request.source, request.dimensions)

    async def _on_tables(self, candidates: Candidates) -> PlanMatch | None:
        """`None` if the question is for the text."""
        blocking, tables = self.context.blocking, candidates.tables
        if not (tables and (samples := await blocking(lambda report: candidates.samples(MOST_TABLES)))):
            return None
        if not self.model:
            return await blocking(lambda report: candidates.without_a_model(samples))
        most = SMALL_MOST_TABLES if (await self.model.budgets(self.context)).small else None
        # Like the planner, it shows the model values, and an erasure finds such calls by this name.
        return await tables.by_model(samples[:most], self.model, self.context.within("planner"))

    @cached_property
    def _plans(self) -> list[LibraryPlan]:
        plans = [] if self.request.replan else self.library.all(self.context.harness)
        for error in filter(None, (entry.listing.error for entry in plans)):
            self.context.report(Notice(error))
        return plans

    async def _standalone(self) -> str:
        """With no model to rewrite it, a question that leans on the one before is read together with that."""
        text, turns = self.request.text, turns_of(self.context.run.earlier)
        if self.model:
            return await Understanding(self.model, self.context.within("understand")).standalone(text, turns)
        return f"{text} {turns[-1].question}" if leans_on_earlier(text) and turns else text

    async def _understood(self, guess: Chosen, candidates: Candidates) -> Chosen:
        assert self.model
        matcher = candidates.matcher
        understanding = Understanding(self.model, self.context.within("understand"))
        reading = await understanding.interpret(matcher.readings, matcher.context)
        if reading is None or reading.bindings["shape"] in GUESSES[guess[0].name]:
            return guess
        match = PlanMatch(name=reading.plan, score=1, reading=reading.said, bindings=reading.bindings, unapplied=[])
        return candidates.built_in[reading.plan], "library", match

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
