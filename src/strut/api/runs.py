"""Wires the journal, the gateways and the control plane together, and starts and resumes runs on them."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from strut.base.data import explain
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
from strut.tool_gateway import ToolGateway


class RunStopped(StrutError):
    """A run ended before it was complete. `answer` holds what it had, and the run can be resumed."""

    def __init__(self, answer: Answer, cause: StrutError) -> None:
        super().__init__(answer.error.message if answer.error else str(cause))
        self.answer = answer
        self.code = cause.code
        self.exit_status = cause.exit_status
        self.__cause__ = cause


class Runs:
    def __init__(
        self, state: Path, knowledge: KnowledgeBase, settings: Settings, watch: Watch, approve: Approve
    ) -> None:
        self.journal = Journal(state)
        self.library = Library(state, knowledge.kept)
        self._knowledge = knowledge
        self._settings = settings
        self._watch = watch
        self._approve = approve
        self._models = ModelPlane(settings, knowledge.embedder)

    def model(self) -> ModelGateway | None:
        return self._models.gateway(self._settings.model)

    def asking(self, model: ModelGateway | None = None) -> Asking:
        operators = {name: operator(self._knowledge, model) for name, operator in OPERATORS.items()}
        tools = ToolGateway([*operators.values(), PlanSearch(self._knowledge, self.library), Bundle(operators)])
        return Asking(self._knowledge, self.library, tools, model)

    async def start(self, command: str, asked: Mapping[str, object], *, yes: bool) -> Answer:
        """A question may only read. What the user runs by name may also write."""
        try:
            request = Request.model_validate(asked)
        except ValidationError as error:
            raise InputError(f"That can't be run: {explain(error)}.") from None
        if request.plan and not (request.text or request.follows):
            require_sound(request.plan, request.bindings, self.asking().tools.tools, request.origin)
        model = self.model()
        started = RunStarted(
            command=command,
            request=request.model_dump(mode="json"),
            model=_spec(model),
            profile="readonly" if command == "ask" else "development",
            limits=self._settings.limits(),
            harness=Harness().spelled_out(),
        )
        with Run.start(self.journal, started, self._watch) as run:
            return await self._drive(run, model, yes=yes)

    async def resume(self, name: str | None, model_spec: str | None, *, yes: bool) -> Answer:
        state = self.journal.state(name or self._latest_unfinished())
        if state.status == "completed":
            return answer_of(state)
        model = self._models.gateway(model_spec or state.model)
        with Run.resume(self.journal, state.run, _spec(model), self._settings.limits(state.limits), self._watch) as run:
            return await self._drive(run, model, yes=yes)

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

    async def _drive(self, run: Run, model: ModelGateway | None, *, yes: bool) -> Answer:
        request = Request.model_validate(run.state.start.request)
        context = CallContext.of(
            run, reuse_replies=request.reuse_replies, approve=(lambda _: True) if yes else self._approve
        )

        async def work() -> None:
            if model and request.text and model.routing.has_alternative(context):
                decisions = await self._models.decisions(run.state.model)
                model.routing.looks_hard = await looks_hard(decisions, request.text, context)
            await self.asking(model).run(request, context)

        if error := await drive(work(), context):
            raise RunStopped(answer_of(run.state), error)
        return answer_of(run.state)

    def _latest_unfinished(self) -> str:
        """A run that failed on its input would only fail again, and one that is going needs no help."""
        for name in self.journal.runs(completed=False):
            failure = self.journal.state(name).failure
            if not (failure and failure.code == InputError.code):
                try:
                    with self.journal.driving(name):
                        return name
                except Refused:
                    continue
        raise InputError("This workspace has no interrupted run to resume.")


def _spec(model: ModelGateway | None) -> str:
    return model.routing.lineup.main.spec if model else NONE
