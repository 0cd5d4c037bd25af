"""A run that this process is driving."""

import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from strut.base.budget import Limits
from strut.base.progress import News
from strut.journal.checkpoint import Checkpoint
from strut.journal.events import Event, RunResumed, RunStarted
from strut.journal.log import Journal
from strut.journal.state import RunState, reduce

Watch = Callable[[RunState | News], None]


class Run:
    """Appends each event to the journal, then folds it into `state`, then shows that to the watcher."""

    def __init__(self, journal: Journal, state: RunState, watch: Watch) -> None:
        self.journal = journal
        self.state = state
        self.watch = watch
        self._checkpoint = Checkpoint(journal.folder)
        self._occurrences: Counter[str] = Counter()

    @classmethod
    @contextmanager
    def start(cls, journal: Journal, started: RunStarted, watch: Watch) -> Iterator["Run"]:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        with journal.driving(name):
            journal.append(name, started, at := time.time())
            run = cls(journal, RunState.initial(name, started, at), watch)
            run._show(started)
            yield run

    @classmethod
    @contextmanager
    def resume(cls, journal: Journal, name: str, model: str, limits: Limits, watch: Watch) -> Iterator["Run"]:
        with journal.driving(name):
            run = cls(journal, journal.state(name), watch)
            run.emit(RunResumed(model=model, limits=limits))
            yield run

    def emit(self, event: Event, *, synced: bool = False) -> None:
        at = time.time()
        self.journal.append(self.state.run, event, at, synced=synced)
        self.state = reduce(self.state, event, at)
        self._show(event)

    @cached_property
    def earlier(self) -> list[RunState]:
        """The runs that this one continues, the latest first."""
        states = [self.state]
        while before := states[-1].start.request.get("follows"):
            states.append(self.journal.state(before))
        return states[1:]

    def is_in_doubt(self, effect: str) -> bool:
        """Whether this was begun before, here or earlier in the conversation, and its outcome is unknown."""
        crashed = (state.effects for state in self.earlier)
        unknown = (state.unknown for state in (self.state, *self.earlier))
        return any(effect in each.values() for each in (*unknown, *crashed))

    def next_occurrence(self, request: str) -> int:
        """Counts from 1 in each process, so a resumed step meets its recorded calls again in order."""
        self._occurrences[request] += 1
        return self._occurrences[request]

    def _show(self, event: Event) -> None:
        self._checkpoint.follow(self.state, event)
        self.watch(self.state)
