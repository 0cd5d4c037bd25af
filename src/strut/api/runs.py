"""Wires the journal, the gateways and the control plane together, and starts and resumes runs on them."""

from pathlib import Path

from pydantic import ValidationError

from strut.base.data import Data, explain
from strut.base.errors import InputError, Refused, StrutError
from strut.base.harness import Harness
from strut.base.settings import Settings
from strut.control import Answer, Asking, Question, answer_of, drive
from strut.journal import CallContext, Journal, Run, Watch
from strut.journal.events import RunStarted
from strut.knowledge import KnowledgeBase
from strut.models.decisions import looks_hard
from strut.models.gateway import ModelGateway
from strut.models.plane import NONE, ModelPlane
from strut.operators import operators
from strut.tool_gateway import ToolGateway


class RunStopped(StrutError):
    """A run ended before it was complete. `answer` holds what it had, and the run can be resumed."""

    def __init__(self, answer: Answer, cause: StrutError) -> None:
        super().__init__(answer.error.message if answer.error else str(cause))
        self.answer = answer
        self.code = cause.code
        self.exit_status = cause.exit_status
        self.__cause__ = cause


async def _approve(tool: str, arguments: Data) -> bool:
    return True


class Runs:
    def __init__(self, state: Path, knowledge: KnowledgeBase, settings: Settings, watch: Watch) -> None:
        self._journal = Journal(state)
        self._knowledge = knowledge
        self._settings = settings
        self._watch = watch
        self._models = ModelPlane(settings, knowledge.embedder)

    async def ask(self, request: dict[str, object], *, yes: bool) -> Answer:
        try:
            question = Question.model_validate(request)
        except ValidationError as error:
            raise InputError(f"That can't be asked: {explain(error)}.") from None
        model = self._models.gateway(self._settings.model)
        started = RunStarted(
            command="ask",
            request=question.model_dump(mode="json"),
            model=_spec(model),
            profile="readonly",
            limits=self._settings.limits(),
            harness=Harness().spelled_out(),
        )
        with Run.start(self._journal, started, self._watch) as run:
            return await self._drive(run, model, yes=yes)

    async def resume(self, name: str | None, model_spec: str | None, *, yes: bool) -> Answer:
        state = self._journal.state(name or self._latest_unfinished())
        if state.status == "completed":
            return answer_of(state)
        model = self._models.gateway(model_spec or state.model)
        with Run.resume(
            self._journal, state.run, _spec(model), self._settings.limits(state.limits), self._watch
        ) as run:
            return await self._drive(run, model, yes=yes)

    async def close(self) -> None:
        await self._models.close()
        self._journal.close()

    async def _drive(self, run: Run, model: ModelGateway | None, *, yes: bool) -> Answer:
        question = Question.model_validate(run.state.start.request)
        tools = ToolGateway(operators(self._knowledge, model), _approve if yes else None)
        context = CallContext.of(run, reuse_replies=question.reuse_replies)

        async def work() -> None:
            if model and model.routing.has_alternative(context):
                decisions = await self._models.decisions(run.state.model)
                model.routing.looks_hard = await looks_hard(decisions, question.text, context)
            await Asking(self._knowledge, tools).run(question, context)

        if error := await drive(work(), context):
            raise RunStopped(answer_of(run.state), error)
        return answer_of(run.state)

    def _latest_unfinished(self) -> str:
        """A run that failed on its input would only fail again, and one that is going needs no help."""
        for name in self._journal.unfinished():
            failure = self._journal.state(name).failure
            if not (failure and failure.code == InputError.code):
                try:
                    with self._journal.driving(name):
                        return name
                except Refused:
                    continue
        raise InputError("This workspace has no interrupted run to resume.")


def _spec(model: ModelGateway | None) -> str:
    return model.routing.lineup.main.spec if model else NONE
