"""`Run`: a run that this process is executing, and the only way to add events to it."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from secrets import token_hex

from strut.base.budget import Limits
from strut.base.progress import ProgressUpdate
from strut.base.secrets.masking import Masker
from strut.journal.checkpoint import Checkpoint
from strut.journal.event_log import Journal
from strut.journal.events import Event, RunResumed, RunStarted
from strut.journal.run_secrets import E, RunSecrets
from strut.journal.state import RunState, reduce

Watch = Callable[[RunState | ProgressUpdate], None]


class Run:
    """Masks each event's secrets, appends it to the journal, updates `state`, and notifies the watcher."""

    def __init__(self, journal: Journal, state: RunState, watch: Watch, secrets: RunSecrets | None = None) -> None:
        self.journal = journal
        self.secrets = secrets or RunSecrets(Masker())
        self.state = state
        self.watch = watch
        self._checkpoint = Checkpoint(journal.folder)
        self._occurrences: Counter[str] = Counter()

    @classmethod
    @contextmanager
    def start(
        cls, journal: Journal, started: RunStarted, watch: Watch, masker: Masker | None = None
    ) -> Iterator["Run"]:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{token_hex(3)}"
        secrets = RunSecrets(masker or Masker())
        started = secrets.masked(started)
        with journal.lock(name):
            journal.append(name, started, at := time.time())
            run = cls(journal, RunState.initial(name, started, at), watch, secrets)
            run._notify(started)
            yield run

    @classmethod
    @contextmanager
    def resume(
        cls, journal: Journal, name: str, model: str, limits: Limits, watch: Watch, masker: Masker | None = None
    ) -> Iterator["Run"]:
        with journal.lock(name):
            run = cls(journal, journal.state(name), watch, RunSecrets(masker or Masker()))
            run.emit(RunResumed(model=model, limits=limits))
            yield run

    def emit(self, event: E, *, synced: bool = False) -> E:
        """Returns the event as it was stored, which is what a resumed run will read."""
        at, event = time.time(), self.secrets.masked(event)
        self.journal.append(self.state.run, event, at, synced=synced)
        self.state = reduce(self.state, event, at)
        self._notify(event)
        return event

    @cached_property
    def earlier(self) -> list[RunState]:
        """The runs that this one continues, the latest first."""
        states = [self.state]
        while before := states[-1].start.request.get("follows"):
            states.append(self.journal.state(before))
        return states[1:]

    def has_unknown_outcome(self, effect: str) -> bool:
        """Whether this side effect was started before, in this run or its conversation, and never got an outcome."""
        crashed = (state.effects for state in self.earlier)
        unknown = (state.unknown for state in (self.state, *self.earlier))
        mask = self.secrets.masker.text
        return mask(effect) in {mask(started) for effects in (*unknown, *crashed) for started in effects.values()}

    def next_occurrence(self, request: str) -> int:
        """Counts from 1 in each process, so that a resumed step finds its recorded calls in the same order."""
        self._occurrences[request] += 1
        return self._occurrences[request]

    def _notify(self, event: Event) -> None:
        self._checkpoint.follow(self.state, event)
        self.watch(self.state)
