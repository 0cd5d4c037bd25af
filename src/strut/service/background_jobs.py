"""A call of `Strut` that goes on beside its caller, for a face that must stay awake while it works."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from strut.base.errors import Cancelled, as_strut_error
from strut.base.progress import ProgressUpdate
from strut.journal import RunState, Watch

T = TypeVar("T")

current: ContextVar["BackgroundJob[Any] | None"] = ContextVar("job", default=None)


class BackgroundJob(Generic[T]):
    """Its `Strut` must have been given `tell` as its `watch`. `outcome` fails only with a `StrutError`."""

    def __init__(self, work: Callable[[], T], watch: Watch) -> None:
        self.outcome: Future[T] = Future()
        self.outcome.set_running_or_notify_cancel()
        self.cancelled: Future[None] = Future()
        self._watch = watch
        self._thread = threading.Thread(target=self._run, args=(work,), name="strut-job", daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        """`outcome` follows once the work has wound up."""
        if not self.cancelled.done():
            self.cancelled.set_result(None)

    def tell(self, update: RunState | ProgressUpdate) -> None:
        # Work outside the event loop, such as indexing, can be stopped only where it reports.
        if self.cancelled.done() and threading.current_thread() is self._thread:
            raise Cancelled("Interrupted.")
        self._watch(update)

    def _run(self, work: Callable[[], T]) -> None:
        current.set(self)
        try:
            self.outcome.set_result(work())
        except KeyboardInterrupt:
            self.outcome.set_exception(Cancelled("Interrupted."))
        except Exception as error:  # noqa: BLE001 - handed to the caller
            self.outcome.set_exception(as_strut_error(error))


def tell(update: RunState | ProgressUpdate) -> None:
    """Pass it to the watcher of the job that it comes from."""
    if job := current.get():
        job.tell(update)
