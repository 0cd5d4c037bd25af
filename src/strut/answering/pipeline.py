"""Answer a question or run a given plan: update the index, choose a plan, run it, and record whether it failed."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field

from strut.answering.planner import write_plan
from strut.answering.previous_turn import follow
from strut.base.config.harness import Harness
from strut.base.data_model import Data
from strut.base.errors import BudgetExhausted, InputError, ModelError, NotApproved
from strut.base.progress import Notice, Report
from strut.base.safe_text import counted, listed
from strut.evidence.document_scope import Scope
from strut.evidence.operator_rows import Row
from strut.evidence.row_loader import RowLoader
from strut.index.corpora import existing
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext, RunState
from strut.journal.events import PlanAdopted
from strut.models.llm.gateway import ModelGateway
from strut.operators import OPERATORS
from strut.plans.bundling import Bundling
from strut.plans.library.bindings import missing_conditions
from strut.plans.library.library import Library
from strut.plans.library.matching import Matcher, PlanMatch
from strut.plans.nexus_format import canonical_name
from strut.plans.plan import Plan
from strut.plans.scheduler import run_plan
from strut.plans.validation import SCOPE, require_valid
from strut.questions import QuestionContext
from strut.questions.interpretation import Effort
from strut.questions.named_corpora import named_corpora
from strut.tables.phrasing import Vocabulary
from strut.tool_gateway import ToolGateway

LONGEST_QUESTION = 4000


class AnswerRequest(Data):
    """What the user asked for, as the journal stores it: a question, a plan, or both."""

    text: str = Field("", max_length=LONGEST_QUESTION)
    plan: Plan | None = None
    source: str = "library"
    origin: str = ""
    """The plan's name in error messages."""
    bindings: dict[str, Any] = {}
    dimensions: dict[str, str] = {}
    paths: list[str] = []
    corpora: list[str] = []
    where: str = ""
    follows: str | None = None
    """The previous run in the conversation."""
    effort: Effort = "normal"
    bundle: Bundling = "auto"
    replan: bool = False
    dry_run: bool = False
    reuse_replies: bool = True


@dataclass(frozen=True)
class AnswerPipeline:
    knowledge: KnowledgeBase
    library: Library
    tools: ToolGateway
    model: ModelGateway | None

    async def run(self, request: AnswerRequest, context: CallContext) -> None:
        """Start or resume. A run that has already chosen its plan continues with that plan."""
        run = context.run
        if (adopted := run.state.plans.get(context.path)) is None:
            run.emit(adopted := await self._adopt(request, context))
        if request.dry_run:
            return
        plan = Plan.model_validate(adopted.plan)
        try:
            await run_plan(plan, adopted.bindings, self.tools, context, request.bundle)
        except (ModelError, BudgetExhausted, NotApproved):
            # A model error, a spent budget or a denied approval does not count against the plan.
            raise
        except Exception:
            self._count(plan, run.state, failed=True)
            raise
        self._count(plan, run.state, failed=False)

    def matcher(self, text: str, scope: Scope, effort: Effort, harness: Harness, report: Report) -> Matcher:
        with self.knowledge.document_store() as store:
            # Ignore `scope.where` here, so that a value that it filters out is still recognised, and counts as zero.
            rows = [Row(document=origin) for origin in store.scan(scope.corpora, "", report)]
            vocabulary = Vocabulary(
                RowLoader(store).columns([*rows, *(row for row in scope.among or () if row.fields)]), scope.corpora
            )
        question_context = QuestionContext(
            vocabulary, self.knowledge.catalog(report), scope.corpora, harness, effort, bool(self.model)
        )
        others = [name for name in self.knowledge.corpora.all() if name not in scope.corpora]
        return Matcher(text, question_context, partial(self.knowledge.embedder, report), others)

    def _count(self, plan: Plan, state: RunState, *, failed: bool) -> None:
        """These commands make up a plan for one call. It is not in the library, so it is not counted."""
        if state.start.command not in {"tool", "exec", "index"}:
            self.library.count(state.run, plan, failed=failed)

    async def _adopt(self, request: AnswerRequest, context: CallContext) -> PlanAdopted:
        scope = Scope(corpora=await context.blocking(partial(self._refresh, request)), where=request.where)
        inherited: dict[str, Any] = {}
        named = named_corpora(request.text, scope.corpora) if len(scope.corpora) > 1 and not request.follows else []
        if named:
            scope = scope.but(corpora=named)
        if request.follows:
            previous = context.run.journal.state(request.follows)
            scope, inherited = follow(request.text, scope, previous, named=bool(request.corpora or request.paths))
        if request.plan and not request.text:
            plan, source, match = request.plan, request.source, None
        else:
            matcher = await context.blocking(
                partial(self.matcher, request.text, scope, request.effort, context.harness)
            )
            plan, source, match = await self._choose(request, matcher, context)

        bindings = {name: value for name, value in inherited.items() if name in plan.bindings()}
        bindings |= (match.bindings if match else {}) | request.bindings
        if request.text or request.corpora or request.paths or request.where:
            plan_scope = Scope.model_validate(plan.default_bindings.get(SCOPE, {}))
            is_named = request.corpora or request.paths or named or not plan_scope.corpora
            scope = scope.but(
                where=",".join(filter(None, [scope.where, plan_scope.where])),
                corpora=scope.corpora if is_named else plan_scope.corpora,
            )
            bindings[SCOPE] = scope.model_dump(mode="json", exclude_defaults=True)
        warnings = require_valid(plan, bindings, self.tools.tools, request.origin)
        for warning in warnings if request.origin else ():
            context.report(Notice(f"{request.origin}: {warning}."))
        adopted = PlanAdopted(path=context.path, plan=plan.model_dump(mode="json"), source=source, bindings=bindings)
        if match is None:
            return adopted
        among = "" if scope.among is None else f", among the {counted(len(scope.among), 'row')} of the answer before"
        among += f", in {listed(named)}" if named else ""
        return adopted.but(reading=match.reading + among, unapplied=match.unapplied)

    async def _choose(
        self, request: AnswerRequest, matcher: Matcher, context: CallContext
    ) -> tuple[Plan, str, PlanMatch]:
        """The plan, its source, and the bindings that the question gives it."""
        if named := request.plan:
            return named, request.source, await context.blocking(lambda report: matcher.named(named))
        plans = [] if request.replan else self.library.all(context.harness)
        for error in filter(None, (entry.listing.error for entry in plans)):
            context.report(Notice(error))
        for match, plan in await context.blocking(lambda report: matcher.ranked(plans, request.dimensions)):
            if not match.passed_over:
                return plan, "library", match
        if not self.model and request.dimensions and plans:
            known = sorted({f"{key}={value}" for entry in plans for key, value in entry.listing.dimensions.items()})
            raise InputError(
                f"No plan matched the question and those dimensions. The library's dimensions are {listed(known)}."
            )
        if not self.model:
            cause = "--replan was given" if request.replan else "No plan matched the question"
            raise InputError(f"{cause}, and writing a plan needs a language model. Choose one with --model.")
        plan = await write_plan(request.text, matcher.context, self.model, self.tools.tools, context.within("planner"))
        unapplied = missing_conditions(plan, matcher.readings[0].conditions)
        reading = "a plan that the model wrote, which `strut plan save` keeps"
        return plan, "planner", PlanMatch(name=plan.name, score=0, reading=reading, bindings={}, unapplied=unapplied)

    def _refresh(self, request: AnswerRequest, report: Report) -> list[str]:
        corpora = self.knowledge.corpora
        uses_index = not request.plan or reads_index(request.plan)
        if not (request.text or request.paths or request.corpora or (uses_index and corpora.all())):
            return []
        named = corpora.select(request.corpora) if request.corpora or not request.paths else []
        indexed = [self.knowledge.index(corpora.define([existing(path)]), report) for path in request.paths]
        indexed += self.knowledge.refresh(named, report)
        for result in indexed:
            if result.skipped and (result.added or result.updated):
                count = counted(len(result.skipped), "item")
                report(Notice(f"Skipped {count} in {result.corpus}. Run `strut index` to see the reasons."))
        return sorted({result.corpus for result in indexed} | {corpus.name for corpus in named})


def reads_index(plan: Plan) -> bool:
    return any(canonical_name(step.tool) in OPERATORS for step in plan.steps)
