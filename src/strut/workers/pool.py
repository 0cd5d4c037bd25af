"""Map a function over a stream, in parallel and in order, with a bounded amount in flight."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar, runtime_checkable

A = TypeVar("A")
B = TypeVar("B")
K = TypeVar("K")


class Shared(ABC):
    """Something large that many items have in common. It goes to each worker once."""

    @property
    @abstractmethod
    def digest(self) -> str: ...


class Workers(Protocol):
    """A function must be pure, and it and its items must be fit to pickle: it may run elsewhere, and more than once."""

    @property
    def width(self) -> int:
        """How many items are worked on at once."""

    def map(
        self, function: Callable[[A], B], items: Iterable[A], *, holds_gil: bool = False
    ) -> Generator[B, None, None]:
        """Results in the order of `items`, which is read lazily. Closing the generator drops what is pending."""


@runtime_checkable
class Remote(Workers, Protocol):
    """Workers in other processes, which are worth a request to a model too."""

    async def call(self, function: Callable[[A], B], item: A) -> B: ...


def map_with_keys(
    workers: Workers, function: Callable[[A], B], pairs: Iterable[tuple[K, A]], *, holds_gil: bool = False
) -> Generator[tuple[K, B], None, None]:
    """As `map` over the second of each pair. The first stays here, and comes back beside the result."""
    kept: deque[K] = deque()

    def items() -> Iterator[A]:
        for key, item in pairs:
            kept.append(key)
            yield item

    with closing(workers.map(function, items(), holds_gil=holds_gil)) as results:
        for result in results:
            yield kept.popleft(), result


@cache
def release() -> str:
    """The version, with a hash of the code: what runs under one is not to be mixed with what ran under another."""
    from importlib.metadata import version

    code, hashed = Path(__file__).parents[1], hashlib.sha256()
    for file in sorted([*code.rglob("*.py"), *code.rglob("*.yml")]):
        hashed.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('strut-agent')}+{hashed.hexdigest()[:8]}"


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
        pending: deque[Future[B]] = deque()
        pool = ThreadPoolExecutor(self.width)
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 4 * self.width:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
