"""Run coroutines concurrently, and blocking work in threads."""

import asyncio
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from contextvars import copy_context
from typing import Any, TypeVar, cast

from strut.base.errors import Cancelled
from strut.base.progress import ProgressUpdate, Report

T = TypeVar("T")

GRACE_SECONDS = 2


async def gather_all(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Results in order. After a failure the others still finish, so that nothing already paid for is thrown away."""
    outcomes = await asyncio.gather(*coroutines, return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
    return cast(list[T], outcomes)


async def uninterrupted(work: Awaitable[T]) -> T:
    """For cleaning up. If the caller is cancelled meanwhile, that is raised once the work has ended.

    The work has a task of its own, so its time limits also hold on Python 3.11.2, where those of a cancelled task fail.
    """
    working, cancelled = asyncio.ensure_future(work), None
    while not working.done():
        try:
            await asyncio.wait([working])
        except asyncio.CancelledError as error:
            cancelled = error
    result = working.result()
    if cancelled:
        raise cancelled
    return result


@asynccontextmanager
async def alongside(work: Callable[[threading.Event], None]) -> AsyncIterator[None]:
    """Run blocking work during the block. Its event is set when the block ends, and it is awaited even if cancelled."""
    ended = threading.Event()
    working = asyncio.get_running_loop().run_in_executor(None, work, ended)
    try:
        yield
    finally:
        ended.set()
        await uninterrupted(working)


async def in_thread(work: Callable[[Report], T], report: Report) -> T:
    """Run blocking work off the event loop. Once the caller is cancelled, the work's next report raises `Cancelled`.

    The thread is a daemon, so work that is stuck and reports nothing can't hold up the exit.
    """
    cancelled = threading.Event()
    outcome: Future[T] = Future()

    def checked_report(update: ProgressUpdate) -> None:
        if cancelled.is_set():
            raise Cancelled("Interrupted.")
        report(update)

    def run() -> None:
        try:
            outcome.set_result(work(checked_report))
        except BaseException as error:  # noqa: BLE001 - handed to the caller
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    waiting = asyncio.wrap_future(outcome)
    try:
        return await asyncio.shield(waiting)
    except asyncio.CancelledError:
        cancelled.set()
        with suppress(Exception):
            async with asyncio.timeout(GRACE_SECONDS):
                await asyncio.shield(waiting)
        raise
