"""The state behind the screen: the workspace, the turns so far, and the running command, if any."""

import asyncio
from collections import deque
from collections.abc import Coroutine
from typing import Any, TypeVar

from strut.base.budget import Usage
from strut.base.errors import StrutError, as_strut_error
from strut.base.progress import Approval, Notice, deny, ignore
from strut.base.secrets import redact
from strut.index import Passage
from strut.journal import RunState
from strut.service.chat import Chat
from strut.service.handle import ApprovalEvent, Handle
from strut.service.requests.base import Caller, Request
from strut.service.requests.index import Cite
from strut.service.requests.workspace import GetStatus, WorkspaceStatus
from strut.service.service import Service
from strut.tui.turn import Turn
from strut.workspace import WorkspaceScan

T = TypeVar("T")

SHUTDOWN_SECONDS = 10


class Session(Chat):
    def __init__(self, workspace: str | None, **settings: Any) -> None:
        self._settings = {"workspace": workspace, **settings}
        super().__init__(Service(**self._settings))
        self.turns: list[Turn] = []
        self.history: list[str] = []
        self.approvals: deque[ApprovalEvent] = deque()
        self.timeline: list[RunState] = []
        """Each state of the run that is being replayed."""
        self.waiting: list[str] = []
        """What was typed during a run and heard by no agent. It is the next input."""
        self.draft = ""
        """Text for the prompt, which the user may change before sending it."""
        self._job: asyncio.Task[str] | None = None
        self._handle: Handle[Any] | None = None
        self._listing: asyncio.Task[list[str]] | None = None
        self._usage: dict[str, Usage] = {}

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    @property
    def usage(self) -> Usage:
        """The total for the runs that were started or resumed in this session."""
        self._usage |= {turn.state.run: turn.state.usage for turn in self.turns if turn.state}
        return sum(self._usage.values(), self.usage_outside_runs)

    @property
    def files(self) -> list[str]:
        """The workspace's files, for completion. They are listed in the background, once after each turn."""
        if self._listing is None:
            root = self.service.workspace
            self._listing = asyncio.create_task(asyncio.to_thread(lambda: WorkspaceScan.of(root).files))
        return self._listing.result() if self._listing.done() and not self._listing.exception() else []

    @property
    def can_steer(self) -> bool:
        state = self.turns[-1].state if self._handle else None
        return state is not None and state.start.command == "do"

    def steer(self, text: str) -> None:
        """A task hears it at its next step. After anything else it is the next input."""
        if self._handle and self.can_steer:
            self._handle.steer(text)
        else:
            self.waiting.append(text)

    def start(self, entered: str, command: Coroutine[Any, Any, str]) -> None:
        self.turns.append(Turn(entered))
        self._job = asyncio.create_task(command)

    async def run(self, request: Request[T], service: Service | None = None) -> T:
        """Run a request for the current command. Its events go to the latest turn."""
        turn, handle = self.turns[-1], (service or self.service).start(request)
        self._handle = handle
        try:
            async for event in handle.events():
                if isinstance(event, ApprovalEvent):
                    self.approvals.append(event)
                else:
                    turn.watch(event)
        finally:
            self._handle = None
            self.waiting += handle.unheard()
        return await handle.result()

    def notify(self, notice: Notice) -> None:
        self.turns[-1].watch(notice)

    def cite(self, chash: str) -> Passage:
        return self.service.call(Cite(chash), Caller(ignore, deny))

    def refuse(self, entered: str, reason: str) -> None:
        self.turns.append(turn := Turn(entered))
        turn.end(error=reason)

    def collect_result(self) -> None:
        """If the running command has finished, end its turn with the result."""
        if not (self._job and self._job.done()):
            return
        turn, outcome, self._job = self.turns[-1], self._job, None
        self.approvals.clear()
        self._listing = None
        try:
            turn.end(reply=outcome.result())
        except asyncio.CancelledError:
            turn.end(error="Interrupted.")
        except Exception as cause:  # noqa: BLE001 - shown in the turn
            turn.end(error=redact(str(as_strut_error(cause))))
        if turn.error and self.waiting:
            self.draft, self.waiting = "\n".join(self.waiting), []
        if state := turn.state:
            self.go_on_from(state)

    def clear(self) -> None:
        super().clear()
        self.turns = []

    def cancel(self) -> None:
        if self._handle:
            self._handle.cancel()
        elif self._job:
            self._job.cancel()

    async def approve(self, approval: Approval) -> bool:
        self.approvals.append(event := ApprovalEvent(approval))
        return await asyncio.wrap_future(event.decision)

    async def change(self, **settings: str) -> WorkspaceStatus:
        """Apply new settings. If they are not valid, the old ones stay."""
        wanted = self._settings | settings
        unused = service = Service(**wanted)
        try:
            status = await self.run(GetStatus(), service)
            if "model" in settings and not status.model.ready and status.model.note != "not downloaded":
                raise StrutError(status.model.note)
            unused, self.service, self.status, self._settings = self.service, service, status, wanted
        finally:
            await asyncio.to_thread(unused.close)
        return status

    async def close(self) -> None:
        self.cancel()
        if self._job:
            await asyncio.wait([self._job], timeout=SHUTDOWN_SECONDS)
            self.collect_result()
        self.service.close()
