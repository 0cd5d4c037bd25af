"""`checkpoint.json`: the latest run's status, for people and scripts. It is derived from the journal, never resumed from."""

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
MIN_INTERVAL = 0.1
MAX_STEPS = 20


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE
        self._written = 0.0
        self._pending: RunState | None = None

    def follow(self, state: RunState, event: events.Event) -> None:
        """Step events that come close together are written once, a moment later."""
        if isinstance(event, events.RunStarted | events.RunResumed | events.RunFinished):
            self.write(state)
        elif isinstance(event, events.StepStarted | events.StepFinished | events.StepFailed):
            if self._pending or self._defer():
                self._pending = state
            else:
                self.write(state)

    def write(self, state: RunState) -> None:
        """Errors are ignored: the journal reports a full disk, and failing here would stop a run that could continue."""
        self._pending, self._written = None, time.monotonic()
        summary = {
            "version": VERSION,
            "run": state.run,
            "command": state.start.command,
            "status": state.status,
            "events": state.length,
            "steps": len(state.steps),
            "running": sorted(state.running)[:MAX_STEPS],
            "usage": asdict(state.usage),
        }
        with suppress(OSError):
            write_atomically(self._file, json.dumps(summary, indent=1) + "\n")

    def refresh(self, journal: Journal) -> None:
        """Rewrite the file unless it already describes the latest run."""
        try:
            stored = json.loads(self._file.read_bytes())
            if stored["version"] > VERSION:
                raise StorageError(f"{self._file} has format {stored['version']}. Upgrade Strut, or delete the file.")
        except (OSError, ValueError, LookupError, TypeError):
            stored = {}
        if (latest := next(iter(journal.runs(limit=1)), None)) is None:
            self._file.unlink(missing_ok=True)
        elif (stored.get("run"), stored.get("status")) != (latest.run, latest.status):
            self.write(journal.state(latest.run))

    def _defer(self) -> bool:
        if (wait := self._written + MIN_INTERVAL - time.monotonic()) > 0:
            with suppress(RuntimeError):  # No event loop is running, so write now.
                return bool(asyncio.get_running_loop().call_later(wait, self._write_pending))
        return False

    def _write_pending(self) -> None:
        if self._pending:
            self.write(self._pending)
