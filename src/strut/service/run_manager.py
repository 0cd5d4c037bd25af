"""Start and resume runs. `exec` and `undo` call one tool each, and load no model, index or operator."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError

from strut.base.data_model import Data, explain
from strut.base.errors import InputError
from strut.base.progress import Notice, auto_approve
from strut.base.safe_text import listed
from strut.journal import CallContext, Run, RunState, step
from strut.journal.checkpoint import Checkpoint
from strut.journal.events import PlanAdopted, RunStarted
from strut.plans.nexus_format import canonical_name
from strut.plans.plan import Plan, Step
from strut.presentation.undo_result import UNDO, Undone, undone_runs
from strut.service.dependency_container import Container
from strut.service.home_folder_approval import approve_acting
from strut.service.requests.base import Caller
from strut.service.run_driver import drive
from strut.service.run_history import approve_undoing
from strut.tool_gateway import Capability, Tool, ToolGateway
from strut.tool_gateway.policy import narrow_profile, profile_named, simplify_profile
from strut.tools.shell.output import git_actions
from strut.tools.undo import Undo

if TYPE_CHECKING:
    from strut.agent import Outcome
    from strut.answering.answer import Answer
    from strut.presentation.results import Result

Fields = Mapping[str, Any]
Work = Callable[[CallContext], Awaitable[None]]
Model = TypeVar("Model", bound=Data)

CALL = "_call"
"""The only step of a run that calls one tool."""
NO_MODEL = "none"


class RunManager:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._journal = container.journal
        self._history = container.run_history
        self._settings = container.settings
        self._shell = container.shell
        self._may_act = False

    async def answer(self, command: str, fields: Fields, caller: Caller) -> Answer:
        """Run a question, a plan, or both. `fields` are those of an `AnswerRequest`."""
        from strut.answering.answer import answer_of

        return answer_of(await self._answered(command, fields, caller))

    async def _answered(self, command: str, fields: Fields, caller: Caller) -> RunState:
        from strut.answering.request import AnswerRequest
        from strut.plans.validation import require_valid

        request, services = _validated(AnswerRequest, fields), self._container.services
        if request.plan:
            await services.load_tools(step.tool for step in request.plan.steps)
            if not (request.text or request.follows):
                require_valid(request.plan, request.bindings, services.tools, request.origin)
        toolset = services.toolset(services.model(), caller.watch)
        if command in {"ask", "plan"}:
            self._container.knowledge.workers()
        stored = request.model_dump(mode="json")
        return await self._start(command, stored, toolset.model_spec, toolset.work, caller)

    async def call_tool(self, name: str, arguments: Fields, caller: Caller) -> dict[str, Any]:
        await self._container.services.load_tools([name])
        tools = {tool.name: tool for tool in self._container.services.tools.values() if not tool.is_internal}
        if (tool := tools.get(canonical_name(name))) is None:
            raise InputError(f"There is no tool {name}. The tools are {listed(sorted(tools))}.")
        return (await self._answered("tool", _one_call(tool, arguments), caller)).output(CALL) or {}

    async def exec(self, arguments: Fields, caller: Caller) -> dict[str, Any]:
        state = await self._start("exec", _one_call(self._shell, arguments), NO_MODEL, self._exec_work, caller)
        return state.output(CALL) or {}

    async def do(self, fields: Fields, caller: Caller) -> Outcome:
        """Run the agent. `fields` are those of a `Task`."""
        from strut.agent import Task, outcome_of
        from strut.agent.changed_tests import tests_are_wanted
        from strut.service.run_toolset import NEEDS_MODEL, STRATEGIES

        task, services = _validated(Task, fields), self._container.services
        if task.strategy not in STRATEGIES:
            raise InputError(f"There is no strategy {task.strategy}. Use {listed(list(STRATEGIES), 'or')}.")
        if task.follows:
            with self._journal.lock(task.follows):
                before = self._journal.state(task.follows)
                await self._stop_leftover_commands(before)
            task = task.but(changed_before=sorted({*before.start.request["changed_before"], *before.changed_files()}))
            task = task.but(tests_are_wanted=tests_are_wanted(before))
        toolset = services.toolset(services.model(), caller.watch)
        if toolset.model is None and not task.graph:
            raise InputError(NEEDS_MODEL)
        stored = task.model_dump(mode="json")
        return outcome_of(await self._start("do", stored, toolset.model_spec, toolset.work, caller))

    async def undo(self, name: str | None, caller: Caller) -> Undone:
        await self._recover(self._history.to_undo(name), caller)
        return await self._undo({"run": self._history.to_undo(name)}, caller)

    async def rewind(self, name: str | None, turn: int, caller: Caller) -> Undone:
        """Take a conversation and its files back to before one of its turns."""
        request = self._history.conversations().rewind(name, turn)
        await self._recover(request["turns"][-1], caller)
        return await self._undo(request, caller)

    async def resume(self, name: str | None, caller: Caller) -> Result | dict[str, Any]:
        from strut.presentation.results import result_of

        Checkpoint(self._journal.folder).refresh(self._journal)
        if not (name := name or self.latest_unfinished()):
            raise InputError("This workspace has no interrupted run to resume.")
        state = self._journal.state(name)
        result = result_of(state if state.status == "completed" else await self._continue(state, caller))
        outputs: dict[str, dict[str, Any]] = getattr(result, "outputs", None) or {}
        return outputs.get(CALL, result)

    def latest_unfinished(self) -> str | None:
        """Leaves out a run that is still running, and one that failed on its input and would only fail again."""
        from strut.plans.scheduler import UnmetExpectation

        superseded = self._history.undone() | self._history.conversations().continued
        for listing in self._journal.runs():
            if listing.status == "completed" or listing.command == "exec" or listing.run in superseded:
                continue
            failure = self._journal.state(listing.run).failure
            would_fail_again = failure and failure.code in {InputError.code, UnmetExpectation.code}
            if not would_fail_again and not self._journal.is_locked(listing.run):
                return listing.run
        return None

    async def _undo(self, request: Fields, caller: Caller) -> Undone:
        with ExitStack() as locks:
            for run in undone_runs(request):
                locks.enter_context(self._journal.lock(run))
            await caller.check(partial(approve_undoing, self._container.undo_history, request))
            if actions := [
                action for run in sorted(undone_runs(request)) for action in git_actions(self._journal.state(run))
            ]:
                caller.watch(Notice(f"Undo leaves git alone, so these changes stay: {'; '.join(actions)}."))
            approved = replace(caller, approve=auto_approve(caller.approve))
            return Undone.of(await self._start(UNDO, request, NO_MODEL, self._undo_work, approved))

    async def _start(self, command: str, request: Fields, model: str, work: Work, caller: Caller) -> RunState:
        """A question may only read, and an undo may write, whatever the profile."""
        profile = narrow_profile(simplify_profile(self._settings.profile), caller.profile)
        started = RunStarted(
            command=command,
            request=dict(request),
            model=model,
            profile={"ask": "readonly", UNDO: "development"}.get(command, profile),
            limits=self._settings.limits(),
            harness=self._container.harness.checked().all_values(),
            thread=caller.thread,
        )
        await self._announce(started, caller)
        with Run.start(self._journal, started, caller.watch, self._container.files.masker) as run:
            return await self._drive(run, work, caller)

    async def _continue(self, state: RunState, caller: Caller) -> RunState:
        start, container, services = state.start, self._container, self._container.services
        if undo := self._history.undone().get(state.run):
            raise InputError(f"Run {state.run} was undone. To continue it, first run `strut undo {undo}`.")
        if later := self._history.conversations().continued.get(state.run):
            raise InputError(f"Run {later} has continued the conversation of {state.run}. Resume or continue that.")
        if plan := (start.request.get("graph") or start.request).get("plan"):
            await services.load_tools(step.tool for step in Plan.model_validate(plan).steps)
        if start.command == UNDO:
            await caller.check(partial(approve_undoing, container.undo_history, start.request))
        await self._announce(start, caller)
        toolset = services.toolset(services.models.gateway(container.model_override or state.model), caller.watch)
        work = {"exec": self._exec_work, UNDO: self._undo_work}.get(start.command, toolset.work)
        limits, masker = self._settings.limits(state.limits), container.files.masker
        with Run.resume(self._journal, state.run, toolset.model_spec, limits, caller.watch, masker) as run:
            await self._stop_leftover_commands(state)
            return await self._drive(run, work, caller)

    async def _drive(self, run: Run, work: Work, caller: Caller) -> RunState:
        reuse_replies, read = run.state.start.request.get("reuse_replies", True), self._container.harness.read
        context = CallContext.of(run, reuse_replies=reuse_replies, approve=caller.approve, read=read)
        if run.state.start.command != UNDO:  # A resumed run may have begun with a wider profile than this caller's.
            context = replace(context, profile=narrow_profile(context.profile, caller.profile))
        try:
            await drive(_steered(work, context, caller), context)
        finally:
            await self._shell.background.end(run.state.run)
        return run.state

    async def _exec_work(self, context: CallContext) -> None:
        """It leaves the events that the scheduler would for a plan of one step."""
        request = context.run.state.start.request
        if not context.run.state.plan:
            context.run.emit(PlanAdopted(plan=request["plan"], source="library", bindings=request["bindings"]))
        await self._step(self._shell, request["bindings"], context.within(CALL))

    async def _undo_work(self, context: CallContext) -> None:
        arguments = {"runs": undone_runs(context.run.state.start.request)}
        await self._step(Undo(self._container.undo_history), arguments, context.within(UNDO))

    async def _step(self, tool: Tool[Any, Any], arguments: Fields, context: CallContext) -> None:
        await step(context, tool.name, partial(ToolGateway([tool], self._settings.rules).call, tool.name, arguments))

    async def _announce(self, start: RunStarted, caller: Caller) -> None:
        """A run that acts says in which folder. In a folder that is not a project, the first one needs approval."""
        root = self._container.workspace
        if start.command == UNDO:
            caller.watch(Notice(f"Working in {root}"))
        elif start.command in {"do", "exec"} or self._plan_acts(start):
            if not self._may_act:
                await caller.check(partial(approve_acting, root))
                self._may_act = True
            if profile_named(start.profile).keeps_changes:
                caller.watch(Notice(f"Working in {root}"))

    def _plan_acts(self, start: RunStarted) -> bool:
        """Whether its plan can change files, or hands work to an agent, which may index the whole workspace."""
        if start.command == "ask" or not (plan := start.request.get("plan")):
            return False
        tools = self._container.services.tools
        used = filter(None, (tools.get(canonical_name(step["tool"])) for step in plan["steps"]))
        return any(tool.name in {"delegate", "ask"} or _can_change_files(tool) for tool in used)

    async def _recover(self, run: str, caller: Caller) -> None:
        """Taking the workspace lock finds out what a command changed before a crash cut it short."""
        with self._journal.lock(run):
            await self._stop_leftover_commands(self._journal.state(run))
            async with self._container.undo_history.lock(caller.watch):
                pass

    async def _stop_leftover_commands(self, state: RunState) -> None:
        outputs = (step.output for step in state.steps.values() if step.tool == "run_shell")
        if any(output is None or output.get("is_running") for output in outputs):
            await self._container.sandbox.stop_survivors(state.run)


async def _steered(work: Work, context: CallContext, caller: Caller) -> None:
    with caller.inbox.delivered_to(context.run) if context.run.state.start.command == "do" else nullcontext():
        await work(context)


def _one_call(tool: Tool[Any, Any], arguments: Fields) -> dict[str, Any]:
    """A plan of one step, and its bindings. Each argument is a binding, so that a dollar sign in it stays text."""
    tool.validate_arguments(arguments)
    given = tool.resolve_aliases(arguments)
    names = {key: key if re.fullmatch(r"[A-Za-z_]\w*", key) else f"_{number}" for number, key in enumerate(given)}
    call = Step(id=CALL, tool=tool.name, args={key: f"${name}" for key, name in names.items()})
    plan = Plan(name=tool.name, steps=[call]).model_dump(mode="json")
    return {"plan": plan, "bindings": {names[key]: value for key, value in given.items()}}


def _can_change_files(tool: Tool[Any, Any]) -> bool:
    return "changes" in tool.output.model_fields or Capability.SHELL in tool.contract.capabilities


def _validated(kind: type[Model], fields: Fields) -> Model:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"The request is not valid: {explain(error)}.") from None
