"""`undo.db`: each run's changes to files, and the contents needed to undo them.

An effect is recorded and synced to disk before it takes place. One that a crash left open is settled by whoever next takes
the lock on the workspace.
"""

import json
import os
import shutil
import zlib
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from strut.base.database import JSON_LIST, Database
from strut.base.locks import ProcessLock
from strut.base.progress import Report
from strut.workspace.changes import compare_and_swap
from strut.workspace.changes.apply import apply, discard_drafts, is_file_removal
from strut.workspace.changes.versions import UNSAVED, Delta, Version, read_in
from strut.workspace.copy.location import delete_copy
from strut.workspace.undo import migration
from strut.workspace.undo.git_branches import branches_of

FILE = "undo.db"
SET_ASIDE = "set-aside"
MIGRATIONS = [
    """
    CREATE TABLE contents (digest TEXT NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE folders (name BLOB PRIMARY KEY, signature TEXT NOT NULL, entries TEXT NOT NULL);
    CREATE INDEX signatures ON folders (name, signature);
    CREATE TABLE effects (id INTEGER PRIMARY KEY, run TEXT NOT NULL, call TEXT NOT NULL, open TEXT);
    CREATE INDEX effects_by_call ON effects (call);
    CREATE INDEX open_effects ON effects (open) WHERE open IS NOT NULL;
    CREATE TABLE deltas (effect INTEGER NOT NULL REFERENCES effects ON DELETE CASCADE, name BLOB NOT NULL,
                         before TEXT NOT NULL, after TEXT NOT NULL);
    CREATE INDEX deltas_by_effect ON deltas (effect)
    """,
    migration.TO_VERSION_2,
]
ALL_OR_NONE, SWAPS, TIDYING = "all or none", "swaps", "tidying"
"""What an effect is `open` as: a tool's edits; a stage of `apply`; one whose removed files are yet to be discarded."""


class Effect(NamedTuple):
    call: str
    deltas: list[Delta]
    branches: dict[str, str] | None
    is_sure: bool
    """Whether every change in it is known to be the run's."""


class History:
    """Whatever changes the workspace, or this, holds the `lock`."""

    def __init__(self, root: Path, folder: Path, disposable: Sequence[str] = ()) -> None:
        self.root = root
        self.folder = folder
        self.disposable = disposable
        self._lock = ProcessLock(folder / "workspace.lock", "another run, which is changing the workspace")

    @asynccontextmanager
    async def lock(self, report: Report) -> AsyncIterator[None]:
        async with self._lock.take(report):
            for effect, kind in self._database.rows("SELECT id, open FROM effects WHERE open IS NOT NULL"):
                self._settle(effect, kind)
            yield

    @contextmanager
    def editing(self, run: str, call: str, intended: Sequence[Delta]) -> Iterator[None]:
        """Around a tool's changes, whose contents are saved. If only some take place, those are taken back."""
        effect = self._open(run, call, ALL_OR_NONE, intended)
        try:
            yield
        finally:
            self._settle(effect, ALL_OR_NONE)

    @contextmanager
    def applying(self, run: str, call: str, intended: Sequence[Delta]) -> Iterator[list[Delta]]:
        """The log of one stage of `apply`. What the changes replace is saved."""
        effect, done = self._open(run, call, SWAPS, intended), list[Delta]()
        try:
            yield done
        finally:
            self._close_swaps(effect, done)

    def record(self, run: str, call: str, deltas: Sequence[Delta]) -> None:
        """Changes that have taken place already."""
        if deltas:
            self._open(run, call, None, deltas)

    def transaction(self) -> AbstractContextManager[object]:
        """Around many calls of `save`."""
        return self._database.write()

    def save(self, version: Version, data: bytes) -> Version:
        """Each content is stored once."""
        with self._database.write() as connection:
            is_known = connection.execute("SELECT 1 FROM contents WHERE digest = ?", (version.digest,)).fetchone()
            if version.digest and version.is_saved and not is_known:
                connection.execute("INSERT INTO contents VALUES (?, ?)", (version.digest, zlib.compress(data, 1)))
        return version

    def load(self, version: Version) -> bytes:
        stored = self._database.column("SELECT data FROM contents WHERE digest = ?", version.digest)
        return zlib.decompress(stored[0]) if version.digest else b""

    def write_draft(self, delta: Delta, folder: int, draft: str) -> None:
        """For `apply`, from a saved version."""
        compare_and_swap.write(folder, draft, delta.after.mode, self.load(delta.after))

    def set_aside_folder(self, run: str, call: str) -> Path:
        """For a command's versions of the files that the user also changed."""
        return self.folder / SET_ASIDE / run / call[:6]

    def of_run(self, run: str) -> list[Delta]:
        return self._deltas("run", run)

    def of_call(self, call: str) -> list[Delta]:
        return self._deltas("call", call)

    def effects(self, runs: Sequence[str]) -> list[Effect]:
        with self._database.read() as connection:
            query = f"SELECT id, call, branches, is_sure FROM effects WHERE run IN {JSON_LIST} ORDER BY id"
            return [
                Effect(call, self._deltas("id", effect), json.loads(branches or "null"), bool(is_sure))
                for effect, call, branches, is_sure in connection.execute(query, (json.dumps([*runs]),)).fetchall()
            ]

    def runs(self) -> list[str]:
        """The runs that changed a file, or may have, latest first."""
        if not (self.folder / FILE).exists():
            return []
        return self._database.column("SELECT run FROM effects GROUP BY run ORDER BY max(id) DESC")

    def forget(self, runs: Collection[str]) -> None:
        """Remove these runs, the files that they set aside, the contents that no other run needs, and the copy that commands run on."""
        delete_copy(self.folder)
        for folder in self.folder.glob(f"{SET_ASIDE}/*"):
            if folder.name in runs:
                shutil.rmtree(folder)
        with self._database.write() as connection:
            connection.execute(f"DELETE FROM effects WHERE run IN {JSON_LIST}", (json.dumps([*runs]),))
            versions = connection.execute("SELECT before FROM deltas UNION SELECT after FROM deltas")
            needed = {Version.parse(text).digest for (text,) in versions}
            connection.execute(f"DELETE FROM contents WHERE digest NOT IN {JSON_LIST}", (json.dumps([*needed]),))
        self._database.shrink()

    def close(self) -> None:
        if database := vars(self).pop("_database", None):
            database.close()

    @cached_property
    def _database(self) -> Database:
        return Database(self.folder / FILE, MIGRATIONS, if_damaged="Move it away. Earlier runs then can't be undone.")

    def _deltas(self, column: str, value: object) -> list[Delta]:
        query = f"SELECT name, before, after FROM effects JOIN deltas ON effect = id WHERE {column} = ? ORDER BY deltas.rowid"
        rows = self._database.rows(query, value)
        return [Delta(os.fsdecode(name), Version.parse(before), Version.parse(after)) for name, before, after in rows]

    def _open(self, run: str, call: str, kind: str | None, intended: Sequence[Delta]) -> int:
        branches = json.dumps(branches_of(self.root, (delta.name for delta in intended)))
        with self._database.write(synced=kind is not None) as connection:
            insert = "INSERT INTO effects (run, call, open, branches) VALUES (?, ?, ?, ?) RETURNING id"
            effect: int = connection.execute(insert, (run, call, kind, branches)).fetchone()[0]
            self._set_deltas(effect, intended)
        return effect

    def _close(self, effect: int, deltas: Sequence[Delta], left_as: str | None = None) -> None:
        with self._database.write() as connection:
            self._set_deltas(effect, deltas)
            connection.execute("UPDATE effects SET open = ? WHERE id = ?", (left_as, effect))
            if not deltas:
                connection.execute("DELETE FROM effects WHERE id = ?", (effect,))

    def _close_swaps(self, effect: int, done: Sequence[Delta]) -> None:
        """A removed file is the proof of its removal, so it is discarded only once that is written down."""
        if removed := list(filter(is_file_removal, done)):
            self._close(effect, done, TIDYING)
            discard_drafts(self.root, removed)
        self._close(effect, done)

    def _set_deltas(self, effect: int, deltas: Sequence[Delta]) -> None:
        with self._database.write() as connection:
            connection.execute("DELETE FROM deltas WHERE effect = ?", (effect,))
            rows = ((effect, os.fsencode(name), str(before), str(after)) for name, before, after in deltas)
            connection.executemany("INSERT INTO deltas VALUES (?, ?, ?, ?)", rows)

    def _settle(self, effect: int, kind: str) -> None:
        intended = self._deltas("id", effect)
        if kind.startswith("["):
            with self._database.write() as connection:
                connection.execute("UPDATE effects SET is_sure = 0 WHERE id = ?", (effect,))
                self._close(effect, list(migration.changes_since_snapshot(connection, self.root, self.folder)))
        elif kind == TIDYING:
            self._close_swaps(effect, intended)
        elif kind == SWAPS:
            removed = [delta for delta in intended if self._recover(delta) and is_file_removal(delta)]
            others = [delta for delta in intended if not is_file_removal(delta)]
            self._close_swaps(effect, [*removed, *self._outcomes(others)])
        else:
            if kind == ALL_OR_NONE:
                for delta in intended:
                    self._recover(delta)
                self._revert_if_partial([delta for delta in intended if not delta.is_of_folder])
            self._close(effect, list(self._outcomes(intended)))

    def _recover(self, delta: Delta) -> bool:
        with suppress(OSError), compare_and_swap.parent_of(self.root, delta.name) as (folder, name):
            return compare_and_swap.recover(folder, name, delta.before, delta.after)
        return False

    def _outcomes(self, intended: Sequence[Delta]) -> Iterator[Delta]:
        """The changes that took place, judged by hashes. A file that matches neither version has an unknown outcome."""
        discard_drafts(self.root, intended)
        for name, before, after in intended:
            if (now := read_in(self.root, name)[0]) != before:
                yield Delta(name, before, now if now.content == after.content else Version(now.mode, UNSAVED))

    def _revert_if_partial(self, intended: Sequence[Delta]) -> None:
        """A file that is neither as it was nor as it was to be has been changed since, and is left."""
        current = [(delta, read_in(self.root, delta.name)[0]) for delta in intended]
        if any(now.content == delta.before.content != delta.after.content for delta, now in current):
            made = [Delta(name, now, before) for (name, before, after), now in current if now.content == after.content]
            apply(self.root, (delta for delta in made if delta.before != delta.after), self.write_draft)
