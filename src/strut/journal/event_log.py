"""`Journal`: the append-only log of events in SQLite, and the cache of model replies."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from strut.base.data_model import explain
from strut.base.database import Database
from strut.base.errors import InputError, Refused, StorageError
from strut.journal.blobs import pack, sweep, unpack
from strut.journal.events import Event, RunStarted
from strut.journal.state import RunState, reduce

MIGRATIONS = [
    """
    CREATE TABLE runs (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE events (id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, at REAL NOT NULL,
                         body TEXT NOT NULL);
    CREATE INDEX events_by_run ON events (run);
    CREATE TABLE blobs (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE replies (request TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID
    """,
    # Version 2 has the same tables. Its events have masks and fields that an earlier release would misread.
    "",
]
_RUN_ID = "(SELECT id FROM runs WHERE name = ?)"


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


class RunListing(NamedTuple):
    run: str
    command: str
    status: str
    started: float
    updated: float
    packed_request: str
    """`Journal.request` unpacks it."""
    thread: str


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._locks = folder / "locks"
        self._database = Database(
            folder / "journal.db", MIGRATIONS, if_damaged="Restore it from a backup, or move it away to start again."
        )

    def append(self, run: str, event: Event, at: float, *, synced: bool = False) -> None:
        with self._database.write(synced=synced) as connection:
            if isinstance(event, RunStarted):
                connection.execute("INSERT INTO runs (name) VALUES (?)", (run,))
            body = pack(connection, {"type": event.type} | event.model_dump(mode="json", exclude_defaults=True))
            connection.execute(f"INSERT INTO events (run, at, body) VALUES ({_RUN_ID}, ?, ?)", (run, at, body))

    def events(self, run: str, length: int | None = None) -> list[tuple[Event, float]]:
        """The run's first `length` events, or all of them, with their times."""
        query = f"SELECT body, at FROM events WHERE run = {_RUN_ID} ORDER BY id LIMIT ?"
        with self._database.read() as connection:
            rows = connection.execute(query, (run, -1 if length is None else min(length, 2**62)))
            try:
                return [(_events().validate_python(unpack(connection, body)), at) for body, at in rows.fetchall()]
            except ValidationError as error:
                raise StorageError(f"Run {run} needs a newer Strut, or is damaged: {explain(error)}.") from error

    def state(self, run: str, length: int | None = None) -> RunState:
        """The run's state after its first `length` events, or after all of them."""
        match self.events(run, length):
            case [(RunStarted() as start, began), *rest]:
                state = RunState.initial(run, start, began)
                for event, at in rest:
                    state = reduce(state, event, at)
                return state
            case _:
                raise InputError(f"This workspace has no run {run}. List its runs with `strut runs`.")

    def runs(self, command: str | None = None, limit: int | None = None) -> list[RunListing]:
        """Most recently updated first. A run that never ended is `running`, even if its process is gone."""
        query = """SELECT name, json_extract(first.body, '$.command') AS command,
                          coalesce(json_extract(last.body, '$.status'), 'running'), first.at, last.at,
                          json_extract(first.body, '$.request'), coalesce(json_extract(first.body, '$.thread'), '')
                   FROM runs JOIN events AS first ON first.id = (SELECT min(id) FROM events WHERE run = runs.id)
                   JOIN events AS last ON last.id = (SELECT max(id) FROM events WHERE run = runs.id)
                   WHERE :command IS NULL OR command = :command ORDER BY last.id DESC LIMIT :limit"""
        with self._database.read() as connection:
            rows = connection.execute(query, {"command": command, "limit": -1 if limit is None else min(limit, 2**62)})
            return list(map(RunListing._make, rows))

    def request(self, listing: RunListing) -> dict[str, Any]:
        """What the run was asked to do."""
        with self._database.read() as connection:
            return dict(unpack(connection, listing.packed_request))

    def revision(self) -> tuple[int, int]:
        """It differs once an event has been added or a run removed, by any process."""
        ((latest, runs),) = self._database.rows("SELECT (SELECT max(id) FROM events), (SELECT count(*) FROM runs)")
        return latest or 0, runs

    def count_runs(self) -> int:
        with self._database.read() as connection:
            return int(connection.execute("SELECT count(*) FROM runs").fetchone()[0])

    @contextmanager
    def lock(self, run: str, timeout: float = 0.5) -> Iterator[None]:
        """Make this the only process that appends to the run. The lock is released if the process dies."""
        self._locks.mkdir(exist_ok=True)
        lock = FileLock(self._locks / run, thread_local=False)
        try:
            lock.acquire(timeout=timeout)
        except Timeout:
            raise Refused(f"Run {run} is still running in another process. Wait for it, or stop it first.") from None
        try:
            yield
        finally:
            lock.release()

    def is_locked(self, run: str) -> bool:
        try:
            with self.lock(run, timeout=0):
                return False
        except Refused:
            return True

    def remove(self, runs: Collection[str]) -> None:
        """Delete these runs, and the blobs that only they use. Cached replies are kept."""
        with self._database.write() as connection:
            for run in runs:
                connection.execute(f"DELETE FROM events WHERE run = {_RUN_ID}", (run,))
                connection.execute("DELETE FROM runs WHERE name = ?", (run,))
            sweep(connection, connection.execute("SELECT body FROM events UNION ALL SELECT body FROM replies"))
        for name in {lock.name for lock in self._locks.glob("*")}.intersection(runs):
            (self._locks / name).unlink(missing_ok=True)
        self._database.shrink()

    def keep_only_replies(self, requests: Collection[str]) -> None:
        """Erase every cached reply except those to these requests."""
        with self._database.write() as connection:
            query = "DELETE FROM replies WHERE request NOT IN (SELECT value FROM json_each(?))"
            connection.execute(query, (json.dumps([*requests]),))
        self.remove(())

    def cached_reply(self, request: str) -> dict[str, Any] | None:
        with self._database.read() as connection:
            row = connection.execute("SELECT body FROM replies WHERE request = ?", (request,)).fetchone()
            return None if row is None else dict(unpack(connection, row[0]))

    def cache_reply(self, request: str, reply: dict[str, Any]) -> None:
        with self._database.write() as connection:
            connection.execute("REPLACE INTO replies VALUES (?, ?)", (request, pack(connection, reply)))

    def close(self) -> None:
        self._database.close()
