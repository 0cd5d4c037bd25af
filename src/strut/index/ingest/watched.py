"""Spare a search the walk through a corpus in which a watcher has seen no change since it was last read."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

TRUSTED_SECONDS = 60
"""A watcher is not told what another machine changes on a network drive."""

_relies_on_watcher = ContextVar("relies_on_watcher", default=False)


@contextmanager
def relying_on_watcher() -> Iterator[None]:
    """For work that may miss a file that was saved a moment ago. An answer or a figure may not."""
    before = _relies_on_watcher.set(True)
    try:
        yield
    finally:
        _relies_on_watcher.reset(before)


class WatchedCorpora:
    def __init__(self) -> None:
        self._watches: Counter[str] = Counter()
        self._changes: Counter[str] = Counter()
        self._passes: dict[str, tuple[int, float]] = {}
        """For the last pass that finished: the changes that had been seen when it began, and the time."""

    @contextmanager
    def watching(self, names: Collection[str]) -> Iterator[None]:
        self.note_changes(names)
        self._watches.update(list(names))
        try:
            yield
        finally:
            self._watches.subtract(list(names))

    def note_changes(self, names: Collection[str]) -> None:
        self._changes.update(list(names))

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        began = self._changes[name], time.monotonic()
        yield
        self._passes[name] = began

    def can_skip(self, name: str) -> bool:
        if not (_relies_on_watcher.get() and self._watches[name] and name in self._passes):
            return False
        changes, began = self._passes[name]
        return changes == self._changes[name] and time.monotonic() - began < TRUSTED_SECONDS
