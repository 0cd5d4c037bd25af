"""Read a run, and resume, undo or rewind it."""

from typing import Annotated, Any

from pydantic import Field
from starlette.responses import Response

from strut.answering.answer import answer_of
from strut.base.errors import InputError
from strut.presentation.html.report import as_html
from strut.service.dependency_container import Container
from strut.service.requests.history import ListRuns
from strut.service.requests.runs import Resume, Undo
from strut.service.requests.threads import ListThreads
from strut.web.api.conversations import ThreadName
from strut.web.backend import Backend
from strut.web.jobs import Job
from strut.web.views.plan import step_view
from strut.web.views.turn import turn_view

MOST_EVENTS = 2000
LONGEST_TEXT = 300


class Runs:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def runs(self, limit: Annotated[int, Field(ge=1)] = 100) -> list[dict[str, Any]]:
        thread_of = {run: thread.name for thread in await self._backend.call(ListThreads()) for run in thread.runs}
        return [
            run.model_dump() | {"text": run.text[:LONGEST_TEXT], "thread": thread_of.get(run.run, run.run)}
            for run in await self._backend.call(ListRuns(limit=limit))
        ]

    async def turn(self, run: str) -> dict[str, Any]:
        live = self._backend.jobs.state_of(run)

        def view(container: Container) -> dict[str, Any]:
            if live:
                return turn_view(live, (), is_alive=True)
            # The lock is looked at first, or a run that ends in between would seem to have been killed.
            is_alive = container.journal.is_locked(container.journal.state(run, 1).run)
            return turn_view(container.journal.state(run), container.corpora(), is_alive=is_alive)

        return await self._backend.read(view)

    async def step(self, run: str, path: str) -> dict[str, Any]:
        return await self._backend.with_state(run, lambda state: step_view(state, path))

    async def events(self, run: str) -> list[dict[str, Any]]:
        return await self._backend.with_state(
            run, lambda state: [event._asdict() for event in state.log][-MOST_EVENTS:]
        )

    async def markdown(self, run: str) -> str:
        return await self._backend.with_state(run, lambda state: answer_of(state).answer)

    async def report(self, run: str) -> Response:
        """As text, so that no browser takes it for a page of this origin."""

        def written(container: Container) -> str:
            return as_html(container.journal.state(run), container.knowledge.citations.resolve)

        return Response(await self._backend.read(written), media_type="text/plain")

    async def resume(self, run: str, thread: ThreadName) -> None:
        self._backend.jobs.start("turn", lambda job: job.run(Resume(run)), "Resume", thread)

    async def undo(self, run: str, thread: ThreadName) -> None:
        self._backend.jobs.start("turn", lambda job: job.run(Undo(run)), "Undo", thread)

    async def rewind(self, run: str, thread: ThreadName) -> None:
        """Take the files and the conversation back to before this task."""

        def number(container: Container) -> int:
            conversations = container.run_history.conversations()
            if run not in conversations.requests or run in conversations.rewound:
                raise InputError(f"Run {run} is not a task of a conversation.")
            return len(conversations.turns_up_to(run))

        turn = await self._backend.read(number)

        async def work(job: Job) -> None:
            undone = await job.run(Undo(run, turn=turn))
            job.returned.append(undone.task or "")

        self._backend.jobs.start("turn", work, "Rewind", thread)
