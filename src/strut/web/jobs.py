"""The requests that pages have started. They belong to the server, so closing or reloading a page does not stop them.

A job holds only what the journal does not: progress, drafts and the approvals that are waiting.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Any, TypeVar

from strut.base.errors import Cancelled, InputError, as_strut_error
from strut.base.progress import Activity, Draft, Finding, Notice, Progress
from strut.journal import RunState
from strut.service.handle import ApprovalEvent, Event, Handle
from strut.service.requests.base import Request
from strut.service.service import Service
from strut.web.pulse import Pulse
from strut.web.views.wording import approval_view, draft_text, for_the_page

T = TypeVar("T")

MOST_FINISHED = 40
MOST_FINDINGS = 5
MOST_NOTICES = 20


class Job:
    def __init__(self, service: Service, pulse: Pulse, kind: str, text: str = "", thread: str = "") -> None:
        self.id = secrets.token_hex(6)
        self.kind = kind
        self.text = text
        self.thread = thread
        self.run_id = ""
        self.state: RunState | None = None
        """Of its run, until it is over."""
        self.is_over = False
        self.error = ""
        self.progress: dict[str, Progress] = {}
        self.returned: list[str] = []
        """Text that goes back into the user's text box."""
        self._service = service
        self._pulse = pulse
        self._handle: Handle[Any] | None = None
        self._is_cancelled = False
        self._notices: list[str] = []
        self._findings: list[Finding] = []
        self._draft = ""
        self._approvals: dict[str, ApprovalEvent] = {}

    async def run(self, request: Request[T], profile: str | None = None) -> T:
        if self._is_cancelled:
            raise Cancelled("Interrupted.")
        handle = self._service.start(request, profile=profile, thread=self.thread)
        self._handle = handle
        try:
            async for event in handle.events():
                self.hear(event)
        finally:
            handle.cancel()
            self._handle, self.progress, self._approvals, self._draft = None, {}, {}, ""
            self.returned += handle.unheard()
        return await handle.result()

    def answer(self, approval: str, *, approved: bool) -> None:
        if approval not in self._approvals:
            raise InputError("That has already been answered.")
        self._approvals.pop(approval).answer(approved)
        self._pulse.beat()

    def steer(self, text: str) -> None:
        if not (self._handle and self.state and self.state.start.command == "do"):
            raise InputError("No task is running that could hear this.")
        self._handle.steer(text)

    def cancel(self) -> None:
        self._is_cancelled = True
        for approval in list(self._approvals) if not self._handle else ():
            self.answer(approval, approved=False)
        if self._handle:
            self._handle.cancel()

    def view(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind,
            "text": self.text,
            "thread": self.thread,
            "run": self.run_id,
            "events": self.state.length if self.state else 0,
            "can_steer": bool(self.state and self.state.start.command == "do"),
            "is_over": self.is_over,
            "error": self.error,
            "notices": self._notices,
            "findings": [] if self.is_over else list(map(asdict, self._findings)),
            "progress": list(map(asdict, self.progress.values())),
            "draft": draft_text(self._draft),
            "approvals": [{"id": key, **approval_view(event.approval)} for key, event in self._approvals.items()],
            "returned": self.returned,
        }

    def hear(self, event: Event) -> None:
        is_new_run = False
        match event:
            case Activity():
                return
            case Notice(text):
                self._notices = list(dict.fromkeys([*self._notices, for_the_page(text)]))[-MOST_NOTICES:]
            case Finding():
                self._findings = [*self._findings, event][-MOST_FINDINGS:]
            case Progress():
                tasks = self.progress | {event.task: event}
                self.progress = {task: item for task, item in tasks.items() if item.done < item.total}
            case Draft(_, text):
                self._draft = text
            case ApprovalEvent():
                self._approvals[secrets.token_hex(6)] = event
            case _:
                is_new_run = self.run_id != event.run
                self.state, self.run_id, self._draft = event, event.run, ""
        self._pulse.beat(runs=is_new_run)


class Jobs:
    def __init__(self, service: Service, pulse: Pulse) -> None:
        self._service = service
        self._pulse = pulse
        self._jobs: dict[str, Job] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, kind: str, work: Callable[[Job], Awaitable[object]], text: str = "", thread: str = "") -> Job:
        """A conversation has one at a time, whichever tab it is open in."""
        if thread and any(other.thread == thread and not other.is_over for other in self.all()):
            raise InputError("This conversation is still working. Wait for it, stop it, or start another.")
        job = Job(self._service, self._pulse, kind, text, thread)
        for finished in [old for old in self.all() if old.is_over][:-MOST_FINISHED]:
            del self._jobs[finished.id]
        self._jobs[job.id] = job
        self._tasks.add(task := asyncio.create_task(self._finish(job, work)))
        task.add_done_callback(self._tasks.discard)
        self._pulse.beat()
        return job

    def all(self) -> list[Job]:
        return list(self._jobs.values())

    def named(self, name: str) -> Job:
        if name not in self._jobs:
            raise InputError("That is no longer running.")
        return self._jobs[name]

    def state_of(self, run: str) -> RunState | None:
        return next((job.state for job in self.all() if job.run_id == run and job.state), None)

    async def _finish(self, job: Job, work: Callable[[Job], Awaitable[object]]) -> None:
        try:
            await work(job)
        except Exception as cause:  # noqa: BLE001 - shown on the page
            job.error = for_the_page(str(as_strut_error(cause)))
        finally:
            job.is_over, job.state = True, None
            self._pulse.beat(runs=True, index=True)
