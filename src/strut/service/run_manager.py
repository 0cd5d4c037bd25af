"""Wires the journal, the gateways and the control plane together, and starts and resumes runs on them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from strut.agent import Outcome, Task, outcome_of
from strut.agent.reflect_tool import Reflect
from strut.answering.answer import Answer, answer_of
from strut.answering.pipeline import AnswerPipeline, AnswerRequest
from strut.base.concurrency import in_thread
from strut.base.data_model import Data, explain
from strut.base.errors import InputError, StrutError
from strut.base.harness import Harness
from strut.base.progress import Approve, Notice, auto_approve
from strut.base.safe_text import listed
from strut.base.settings import Settings
from strut.code.navigator import CodeNavigator
from strut.index import KnowledgeBase
from strut.journal import CallContext, Journal, Run, RunState, Watch, step
from strut.journal.checkpoint import Checkpoint
from strut.journal.events import RunStarted
from strut.models.decisions import looks_hard
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.model_pool import NONE, ModelPool
from strut.operators import OPERATORS
from strut.plans.bundling import Bundle
from strut.plans.library.library import Library
from strut.plans.library.search_tool import PlanSearch
from strut.plans.nexus_format import canonical_name
from strut.plans.plan import Plan
from strut.plans.scheduler import UnmetExpectation
from strut.plans.validation import require_valid
from strut.presentation.results import UNDO, Result, Undone, result_of
from strut.service.broad_folders import approve_acting
from strut.service.run_driver import drive
from strut.service.run_history import RunHistory, approve_undoing
from strut.service.workspace_services import NEEDS_MODEL, STRATEGIES, RunToolset, WorkspaceServices
from strut.tool_gateway import Capability, Tool, ToolGateway
from strut.tool_gateway.policy import profile_named, simplify_profile
from strut.tools.undo import UndoInput

Asked = TypeVar("Asked", bound=Data)


class RunStopped(StrutError):
    """A run ended before it was complete. `result` holds what it had, and the run can be resumed."""

    def __init__(self, result: Result, cause: StrutError) -> None:
        super().__init__(result.error.message if result.error else str(cause))
        self.result = result
        self.code = cause.code
        self.exit_status = cause.exit_status
        self.__cause__ = cause


class RunManager:
    def __init__(
        self,
        code: CodeNavigator,
        state: Path,
        knowledge: KnowledgeBase,
        settings: Settings,
        harness: Harness,
        watch: Watch,
        approve: Approve,
    ) -> None:
        self.harness = harness.checked()
        self.journal = Journal(state)
        self.library = Library(code.workspace.root, knowledge.user_db)
        self.workbench = WorkspaceServices(code, state, settings, watch)
        self.past = RunHistory(self.journal, self.workbench.history)
        self.knowledge = knowledge
        self._settings = settings
        self._watch = watch
        self._approve = approve
        self._may_act = False
        self._models = ModelPool(settings, knowledge.embedder, knowledge.workers)

    def model(self) -> ModelGateway | None:
        return self._models.gateway(self._settings.model)

    @property
    def tools(self) -> Mapping[str, Tool[Any, Any]]:
        """Those that a plan may name, to be looked at. Each run calls its own, which have its model."""
        return self._crew(None).asking.tools.tools

    def asking(self) -> AnswerPipeline:
        return self._crew(self.model()).asking

    def _crew(self, model: ModelGateway | None) -> RunToolset:
        operators = {name: operator(self.knowledge, model) for name, operator in OPERATORS.items()}
        tools = [
            *operators.values(),
            PlanSearch(self.knowledge, self.library),
            Bundle(operators),
            Reflect(model),
            *self.workbench.tools,
            *self.workbench.reached,
        ]
        reading = AnswerPipeline(self.knowledge, self.library, ToolGateway(tools, self._settings.rules), model)
        return RunToolset(self.workbench, reading, partial(self._models.decisions, _spec(model)))

    async def reach(self, plan: Plan | None) -> None:
        await self.workbench.reach([step.tool for step in (plan.steps if plan else ())])

    async def start(self, command: str, asked: Mapping[str, object], *, yes: bool) -> Answer:
        request = _checked(AnswerRequest, asked)
        await self.reach(request.plan)
        if request.plan and not (request.text or request.follows):
            require_valid(request.plan, request.bindings, self.tools, request.origin)
        return answer_of(await self._start(command, request, None if command == "exec" else self.model(), yes=yes))

    async def do(self, asked: Mapping[str, object], *, yes: bool) -> Outcome:
        if (task := _checked(Task, asked)).strategy not in STRATEGIES:
            raise InputError(f"There is no strategy {task.strategy}. Use {listed(list(STRATEGIES), 'or')}.")
        if task.follows:
            with self.journal.lock(task.follows):
                await self._stop_survivors(before := self.journal.state(task.follows))
            task = task.but(changed_before=sorted({*before.start.request["changed_before"], *before.changed_files()}))
        if (model := self.model()) is None and not task.graph:
            raise InputError(NEEDS_MODEL)
        return outcome_of(await self._start("do", task, model, yes=yes))

    async def undo(self, name: str | None, *, yes: bool) -> Undone:
        await self._settle(self.past.to_undo(name))
        with self.journal.lock(name := self.past.to_undo(name)):
            await self._ask(partial(approve_undoing, self.workbench.history, name), yes=yes)
            return Undone.of(await self._start(UNDO, UndoInput(run=name), None, yes=True))

    async def resume(self, name: str | None, model_spec: str | None, *, yes: bool) -> Result:
        Checkpoint(self.journal.folder).refresh(self.journal)
        if not (name := name or self.latest_unfinished()):
            raise InputError("This workspace has no interrupted run to resume.")
        state = self.journal.state(name)
        if state.status == "completed":
            return result_of(state)
        if undo := self.past.undone().get(state.run):
            raise InputError(f"Run {state.run} was undone. To go on with it, first run `strut undo {undo}`.")
        if later := self.past.continued().get(state.run):
            raise InputError(f"Run {later} has gone on with the conversation of {state.run}. Resume or continue that.")
        if plan := (state.start.request.get("graph") or state.start.request).get("plan"):
            await self.reach(Plan.model_validate(plan))
        if state.start.command == UNDO:
            await self._ask(partial(approve_undoing, self.workbench.history, state.start.request["run"]), yes=yes)
        await self._announce(state.start, yes=yes)
        model = self._models.gateway(model_spec or state.model)
        limits, masker = self._settings.limits(state.limits), self.workbench.workspace.masker
        with Run.resume(self.journal, state.run, _spec(model), limits, self._watch, masker) as run:
            await self._stop_survivors(state)
            return result_of(await self._drive(run, model, yes=yes))

    def answered(self, run: str | None) -> RunState:
        """That run, or the latest that gave an answer."""
        if run:
            return self.journal.state(run)
        for each in self.journal.runs():
            if (
                each.status == "completed"
                and each.start.command in {"ask", "plan"}
                and not each.start.request.get("dry_run")
            ):
                return self.journal.state(each.run)
        raise InputError("This workspace has no earlier answer. Ask a question first.")

    async def close(self) -> None:
        await self._models.close()
        await self.workbench.aclose()
        self.journal.close()

    async def _start(self, command: str, request: Data, model: ModelGateway | None, *, yes: bool) -> RunState:
        """A question may only read, and an undo may write, whatever the profile."""
        profile = simplify_profile(self._settings.profile)
        if command in {"ask", "plan"}:
            self.knowledge.workers()
        started = RunStarted(
            command=command,
            request=request.model_dump(mode="json"),
            model=_spec(model),
            profile={"ask": "readonly", UNDO: "development"}.get(command, profile),
            limits=self._settings.limits(),
            harness=self.harness.checked().all_values(),
        )
        await self._announce(started, yes=yes)
        with Run.start(self.journal, started, self._watch, self.workbench.workspace.masker) as run:
            return await self._drive(run, model, yes=yes)

    async def _announce(self, start: RunStarted, *, yes: bool) -> None:
        """A run that acts in the workspace says where that is. If it is no project, the first such run needs approval."""
        root = self.workbench.workspace.root
        if start.command == UNDO:
            self._watch(Notice(f"Working in {root}"))
        elif start.command in {"do", "exec"} or self._acts(start):
            if not self._may_act:
                await self._ask(partial(approve_acting, root), yes=yes)
                self._may_act = True
            if profile_named(start.profile).keeps_changes:
                self._watch(Notice(f"Working in {root}"))

    def _acts(self, start: RunStarted) -> bool:
        """Whether its plan can change files, or hands work to an agent, which may index the whole workspace."""
        if start.command == "ask" or not (plan := start.request.get("plan")):
            return False
        tools = self.tools
        used = filter(None, (tools.get(canonical_name(step["tool"])) for step in plan["steps"]))
        return any(tool.name in {"delegate", "ask"} or _can_change_files(tool) for tool in used)

    async def _ask(self, check: Callable[[Approve], None], *, yes: bool) -> None:
        await in_thread(lambda report: check(auto_approve(self._approve) if yes else self._approve), self._watch)

    async def _drive(self, run: Run, model: ModelGateway | None, *, yes: bool) -> RunState:
        asked, approve = run.state.start.request, auto_approve(self._approve) if yes else self._approve
        context = CallContext.of(
            run, reuse_replies=asked.get("reuse_replies", True), approve=approve, read=self.harness.read
        )

        if error := await drive(self._work(self._crew(model), context), context):
            raise RunStopped(result_of(run.state), error)
        return run.state

    async def _work(self, crew: RunToolset, context: CallContext) -> None:
        start, model = context.run.state.start, crew.asking.model
        if model and (text := start.request.get("text")) and model.routing.has_alternative(context):
            model.routing.looks_hard = await looks_hard(await crew.decisions(), text, context)
        if start.command == "do":
            task = Task.model_validate(start.request)
            await STRATEGIES[task.strategy](task, crew, context)
        elif start.command == UNDO:
            await step(context.within(UNDO), UNDO, partial(crew.asking.tools.call, UNDO, start.request))
        else:
            await crew.asking.run(AnswerRequest.model_validate(start.request), context)

    async def _settle(self, run: str) -> None:
        """Whether a command that a crash cut short changed anything is known only once the turn is taken."""
        with self.journal.lock(run):
            await self._stop_survivors(self.journal.state(run))
            async with self.workbench.history.lock(self._watch):
                pass

    async def _stop_survivors(self, state: RunState) -> None:
        if any(each.tool == "run_shell" and each.output is None for each in state.steps.values()):
            await self.workbench.sandbox.stop_survivors(state.run)

    def latest_unfinished(self) -> str | None:
        """A run that failed on its input would only fail again, and one that is going needs no help."""
        over = self.past.undone() | self.past.continued()
        for name, start, status, *_ in self.journal.runs():
            if status != "completed" and start.command != "exec" and name not in over:
                failure = self.journal.state(name).failure
                if not (
                    failure and failure.code in {InputError.code, UnmetExpectation.code}
                ) and not self.journal.is_locked(name):
                    return name
        return None


def _can_change_files(tool: Tool[Any, Any]) -> bool:
    return "changes" in tool.output.model_fields or Capability.SHELL in tool.contract.capabilities


def _checked(kind: type[Asked], asked: Mapping[str, object]) -> Asked:
    try:
        return kind.model_validate(asked)
    except ValidationError as error:
        raise InputError(f"That can't be run: {explain(error)}.") from None


def _spec(model: ModelGateway | None) -> str:
    return model.routing.models.main.spec if model else NONE
