"""Answer a question, or run a given plan: bring the corpora up to date, adopt a plan, run it, and count how it fared."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field

from strut.base.data import Data
from strut.base.errors import BudgetExhausted, InputError, ModelError, NotApproved
from strut.base.harness import Harness
from strut.base.progress import Notice, Report
from strut.base.text import counted
from strut.control.bundling import Bundling
from strut.control.checks import SCOPE, require_sound
from strut.control.follow_ups import follow
from strut.control.library import Library
from strut.control.matching import Matcher
from strut.control.plan import Plan
from strut.control.planner import write_plan
from strut.control.reading import Setting, read
from strut.control.reading.reading import Effort
from strut.control.scheduler import run_plan
from strut.journal import CallContext
from strut.journal.events import PlanAdopted
from strut.knowledge import KnowledgeBase
from strut.knowledge.corpora import existing
from strut.knowledge.phrasing import Vocabulary
from strut.models.gateway import ModelGateway
from strut.operators.reader import Reader
from strut.operators.rows import Row
from strut.operators.scope import Scope
from strut.tool_gateway import ToolGateway

LONGEST_QUESTION = 4000


class Request(Data):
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
class Asking:
    knowledge: KnowledgeBase
    library: Library
    tools: ToolGateway
    model: ModelGateway | None

    async def run(self, request: Request, context: CallContext) -> None:
        """Starts or continues: a run that has adopted its plan goes straight back to it."""
        run = context.run
        if (adopted := run.state.plan) is None:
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
            self.library.count(run.state.run, plan, failed=True)
            raise
        self.library.count(run.state.run, plan, failed=False)

    def matcher(self, text: str, scope: Scope, effort: Effort, harness: Harness, report: Report) -> Matcher:
        with self.knowledge.shelf() as shelf:
            # Words are known from all of the corpora, so that a value that the scope lacks still counts as none.
            rows = [Row(document=origin) for origin in shelf.scan(scope.corpora, "", report)]
            vocabulary = Vocabulary(
                Reader(shelf).columns([*rows, *(row for row in scope.among or () if row.fields)]), scope.corpora
            )
        setting = Setting(vocabulary, self.knowledge.catalog(report), scope.corpora, harness, effort, bool(self.model))
        others = [name for name in self.knowledge.corpora.all() if name not in scope.corpora]
        return Matcher(text, setting, self.knowledge.embedder(report), others)

    async def _adopt(self, request: Request, context: CallContext) -> PlanAdopted:
        scope = Scope(corpora=await context.blocking(partial(self._refresh, request)), where=request.where)
        text, extra = request.text, dict[str, Any]()
        if request.follows:
            scope, extra = follow(
                request.text,
                scope,
                context.run.journal.state(request.follows),
                named=bool(request.corpora or request.paths),
            )
        if text:
            matcher = await context.blocking(partial(self.matcher, text, scope, request.effort, context.harness))
            adopted = await self._choose(request, matcher, context)
        else:
            assert request.plan is not None
            adopted = _adopted(request.plan, request.source, {})
        plan = Plan.model_validate(adopted.plan)
        bindings = (
            adopted.bindings
            | {name: value for name, value in extra.items() if name in plan.bindings()}
            | request.bindings
        )
        if text or request.corpora or request.paths or request.where:
            bindings[SCOPE] = scope.model_dump(mode="json", exclude_defaults=True)
        warnings = require_sound(plan, bindings, self.tools.tools, request.origin)
        for warning in warnings if request.origin else ():
            context.report(Notice(f"{request.origin}: {warning}."))
        among = (
            f", among the {counted(len(scope.among), 'row')} of the answer before" if scope.among is not None else ""
        )
        return adopted.but(bindings=bindings, reading=adopted.reading and adopted.reading + among)

    async def _choose(self, request: Request, matcher: Matcher, context: CallContext) -> PlanAdopted:
        if named := request.plan:
            return await context.blocking(lambda report: _bound(named, request.source, matcher))
        plans = self.library.all(context.harness)
        for broken in filter(None, (each.listing.error for each in plans)):
            context.report(Notice(broken))
        ranked = (
            [] if request.replan else await context.blocking(lambda report: matcher.ranked(plans, request.dimensions))
        )
        if ranked and not (match := ranked[0][0]).passed_over and (plan := ranked[0][1].plan):
            return _adopted(plan, "library", match.bindings).but(reading=match.reading, unapplied=match.unapplied)
        if not self.model:
            raise InputError(
                "No plan in the library is to be used, and writing one takes a language model. See `strut plan match`."
            )
        plan = await write_plan(
            matcher.question, matcher.setting, self.model, self.tools.tools, context.within("planner")
        )
        conditions = read(matcher.question, matcher.setting)[0].conditions
        written = re.sub(r"\s", "", str(plan.steps)).casefold()
        unapplied = [str(each) for each in conditions if re.sub(r"\s", "", str(each)).casefold() not in written]
        return _adopted(plan, "planner", {}).but(
            reading="a plan that the model wrote; `strut plan save` keeps it", unapplied=unapplied
        )

    def _refresh(self, request: Request, report: Report) -> list[str]:
        corpora = self.knowledge.corpora
        if not (request.text or request.paths or request.corpora or corpora.all()):
            return []
        named = corpora.select(request.corpora) if request.corpora or not request.paths else []
        indexed = [self.knowledge.index(corpora.define([existing(path)]), report) for path in request.paths]
        indexed += self.knowledge.refresh(named, report)
        for result in indexed:
            if result.skipped and (result.added or result.updated):
                count = counted(len(result.skipped), "item")
                report(Notice(f"Skipped {count} in {result.corpus}. `strut index` says which, and why."))
        return sorted({result.corpus for result in indexed} | {corpus.name for corpus in named})


def _bound(plan: Plan, source: str, matcher: Matcher) -> PlanAdopted:
    """A plan that the user named, with what the question gives it."""
    readings = read(matcher.question, matcher.setting)
    own = (
        each
        for each in readings
        if each.plan == plan.name
        and plan.dimensions.get("scope") == "global"
        and plan.bindings().issuperset(each.bindings)
    )
    if reading := next(own, None):
        return _adopted(plan, source, dict(reading.bindings)).but(
            reading=reading.said, unapplied=list(reading.unapplied)
        )
    bindings, unapplied = matcher.fill(plan, readings)
    said = ", ".join([f"run the plan {plan.name}", *(f"{name}: {value}" for name, value in bindings.items())])
    return _adopted(plan, source, bindings).but(reading=said, unapplied=unapplied)


def _adopted(plan: Plan, source: str, bindings: dict[str, Any]) -> PlanAdopted:
    return PlanAdopted(plan=plan.model_dump(mode="json"), source=source, bindings=bindings)
