"""Answer a question, or run a given plan: bring the corpora up to date, adopt a plan, run it, and count how it fared."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field

from strut.answering.follow_ups import follow
from strut.answering.planner import write_plan
from strut.base.data_model import Data
from strut.base.errors import BudgetExhausted, InputError, ModelError, NotApproved
from strut.base.harness import Harness
from strut.base.progress import Notice, Report
from strut.base.safe_text import counted, listed
from strut.evidence.row_loader import RowLoader
from strut.evidence.rows import Row
from strut.evidence.scope import Scope
from strut.index import KnowledgeBase
from strut.index.corpora import existing
from strut.journal import CallContext, RunState
from strut.journal.events import PlanAdopted
from strut.models.llm.gateway import ModelGateway
from strut.operators import OPERATORS
from strut.plans.bundling import Bundling
from strut.plans.library.bindings import absent_from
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
    """What the user asked for, as the journal keeps it: a question, a plan, or both."""

    text: str = Field("", max_length=LONGEST_QUESTION)
    plan: Plan | None = None
    source: str = "library"
    origin: str = ""
    """How errors name the plan."""
    bindings: dict[str, Any] = {}
    dimensions: dict[str, str] = {}
    paths: list[str] = []
    corpora: list[str] = []
    where: str = ""
    follows: str | None = None
    """The run before it in a conversation."""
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
        """Starts or continues: a run that has adopted its plan goes straight back to it."""
        run = context.run
        if (adopted := run.state.plans.get(context.path)) is None:
            run.emit(adopted := await self._adopt(request, context))
        if request.dry_run:
            return
        plan = Plan.model_validate(adopted.plan)
        try:
            await run_plan(plan, adopted.bindings, self.tools, context, request.bundle)
        except (ModelError, BudgetExhausted, NotApproved):
            # A server that is down, a spent budget or a person's no is no fault of the plan.
            raise
        except Exception:
            self._count(plan, run.state, failed=True)
            raise
        self._count(plan, run.state, failed=False)

    def matcher(self, text: str, scope: Scope, effort: Effort, harness: Harness, report: Report) -> Matcher:
        with self.knowledge.document_store() as shelf:
            # Words are known from all of the corpora, so that a value that the scope lacks still counts as none.
            rows = [Row(document=origin) for origin in shelf.scan(scope.corpora, "", report)]
            vocabulary = Vocabulary(
                RowLoader(shelf).columns([*rows, *(row for row in scope.among or () if row.fields)]), scope.corpora
            )
        setting = QuestionContext(
            vocabulary, self.knowledge.catalog(report), scope.corpora, harness, effort, bool(self.model)
        )
        others = [name for name in self.knowledge.corpora.all() if name not in scope.corpora]
        return Matcher(text, setting, self.knowledge.embedder(report), others)

    def _count(self, plan: Plan, state: RunState, *, failed: bool) -> None:
        """The plan that carries a single call is not the library's."""
        if state.start.command not in {"tool", "exec", "index"}:
            self.library.count(state.run, plan, failed=failed)

    async def _adopt(self, request: AnswerRequest, context: CallContext) -> PlanAdopted:
        scope = Scope(corpora=await context.blocking(partial(self._refresh, request)), where=request.where)
        inherited: dict[str, Any] = {}
        is_open = len(scope.corpora) > 1 and not request.follows
        if named := named_corpora(request.text, scope.corpora) if is_open else []:
            scope = scope.but(corpora=named)
        if request.follows:
            before = context.run.journal.state(request.follows)
            scope, inherited = follow(request.text, scope, before, named=bool(request.corpora or request.paths))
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
            own = Scope.model_validate(plan.default_bindings.get(SCOPE, {}))
            is_named = request.corpora or request.paths or named or not own.corpora
            scope = scope.but(
                where=",".join(filter(None, [scope.where, own.where])),
                corpora=scope.corpora if is_named else own.corpora,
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
        """The plan, its source, and how the question is bound to it."""
        if named := request.plan:
            return named, request.source, await context.blocking(lambda report: matcher.named(named))
        plans = [] if request.replan else self.library.all(context.harness)
        for broken in filter(None, (each.listing.error for each in plans)):
            context.report(Notice(broken))
        for match, plan in await context.blocking(lambda report: matcher.ranked(plans, request.dimensions)):
            if not match.passed_over:
                return plan, "library", match
        if not self.model and request.dimensions and plans:
            known = sorted({f"{key}={value}" for each in plans for key, value in each.listing.dimensions.items()})
            raise InputError(f"No plan for this question has those dimensions. The library has {listed(known)}.")
        if not self.model:
            raise InputError("No plan in the library is to be used, and writing one takes a language model.")
        plan = await write_plan(request.text, matcher.setting, self.model, self.tools.tools, context.within("planner"))
        unapplied = absent_from(plan, matcher.readings[0].conditions)
        reading = "a plan that the model wrote, which `strut plan save` keeps"
        return plan, "planner", PlanMatch(name=plan.name, score=0, reading=reading, bindings={}, unapplied=unapplied)

    def _refresh(self, request: AnswerRequest, report: Report) -> list[str]:
        corpora = self.knowledge.corpora
        is_read = not request.plan or reads_index(request.plan)
        if not (request.text or request.paths or request.corpora or (is_read and corpora.all())):
            return []
        named = corpora.select(request.corpora) if request.corpora or not request.paths else []
        indexed = [self.knowledge.index(corpora.define([existing(path)]), report) for path in request.paths]
        indexed += self.knowledge.refresh(named, report)
        for result in indexed:
            if result.skipped and (result.added or result.updated):
                count = counted(len(result.skipped), "item")
                report(Notice(f"Skipped {count} in {result.corpus}. `strut index` says which, and why."))
        return sorted({result.corpus for result in indexed} | {corpus.name for corpus in named})


def reads_index(plan: Plan) -> bool:
    return any(canonical_name(step.tool) in OPERATORS for step in plan.steps)
