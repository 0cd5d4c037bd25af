"""What an interface holds while its request runs: events, approvals, steering, cancellation and the result."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from typing import Any, Generic, TypeVar

from strut.base.errors import Cancelled, as_strut_error
from strut.base.loop_thread import LoopTask
from strut.base.progress import Approval, ProgressUpdate
from strut.base.safe_text import encodable
from strut.journal import RunState
from strut.service.requests.base import Caller

T = TypeVar("T")


class ApprovalEvent:
    """The request waits until this is answered, or until it is cancelled."""

    def __init__(self, approval: Approval) -> None:
        self.approval = approval
        self.decision: Future[bool] = Future()

    def answer(self, approved: bool) -> None:
        """Only the first answer counts."""
        with suppress(InvalidStateError):
            self.decision.set_result(approved)


Event = RunState | ProgressUpdate | ApprovalEvent


class Handle(Generic[T]):
    """Use it on the event loop that started the request."""

    def __init__(self, start: Callable[[Caller], LoopTask[T]]) -> None:
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._ended = asyncio.Event()
        self._stopping: Future[None] = Future()
        self._caller = Caller(self._send, self._ask)
        self._task = start(self._caller)
        self._task.cancel_requested.add_done_callback(lambda _: self._stopping.set_result(None))
        self._task.outcome.add_done_callback(lambda _: self._on_loop(self._end))

    async def events(self) -> AsyncIterator[Event]:
        """Every event in order, until the request ends. Each is given once, so there can be only one reader."""
        while not (self._ended.is_set() and self._events.empty()):
            if (event := await self._events.get()) is not None:
                yield event

    async def result(self) -> T:
        """Fails only with a `StrutError`. Giving up the wait does not cancel the request."""
        await self._ended.wait()
        error = self._task.outcome.exception()
        if isinstance(error, Exception):
            raise as_strut_error(error)
        if error:
            raise Cancelled("Interrupted.")
        return self._task.outcome.result()

    def steer(self, text: str) -> None:
        """Tell a task's agents something. It is journaled at once, and they hear it at their next step."""
        self._caller.inbox.put(encodable(text))

    def unheard(self) -> list[str]:
        """Once the request has ended: what `steer` was given too late, or with no agent to hear it."""
        return self._caller.inbox.take()

    def cancel(self) -> None:
        """The request still sends events while it cleans up, and then `result` fails."""
        self._task.cancel()

    def _end(self) -> None:
        self.cancel()  # Frees an approval that a time limit left unanswered.
        self._ended.set()
        self._events.put_nowait(None)

    def _send(self, event: Event) -> None:
        self._on_loop(lambda: self._events.put_nowait(event))

    def _ask(self, approval: Approval) -> bool:
        self._send(event := ApprovalEvent(approval))
        awaited: list[Future[Any]] = [event.decision, self._stopping]
        wait(awaited, return_when="FIRST_COMPLETED")
        if self._stopping.done():
            raise Cancelled("Interrupted.")
        return event.decision.result()

    def _on_loop(self, callback: Callable[[], None]) -> None:
        with suppress(RuntimeError):  # The interface has closed its loop.
            self._loop.call_soon_threadsafe(callback)
