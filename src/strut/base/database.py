"""A versioned SQLite file that threads and processes can share."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from strut.base.errors import StorageError

BUSY_SECONDS = 60
JSON_LIST = "(SELECT value FROM json_each(?))"
"""For `IN`. Its parameter is a list as JSON, which may be longer than SQLite's limit on parameters."""


class Database:
    """`migrations[n]` takes the file from format version n to n + 1. A file of a later version is refused.

    A caller that does not own the file gives the newest version that it understands instead, and nothing is migrated.
    """

    def __init__(self, path: Path, migrations: Sequence[str] | int, *, if_damaged: str) -> None:
        self.path = path
        self._if_damaged = if_damaged
        self._lock = threading.RLock()
        with self._as_storage_errors():
            self._connection = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                if isinstance(migrations, int):
                    self._version(migrations)
                else:
                    self._migrate(migrations)
            except BaseException:
                self._connection.close()
                raise
            self._connection.executescript(
                "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -32000"
            )

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        """One consistent snapshot. A read inside a read or a write joins it."""
        return self._transaction("BEGIN")

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with self.read() as connection:
            return connection.execute(query, parameters).fetchall()

    def column(self, query: str, *parameters: object) -> list[Any]:
        """The values of a query that selects one column."""
        with self.read() as connection:
            return [value for (value,) in connection.execute(query, parameters)]

    @contextmanager
    def write(self, *, synced: bool = False) -> Iterator[sqlite3.Connection]:
        """A transaction. Any commit survives a crash of the process; a `synced` one survives a power cut too."""
        with self._lock:
            if synced:
                self._connection.execute("PRAGMA synchronous = FULL")
            try:
                with self._transaction("BEGIN IMMEDIATE") as connection:
                    yield connection
            finally:
                if synced:
                    self._connection.execute("PRAGMA synchronous = NORMAL")

    def shrink(self) -> None:
        """Free the space of deleted rows, and leave no trace of them in the file or its log."""
        with self._lock, self._as_storage_errors():
            self._connection.execute("VACUUM")
            deadline = time.monotonic() + BUSY_SECONDS
            # SQLite waits for readers here, but not for another process's checkpoint.
            while self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise StorageError(
                        f"Another program is reading {self.path}, so deleted text is still in that file. "
                        "Close the program, and run this command again."
                    )
                time.sleep(0.05)

    def seal(self) -> None:
        """Merge the write-ahead log into the file and flush it to disk, so that the file can be moved."""
        with self._lock, self._as_storage_errors():
            self._connection.executescript("PRAGMA synchronous = FULL; PRAGMA journal_mode = DELETE")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._as_storage_errors():
            if self._connection.in_transaction:
                yield self._connection
                return
            self._connection.execute(begin)
            with self._connection:
                yield self._connection

    def _migrate(self, migrations: Sequence[str]) -> None:
        if self._version(len(migrations)) == len(migrations):
            return
        self._use_write_ahead_log()
        with self.write() as connection:
            for script in migrations[self._version(len(migrations)) :]:
                for statement in script.split(";\n"):
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(migrations)}")

    def _version(self, newest: int) -> int:
        version: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        if version > newest:
            raise StorageError(
                f"{self.path} has format {version}, and this Strut reads up to {newest}. Upgrade Strut to open it."
            )
        return version

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for a lock here, so two processes that create the file at once must take turns.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    @contextmanager
    def _as_storage_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StorageError(f"Can't use {self.path}: {error}. Check its disk space and permissions.") from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise StorageError(f"{self.path} is damaged: {error}. {self._if_damaged}") from error
