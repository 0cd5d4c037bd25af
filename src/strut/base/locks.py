"""Let processes take turns. A lock ends with its process, however that ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from strut.base.progress import Notice, Report


@contextmanager
def taking_turns(path: Path, holder: str, report: Report) -> Iterator[None]:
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
