"""An event loop on its own thread, for blocking callers and for callers on another loop."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from typing import Any, Generic, TypeVar, cast

from strut.base.errors import Cancelled

T = TypeVar("T")


class LoopTask(Generic[T]):
    """A coroutine that runs on another thread's loop. If it is cancelled, `outcome` fails with `CancelledError`."""

    def __init__(self, coroutine: Coroutine[Any, Any, T], loop: asyncio.AbstractEventLoop) -> None:
        self.outcome: Future[T] = Future()
        self.outcome.set_running_or_notify_cancel()
        self.cancel_requested: Future[None] = Future()
        self.cancel_requested.add_done_callback(lambda _: self._cancel())
        self._loop = loop
        self._started: Future[asyncio.Task[Any]] = Future()
        asyncio.run_coroutine_threadsafe(self._run(coroutine), loop)

    def cancel(self) -> None:
        """`outcome` is set once the coroutine has cleaned up. Only the first call counts, so nothing cuts that short."""
        with suppress(InvalidStateError):
            self.cancel_requested.set_result(None)

    def _cancel(self) -> None:
        if not self.outcome.done():
            self._started.add_done_callback(lambda task: self._loop.call_soon_threadsafe(task.result().cancel))

    async def _run(self, coroutine: Coroutine[Any, Any, T]) -> None:
        self._started.set_result(cast("asyncio.Task[Any]", asyncio.current_task()))
        try:
            self.outcome.set_result(await coroutine)
        except BaseException as error:  # noqa: BLE001 - handed to the caller
            self.outcome.set_exception(error)


class LoopThread:
    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name=name, daemon=True)
        self._thread.start()
        self._tasks: set[LoopTask[Any]] = set()

    def start(self, coroutine: Coroutine[Any, Any, T]) -> LoopTask[T]:
        self._tasks.add(task := LoopTask(coroutine, self._loop))
        task.outcome.add_done_callback(lambda _: self._tasks.discard(task))
        return task

    def cancel_all(self, seconds: float) -> None:
        """Cancel what `start` and `call` began, and wait at most this long for it to clean up."""
        for task in (tasks := self._tasks.copy()):
            task.cancel()
        wait([task.outcome for task in tasks], seconds)

    async def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Await it from another loop. Cancelling the caller cancels it too."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, self._loop))

    def call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Block until it ends. Ctrl+C cancels it and waits for it to clean up; a second Ctrl+C stops waiting."""
        task = self.start(coroutine)
        try:
            if isinstance(task.outcome.exception(), asyncio.CancelledError):
                raise Cancelled("Interrupted.")
        except KeyboardInterrupt:
            self._tasks.discard(task)  # So that `cancel_all` does not wait again after a second Ctrl+C.
            task.cancel()
        try:
            return task.outcome.result()
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
