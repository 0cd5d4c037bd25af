"""The bridge from blocking callers to the async core."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar, cast

from strut.service import background_jobs

T = TypeVar("T")


class SyncBridge:
    """An event loop on a thread of its own: it works beside a notebook's loop, and keeps a model warm between calls."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="strut", daemon=True)
        self._thread.start()

    def call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Ctrl+C, or the cancelling of the caller's job, cancels the coroutine and waits for it to wind up.

        A second Ctrl+C stops waiting.
        """
        outcome: Future[T] = Future()
        started: Future[asyncio.Task[Any]] = Future()

        async def run() -> None:
            started.set_result(cast("asyncio.Task[Any]", asyncio.current_task()))
            try:
                outcome.set_result(await coroutine)
            except BaseException as error:  # noqa: BLE001 - handed to the caller
                outcome.set_exception(KeyboardInterrupt() if isinstance(error, asyncio.CancelledError) else error)

        def cancel(_: object = None) -> None:
            if not outcome.done():
                started.add_done_callback(lambda task: self._loop.call_soon_threadsafe(task.result().cancel))

        asyncio.run_coroutine_threadsafe(run(), self._loop)
        if job := background_jobs.current.get():
            job.cancelled.add_done_callback(cancel)
        try:
            return outcome.result()
        except KeyboardInterrupt:
            cancel()
            return outcome.result()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
