"""`checkpoint.json`: where the latest run stands, for people and scripts. It derives from the journal, and decides nothing."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from strut.base.errors import StorageError
from strut.base.folders import write_atomically
from strut.journal import events
from strut.journal.event_log import Journal
from strut.journal.state import RunState

VERSION = 1
FILE = "checkpoint.json"
SECONDS_APART = 0.1
STEPS_NAMED = 20


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE
        self._written = 0.0
        self._due: RunState | None = None

    def follow(self, state: RunState, event: events.Event) -> None:
        """A step that starts or ends just after another is written a moment later, with any that follow it."""
        if isinstance(event, events.RunStarted | events.RunResumed | events.RunFinished):
            self.write(state)
        elif isinstance(event, events.StepStarted | events.StepFinished | events.StepFailed):
            if self._due or self._put_off():
                self._due = state
            else:
                self.write(state)

    def write(self, state: RunState) -> None:
        """The journal reports a full disk. Failing here too would only lose a run that could go on."""
        self._due, self._written = None, time.monotonic()
        standing = {
            "version": VERSION,
            "run": state.run,
            "command": state.start.command,
            "status": state.status,
            "events": state.length,
            "steps": len(state.steps),
            "running": sorted(state.running)[:STEPS_NAMED],
            "usage": asdict(state.usage),
        }
        with suppress(OSError):
            write_atomically(self._file, json.dumps(standing, indent=1) + "\n")

    def refresh(self, journal: Journal) -> None:
        """Write it anew, unless it names the latest run."""
        try:
            found = json.loads(self._file.read_bytes())
            if found["version"] > VERSION:
                raise StorageError(f"{self._file} has format {found['version']}. Upgrade Strut, or delete the file.")
        except (OSError, ValueError, LookupError, TypeError):
            found = {}
        if (latest := next(iter(journal.runs(limit=1)), None)) is None:
            self._file.unlink(missing_ok=True)
        elif (found.get("run"), found.get("status")) != (latest.run, latest.status):
            self.write(journal.state(latest.run))

    def _put_off(self) -> bool:
        if (wait := self._written + SECONDS_APART - time.monotonic()) > 0:
            with suppress(RuntimeError):  # With no event loop, there is no later.
                return bool(asyncio.get_running_loop().call_later(wait, self._catch_up))
        return False

    def _catch_up(self) -> None:
        if self._due:
            self.write(self._due)
