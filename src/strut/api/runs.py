"""Wires the journal, the gateways and the control plane together, and starts and resumes runs on them."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from strut.api.tasks import Workbench, require_model, strategy_named
from strut.base.data import Data, explain
from strut.base.errors import InputError, Refused, StrutError
from strut.base.harness import Harness
from strut.base.progress import Approve
from strut.base.settings import Settings
from strut.control import Answer, Asking, Request, answer_of, drive
from strut.control.bundling import Bundle
from strut.control.checks import require_sound
from strut.control.library import Library
from strut.control.plan_search import PlanSearch
from strut.journal import CallContext, Journal, Run, RunState, Watch
from strut.journal.events import RunStarted
from strut.knowledge import KnowledgeBase
from strut.models.decisions import looks_hard
from strut.models.gateway import ModelGateway
from strut.models.plane import NONE, ModelPlane
from strut.operators import OPERATORS
from strut.runtime import Outcome, Task, outcome_of
from strut.tool_gateway import ToolGateway
from strut.tool_gateway.policy import profile_named

Asked = TypeVar("Asked", bound=Data)


class RunStopped(StrutError):
    """A run ended before it was complete. `answer` holds what it had, and the run can be resumed."""

    def __init__(self, answer: Answer | Outcome, cause: StrutError) -> None:
        super().__init__(answer.error.message if answer.error else str(cause))
        self.answer = answer
        self.code = cause.code
        self.exit_status = cause.exit_status
        self.__cause__ = cause


class Runs:
    def __init__(
        self, workspace: Path, state: Path, knowledge: KnowledgeBase, settings: Settings, watch: Watch, approve: Approve
    ) -> None:
        self.journal = Journal(state)
        self.library = Library(workspace, knowledge.kept)
        self.workbench = Workbench(workspace, settings)
        self._knowledge = knowledge
        self._settings = settings
        self._watch = watch
        self._approve = approve
        self._models = ModelPlane(settings, knowledge.embedder)

    def model(self) -> ModelGateway | None:
        return self._models.gateway(self._settings.model)

    def asking(self, model: ModelGateway | None = None) -> Asking:
        operators = {name: operator(self._knowledge, model) for name, operator in OPERATORS.items()}
        tools = [
            *operators.values(),
            PlanSearch(self._knowledge, self.library),
            Bundle(operators),
            *self.workbench.tools,
        ]
        return Asking(self._knowledge, self.library, ToolGateway(tools, self._settings.rules), model)

    async def start(self, command: str, asked: Mapping[str, object], *, yes: bool) -> Answer:
        request = _checked(Request, asked)
        if request.plan and not (request.text or request.follows):
            require_sound(request.plan, request.bindings, self.asking().tools.tools, request.origin)
        return answer_of(await self._start(command, request, None if command == "exec" else self.model(), yes=yes))

    async def do(self, asked: Mapping[str, object], *, yes: bool) -> Outcome:
        strategy_named((task := _checked(Task, asked)).strategy)
        if task.follows:
            before = self.journal.state(task.follows)
            task = task.but(changed_before=[*before.start.request["changed_before"], *outcome_of(before).changes])
        return outcome_of(await self._start("do", task, require_model(self.asking(self.model())), yes=yes))

    async def resume(self, name: str | None, model_spec: str | None, *, yes: bool) -> Answer | Outcome:
        state = self.journal.state(name or self._latest_unfinished())
        if state.status == "completed":
            return _result(state)
        model = self._models.gateway(model_spec or state.model)
        with Run.resume(self.journal, state.run, _spec(model), self._settings.limits(state.limits), self._watch) as run:
            return _result(await self._drive(run, model, yes=yes))

    def answered(self, run: str | None) -> RunState:
        """That run, or the latest that gave an answer."""
        if run:
            return self.journal.state(run)
        for state in map(self.journal.state, self.journal.runs(completed=True)):
            if state.start.command in {"ask", "plan"} and not state.start.request.get("dry_run"):
                return state
        raise InputError("This workspace has no earlier answer. Ask a question first.")

    async def close(self) -> None:
        await self._models.close()
        self.journal.close()

    async def _start(self, command: str, request: Data, model: ModelGateway | None, *, yes: bool) -> RunState:
        """A question may only read, whatever the profile."""
        profile_named(self._settings.profile)
        started = RunStarted(
            command=command,
            request=request.model_dump(mode="json"),
            model=_spec(model),
            profile="readonly" if command == "ask" else self._settings.profile,
            limits=self._settings.limits(),
            harness=Harness().spelled_out(),
        )
        with Run.start(self.journal, started, self._watch) as run:
            return await self._drive(run, model, yes=yes)

    async def _drive(self, run: Run, model: ModelGateway | None, *, yes: bool) -> RunState:
        asked, approve = run.state.start.request, (lambda _: True) if yes else self._approve
        context = CallContext.of(run, reuse_replies=asked.get("reuse_replies", True), approve=approve)

        async def work() -> None:
            decisions = partial(self._models.decisions, run.state.model)
            if model and asked["text"] and model.routing.has_alternative(context):
                model.routing.looks_hard = await looks_hard(await decisions(), asked["text"], context)
            if run.state.start.command == "do":
                await self.workbench.do(Task.model_validate(asked), self.asking(model), await decisions(), context)
            else:
                await self.asking(model).run(Request.model_validate(asked), context)

        if error := await drive(work(), context):
            raise RunStopped(_result(run.state), error)
        return run.state

    def _latest_unfinished(self) -> str:
        """A run that failed on its input would only fail again, and one that is going needs no help."""
        for name in self.journal.runs(completed=False):
            state = self.journal.state(name)
            if state.start.command != "exec" and not (state.failure and state.failure.code == InputError.code):
                try:
                    with self.journal.driving(name):
                        return name
                except Refused:
                    continue
        raise InputError("This workspace has no interrupted run to resume.")


def _checked(kind: type[Asked], asked: Mapping[str, object]) -> Asked:
    try:
        return kind.model_validate(asked)
    except ValidationError as error:
        raise InputError(f"That can't be run: {explain(error)}.") from None


def _result(state: RunState) -> Answer | Outcome:
    return outcome_of(state) if state.start.command == "do" else answer_of(state)


def _spec(model: ModelGateway | None) -> str:
    return model.routing.lineup.main.spec if model else NONE
