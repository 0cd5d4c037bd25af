"""File locks between processes. A lock is released when its process ends, even by a crash."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from strut.base.progress import Notice, Report

SECONDS_BETWEEN_TRIES = 0.02


@contextmanager
def file_lock(path: Path, holder: str, report: Report) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        report(Notice(f"Waiting for {holder}."))
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


class ProcessLock:
    """A file lock for async tasks. They wait in order, and can be cancelled while they wait."""

    def __init__(self, path: Path, holder: str) -> None:
        self._among_tasks = asyncio.Lock()
        self._among_processes = FileLock(path, thread_local=False)
        self._holder = holder

    @asynccontextmanager
    async def take(self, report: Report) -> AsyncIterator[None]:
        async with self._among_tasks:
            if not self._try():
                report(Notice(f"Waiting for {self._holder}."))
                while not self._try():  # noqa: ASYNC110 - another process can't set an event
                    await asyncio.sleep(SECONDS_BETWEEN_TRIES)
            try:
                yield
            finally:
                self._among_processes.release()

    def _try(self) -> bool:
        try:
            self._among_processes.acquire(blocking=False)
        except Timeout:
            return False
        return True
