"""Have the language model say whether a request is a question or a task."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from strut.base.budget import Usage
from strut.base.errors import ModelError
from strut.base.progress import ProgressUpdate
from strut.journal import CallContext, Journal, Run, RunState
from strut.journal.events import RunStarted
from strut.service.dependency_container import Container
from strut.service.requests.base import Caller, Request


class Decided(NamedTuple):
    is_task: bool
    usage: Usage


class DecideIfTask(Request[Decided]):
    """Only the main model is asked. With no model, or one that fails, the text is a question.

    The call is masked, announced and limited like any other. Its journal is thrown away, so that the workspace's
    latest run is always one that the user started.
    """

    text: str

    async def execute(self, container: Container, caller: Caller) -> Decided:
        from strut.models.llm.gateway import ModelGateway
        from strut.models.llm.model_pool import NONE
        from strut.models.llm.turn_routing import ModelSet
        from strut.questions.question_or_task import model_says_task

        def watch(update: RunState | ProgressUpdate) -> None:
            if not isinstance(update, RunState):
                caller.watch(update)

        if (spec := container.settings.model) == NONE:
            return Decided(is_task=False, usage=Usage())
        model = ModelGateway(ModelSet(container.for_reading().services.models.model(spec)))
        limits, masker = container.settings.limits(), container.files.masker
        started = RunStarted(command="decide", request={}, model=spec, profile="readonly", limits=limits, harness={})
        with (
            TemporaryDirectory() as folder,
            closing(Journal(Path(folder))) as journal,
            Run.start(journal, started, watch, masker) as run,
        ):
            try:
                # Masked before it is shortened, which could cut a secret in two.
                is_task = await model_says_task(run.secrets.masker.text(self.text), model, CallContext.of(run))
            except ModelError:
                is_task = False
            return Decided(is_task, run.state.usage)
