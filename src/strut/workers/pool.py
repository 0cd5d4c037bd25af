"""Map a function over a stream, in parallel and in order, with a bounded amount in flight."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol, TypeVar

A = TypeVar("A")
B = TypeVar("B")


class Workers(Protocol):
    def map(self, function: Callable[[A], B], items: Iterable[A]) -> Generator[B, None, None]:
        """Results in the order of `items`, which is read lazily. Closing the generator drops what is pending."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalPool:
    """A thread for each core. The heavy work, embedding, releases the GIL."""

    def __init__(self, size: int | None = None) -> None:
        self._size = size or cores()

    def map(self, function: Callable[[A], B], items: Iterable[A]) -> Generator[B, None, None]:
        pending: deque[Future[B]] = deque()
        pool = ThreadPoolExecutor(self._size)
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 4 * self._size:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
