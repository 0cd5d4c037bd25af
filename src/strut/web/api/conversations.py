"""List conversations, add a turn to one, and talk to the job that runs it."""

import asyncio
import secrets
from dataclasses import replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from strut.base.progress import Approval, Notice, ignore
from strut.base.safe_text import encodable
from strut.index.corpora import ALL
from strut.journal import RunState
from strut.questions.interpretation import Effort
from strut.questions.question_or_task import guess_kind
from strut.service.chat import Chat
from strut.service.dependency_container import Container
from strut.service.handle import ApprovalEvent
from strut.service.requests.base import Request
from strut.service.requests.runs import Ask, Do
from strut.service.requests.threads import ListThreads
from strut.service.requests.workspace import GetStatus
from strut.web.backend import Backend
from strut.web.jobs import Job

T = TypeVar("T")

ThreadName = Annotated[str, Field(pattern=r"^[\w-]{0,64}$")]
Text = Annotated[str, Field(pattern=r"\S")]

ASKS_BEFORE_CHANGES = "production"
"""As a limit on another profile, it adds only that."""
LONGEST_TITLE = 200


def new_thread() -> str:
    return secrets.token_hex(6)


class _PageChat(Chat):
    def __init__(self, backend: Backend, job: Job, options: dict[str, Any], profile: str | None) -> None:
        super().__init__(backend.service)
        self._job = job
        self._options = options
        self._profile = profile

    async def run(self, request: Request[T]) -> T:
        changes = self._options if isinstance(request, Ask) else {}
        changes = {"folder": self.service.workspace} if isinstance(request, Do) else changes
        return await self._job.run(replace(request, **changes), self._profile)  # type: ignore[type-var]

    async def approve(self, approval: Approval) -> bool:
        self._job.hear(event := ApprovalEvent(approval))
        return await asyncio.wrap_future(event.decision)

    def notify(self, notice: Notice) -> None:
        self._job.hear(notice)


class Conversations:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def conversations(self, limit: Annotated[int, Field(ge=1)] = 50) -> list[dict[str, str]]:
        threads = await self._backend.call(ListThreads())
        return [{"thread": thread.name, "title": thread.title[:LONGEST_TITLE]} for thread in threads[:limit]]

    async def conversation(self, thread: ThreadName) -> list[dict[str, Any]]:
        """Its runs in order. A run that is in no conversation can be opened as one."""
        return await self._backend.read(lambda container: _turns(container, thread))

    async def send(
        self,
        text: Text,
        thread: ThreadName = "",
        mode: Literal["auto", "ask", "do", "propose"] = "auto",
        corpus: str = "",
        effort: Effort = "normal",
        confirm: bool = True,
        verify: str = "",
    ) -> dict[str, str]:
        """With `confirm`, each change waits for approval."""
        backend, options = self._backend, {"corpus": [corpus] if corpus else [], "effort": effort}

        def earlier(container: Container) -> list[RunState]:
            return [container.journal.state(turn["run"]) for turn in _turns(container, thread)]

        async def work(job: Job) -> None:
            chat = _PageChat(backend, job, options, ASKS_BEFORE_CHANGES if confirm else None)
            chat.verify = verify
            for state in await backend.read(earlier) if thread else ():
                chat.go_on_from(state)
                # A follow-up would keep to the folder that was chosen before.
                if state.start.request.get("corpora") and not corpus:
                    options["corpus"] = [ALL]
            if mode == "auto" and backend.service.container.settings.model == "none":
                return await chat.ask(text)
            if mode == "auto" and guess_kind(text) == "unclear":
                chat.status = await backend.call(GetStatus())
            return await {"auto": chat.ask_or_do, "ask": chat.ask, "do": chat.do, "propose": chat.propose}[mode](text)

        job = backend.jobs.start("turn", work, encodable(text), thread or new_thread())
        return {"job": job.id, "thread": job.thread}

    async def approve(self, job: str, approval: str, approved: bool) -> None:
        self._backend.jobs.named(job).answer(approval, approved=approved)

    async def steer(self, job: str, text: Text) -> None:
        self._backend.jobs.named(job).steer(text)

    async def cancel(self, job: str) -> None:
        self._backend.jobs.named(job).cancel()


def _turns(container: Container, name: str) -> list[dict[str, Any]]:
    history = container.run_history
    runs = next((thread.runs for thread in ListThreads().work(container, ignore) if thread.name == name), [])
    summaries = {summary.run: summary for summary in history.runs()}
    if name in summaries and name not in runs and name not in history.conversations().rewound:
        runs = [name, *runs]
    return [summaries[run].model_dump() for run in runs if run in summaries]
