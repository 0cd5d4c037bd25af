"""File locks between processes. A lock is released when its process ends, even by a crash."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from strut.base.progress import Notice, Report

SECONDS_BETWEEN_TRIES = 0.02


@contextmanager
def file_lock(path: Path, holder: str, report: Report) -> Iterator[None]:
    lock = FileLock(path)
    if not _try_acquire(lock):
        report(Notice(f"Waiting for {holder}."))
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def is_locked(path: Path) -> bool:
    lock = FileLock(path)
    if is_free := _try_acquire(lock):
        lock.release()
    return not is_free


class ProcessLock:
    """A file lock for async tasks. They wait in order, and can be cancelled while they wait."""

    def __init__(self, path: Path, holder: str) -> None:
        self._among_tasks = asyncio.Lock()
        self._among_processes = FileLock(path, thread_local=False)
        self._holder = holder

    @asynccontextmanager
    async def take(self, report: Report) -> AsyncIterator[None]:
        async with self._among_tasks:
            if not _try_acquire(self._among_processes):
                report(Notice(f"Waiting for {self._holder}."))
                while not _try_acquire(self._among_processes):  # noqa: ASYNC110 - another process can't set an event
                    await asyncio.sleep(SECONDS_BETWEEN_TRIES)
            try:
                yield
            finally:
                self._among_processes.release()


def _try_acquire(lock: BaseFileLock) -> bool:
    with suppress(Timeout):
        return bool(lock.acquire(blocking=False))
    return False
