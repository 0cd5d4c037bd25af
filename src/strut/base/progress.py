"""News for the screen that is not worth storing, and the bridge to blocking work that sends it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeVar

from strut.base.errors import Cancelled

T = TypeVar("T")

GRACE_SECONDS = 2


@dataclass(frozen=True)
class Progress:
    """How far one task has come. It is over when `done` reaches `total`."""

    task: str
    done: int
    total: int
    unit: Literal["items", "bytes"] = "items"


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Finding:
    """Evidence, the moment it is found."""

    text: str
    path: str
    line: int


News = Progress | Notice | Finding
Report = Callable[[News], None]


def ignore(news: object) -> None:
    """The `Report` of callers with no screen."""


async def in_thread(work: Callable[[Report], T], report: Report) -> T:
    """Run blocking work off the event loop. Once the caller is cancelled, the work's next report raises `Cancelled`.

    The thread is a daemon, so work that is stuck and reports nothing can't hold up the exit.
    """
    cancelled = threading.Event()
    outcome: Future[T] = Future()

    def checked_report(news: News) -> None:
        if cancelled.is_set():
            raise Cancelled("Interrupted.")
        report(news)

    def run() -> None:
        try:
            outcome.set_result(work(checked_report))
        except BaseException as error:  # noqa: BLE001 - handed to the caller
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    waiting = asyncio.wrap_future(outcome)
    try:
        return await asyncio.shield(waiting)
    except asyncio.CancelledError:
        cancelled.set()
        with suppress(Exception):
            await asyncio.wait_for(asyncio.shield(waiting), GRACE_SECONDS)
        raise
