"""The `Workers` protocol and a local thread pool: map a function over a stream in parallel, keeping its order."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar, runtime_checkable

A = TypeVar("A")
B = TypeVar("B")
K = TypeVar("K")


class Shared(ABC):
    """A large value that many items have in common. It is sent to each worker once."""

    @property
    @abstractmethod
    def digest(self) -> str: ...


class Workers(Protocol):
    """Functions must be pure, and they and their items picklable: they may run elsewhere, and more than once."""

    @property
    def width(self) -> int:
        """How many items are worked on at once."""

    def map(
        self, function: Callable[[A], B], items: Iterable[A], *, holds_gil: bool = False
    ) -> Generator[B, None, None]:
        """Results in the order of `items`, which is read lazily. Closing the generator drops what is pending."""


@runtime_checkable
class Remote(Workers, Protocol):
    """Workers in other processes, which can also run model requests."""

    async def call(self, function: Callable[[A], B], item: A) -> B: ...


def map_with_keys(
    workers: Workers, function: Callable[[A], B], pairs: Iterable[tuple[K, A]], *, holds_gil: bool = False
) -> Generator[tuple[K, B], None, None]:
    """Map over the second item of each pair. The keys are not sent to workers, and come back with the results."""
    keys: deque[K] = deque()

    def items() -> Iterator[A]:
        for key, item in pairs:
            keys.append(key)
            yield item

    with closing(workers.map(function, items(), holds_gil=holds_gil)) as results:
        for result in results:
            yield keys.popleft(), result


@cache
def release() -> str:
    """Strut's version with a hash of its code, to detect a worker or a stored result from different code."""
    from importlib.metadata import version

    code, hashed = Path(__file__).parents[1], hashlib.sha256()
    for file in sorted([*code.rglob("*.py"), *code.rglob("*.yml")]):
        hashed.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('strut-agent')}+{hashed.hexdigest()[:8]}"


def in_order(submit: Callable[[A], K], items: Iterable[A], workers: Workers) -> Generator[K, None, None]:
    """Submit items a few ahead of the workers, and yield their futures in order."""
    pending: deque[K] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > 4 * workers.width:
            yield pending.popleft()
    while pending:
        yield pending.popleft()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalPool:
    """A thread for each core. The heavy work, embedding, releases the GIL."""

    def __init__(self, size: int | None = None) -> None:
        self.width = size or cores()

    def map(
        self, function: Callable[[A], B], items: Iterable[A], *, holds_gil: bool = False
    ) -> Generator[B, None, None]:
        if holds_gil:
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(self.width)
        try:
            for future in in_order(lambda item: pool.submit(function, item), items, self):
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)
