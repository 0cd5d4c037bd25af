"""Answer a question or run a given plan: update the index, choose a plan, run it, and record whether it failed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from strut.answering.candidates import Candidates, does_research
from strut.answering.earlier_query import EarlierQuery, earlier_query
from strut.answering.plan_choice import PlanChoice
from strut.answering.previous_turn import follow, leans_on_earlier
from strut.answering.request import AnswerRequest
from strut.answering.table_plans import TablePlans
from strut.base.config.harness import Harness
from strut.base.errors import BudgetExhausted, ModelError, NotApproved
from strut.base.progress import Notice, Report
from strut.base.safe_text import counted, listed
from strut.evidence.document_scope import Scope
from strut.evidence.operator_rows import Row
from strut.evidence.row_loader import RowLoader
from strut.evidence.table_scope import TableScope
from strut.index.corpora import existing
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext, RunState
from strut.journal.events import PlanAdopted
from strut.models.llm.gateway import ModelGateway
from strut.operators import OPERATORS
from strut.plans.library.library import Library
from strut.plans.library.matching import Matcher, PlanMatch
from strut.plans.nexus_format import canonical_name
from strut.plans.plan import Plan
from strut.plans.scheduler import run_plan
from strut.plans.validation import SCOPE, require_valid
from strut.questions import QuestionContext
from strut.questions.interpretation import Effort
from strut.questions.named_corpora import named_corpora
from strut.tables.columns import Columns
from strut.tables.phrasing import Vocabulary
from strut.tool_gateway import ToolGateway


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

    def matches(
        self, text: str, report: Report, *, scope: Scope, dimensions: Mapping[str, str], harness: Harness
    ) -> list[PlanMatch]:
        """The plans that the question would be answered by, best first. The index is taken as it is."""
        if len(scope.corpora) > 1 and (named := named_corpora(text, scope.corpora)):
            scope = scope.but(corpora=named)
        matcher = partial(self._matcher, text, report, scope=scope, effort="normal", harness=harness)
        tables = (
            self._table_plans(text, report, scope=scope, earlier=None) if scope.corpora and not dimensions else None
        )
        candidates = Candidates(matcher, tables, self.library.all(harness), None, "library", dimensions)
        return candidates.ranking(has_model=bool(self.model))

    def _matcher(self, text: str, report: Report, *, scope: Scope, effort: Effort, harness: Harness) -> Matcher:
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

    def _table_plans(self, text: str, report: Report, *, scope: Scope, earlier: EarlierQuery | None) -> TablePlans:
        setting = QuestionContext(
            Vocabulary(Columns([])), self.knowledge.catalog(report), scope.corpora, has_model=bool(self.model)
        )
        return TablePlans(text, TableScope(self.knowledge, scope), setting, earlier)

    def _count(self, plan: Plan, state: RunState, *, failed: bool) -> None:
        """These commands make up a plan for one call. It is not in the library, so it is not counted."""
        if state.start.command not in {"tool", "exec", "index"}:
            self.library.count(state.run, plan, failed=failed)

    async def _adopt(self, request: AnswerRequest, context: CallContext) -> PlanAdopted:
        scope = Scope(corpora=await context.blocking(partial(self._refresh, request)), where=request.where)
        inherited: dict[str, Any] = {}
        earlier = None
        named = named_corpora(request.text, scope.corpora) if len(scope.corpora) > 1 and not request.follows else []
        if named:
            scope = scope.but(corpora=named)
        if request.follows:
            previous = context.run.journal.state(request.follows)
            scope, inherited = follow(request.text, scope, previous, named=bool(request.corpora or request.paths))
            if leans_on_earlier(request.text) and (earlier := earlier_query(previous, request.text)):
                # A query's result is no set of documents.
                scope = scope.but(among=None, inexact=[])
        if request.plan and not request.text:
            plan, source, match = request.plan, request.source, None
        else:
            matcher_for = partial(self._matcher, scope=scope, effort=request.effort, harness=context.harness)
            tables_for = partial(self._table_plans, scope=scope, earlier=earlier)
            plan, source, match = await PlanChoice(
                request, matcher_for, tables_for, self.library, self.tools, self.model, context
            ).choose()
        if request.follows and does_research(plan) and not any(row.document for row in scope.among or ()):
            # The passages behind an earlier answer seldom hold the next one too.
            scope = scope.but(among=None, inexact=[])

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
    return does_research(plan) or any(canonical_name(step.tool) in OPERATORS for step in plan.steps)
