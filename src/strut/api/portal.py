"""The bridge from blocking callers to the async core."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Portal:
    """An event loop on a thread of its own: it works beside a notebook's loop, and keeps a model warm between calls."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="strut", daemon=True)
        self._thread.start()

    def call(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Ctrl+C cancels the coroutine and waits for it to wind up. A second one stops waiting."""
        outcome: Future[T] = Future()
        started: Future[asyncio.Task[None]] = Future()

        async def run() -> None:
            try:
                outcome.set_result(await coroutine)
            except BaseException as error:  # noqa: BLE001 - handed to the caller
                outcome.set_exception(KeyboardInterrupt() if isinstance(error, asyncio.CancelledError) else error)

        self._loop.call_soon_threadsafe(lambda: started.set_result(self._loop.create_task(run())))
        try:
            return outcome.result()
        except KeyboardInterrupt:
            self._loop.call_soon_threadsafe(started.result().cancel)
            return outcome.result()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
