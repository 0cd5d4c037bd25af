"""What each run did to the workspace's files, with all that it takes to put them back.

An effect is written down, synced, before it takes place. One that a crash left open is settled by whoever next takes
the turn to change the workspace, so two are never open at once.
"""

import json
import os
import stat
import subprocess
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from strut.base.database import Database
from strut.base.locks import Turns
from strut.base.progress import Report, ignore
from strut.workspace import snapshots
from strut.workspace.cover import Cover
from strut.workspace.disarming import Bounds, disarm
from strut.workspace.files import draft_of, write_draft
from strut.workspace.snapshots import Snapshot
from strut.workspace.survey import Survey
from strut.workspace.versions import NOTHING, UNSAVED, Delta, Version, is_reachable, load, look, save

FILE = "undo.db"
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
    """
]
EDITS, ALL_OR_NONE = "edits", "all or none"
"""What an effect is `open` as, unless it is a command. That has its `Bounds`, as JSON."""
# A command ends with Strut. This outlives both, and leaves a file whose time tells the command's changes from later ones.
WITNESS = 'read done || : > "$0"'


@dataclass
class Watched:
    """A command's effect. The last three are known once it is over."""

    before: Survey
    cover: Cover
    is_guarded: bool = True
    after: Survey | None = None
    deltas: list[Delta] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class History:
    """Whatever changes the workspace, or this, holds the `turn`."""

    def __init__(self, root: Path, folder: Path, disposable: Sequence[str] = ()) -> None:
        self.root = root
        self._folder = folder
        self._disposable = disposable
        self._turns = Turns(folder / "workspace.lock", "another run, which is changing the workspace")
        self._crashed = folder / "crashed"

    @asynccontextmanager
    async def turn(self, report: Report) -> AsyncIterator[None]:
        async with self._turns.take(report):
            with self._database.read() as connection:
                found = connection.execute("SELECT id, open FROM effects WHERE open IS NOT NULL").fetchall()
            for effect, kind in found:
                if kind in {EDITS, ALL_OR_NONE}:
                    self._settle_edits(effect, kind)
                else:
                    crashed = self._crashed.stat().st_mtime_ns if self._crashed.exists() else 0
                    self._close_command(effect, Bounds(*json.loads(kind)), crashed)
            yield

    def snapshot(self, report: Report) -> Watched:
        """Save what is there now."""
        watched = Watched(survey := Survey.of(self.root), Cover.of(survey, self._disposable))
        with self._database.write() as connection:
            Snapshot(connection, survey, watched.cover, is_after=False).take(report)
        return watched

    @contextmanager
    def commanding(self, run: str, call: str, watched: Watched) -> Iterator[None]:
        """Around a command, which follows the snapshot."""
        self._crashed.unlink(missing_ok=True)
        effect = self._open(run, call, json.dumps(bounds := Bounds.of(watched.before, watched.cover)), ())
        witness = ["/bin/sh", "-c", WITNESS, str(self._crashed)]
        with subprocess.Popen(witness, stdin=subprocess.PIPE, env={}, start_new_session=True) as process:
            try:
                yield
            finally:
                # Nothing looks into these, so all that can be said is that they may have changed.
                unseen = (
                    [] if watched.is_guarded else sorted(watched.cover.guarded.intersection(watched.before.unwalked))
                )
                watched.after, watched.deltas, watched.notes = self._close_command(effect, bounds, None, unseen)
                process.communicate(b"\n")

    @contextmanager
    def editing(self, run: str, call: str, intended: Sequence[Delta], kind: str = EDITS) -> Iterator[None]:
        """Around changes that are known beforehand, and whose contents are saved."""
        effect = self._open(run, call, kind, intended)
        try:
            yield
        finally:
            self._settle_edits(effect, kind)

    def save(self, version: Version, data: bytes) -> Version:
        with self._database.write() as connection:
            return save(connection, version, data)

    def load(self, version: Version) -> bytes:
        with self._database.read() as connection:
            return load(connection, version)

    def of_run(self, run: str) -> list[Delta]:
        return self._deltas("run", run)

    def by_effect(self, run: str) -> list[list[Delta]]:
        with self._database.read() as connection:
            effects = connection.execute("SELECT id FROM effects WHERE run = ? ORDER BY id", (run,)).fetchall()
        return [self._deltas("id", effect) for (effect,) in effects]

    def of_call(self, call: str) -> list[Delta]:
        return self._deltas("call", call)

    def runs(self) -> list[str]:
        """Those that changed anything, or may have, the latest first."""
        if not (self._folder / FILE).exists():
            return []
        with self._database.read() as connection:
            return [run for (run,) in connection.execute("SELECT run FROM effects GROUP BY run ORDER BY max(id) DESC")]

    def forget(self, runs: Collection[str]) -> None:
        """And the contents that no other run, nor the last snapshot, needs."""
        among = "(SELECT value FROM json_each(?))"
        with self._database.write() as connection:
            connection.execute(f"DELETE FROM effects WHERE run IN {among}", (json.dumps([*runs]),))
            versions = connection.execute("SELECT before FROM deltas UNION SELECT after FROM deltas")
            needed = {*snapshots.digests(connection), *(Version.parse(text).digest for (text,) in versions)}
            connection.execute(f"DELETE FROM contents WHERE digest NOT IN {among}", (json.dumps([*needed]),))
        self._database.shrink()

    def close(self) -> None:
        if database := vars(self).pop("_database", None):
            database.close()

    @cached_property
    def _database(self) -> Database:
        return Database(self._folder / FILE, MIGRATIONS, if_damaged="Move it away. Earlier runs then can't be undone.")

    def _deltas(self, column: str, value: object) -> list[Delta]:
        query = f"SELECT name, before, after FROM effects JOIN deltas ON effect = id WHERE {column} = ? ORDER BY deltas.rowid"
        with self._database.read() as connection:
            rows = connection.execute(query, (value,)).fetchall()
        return [Delta(os.fsdecode(name), Version.parse(before), Version.parse(after)) for name, before, after in rows]

    def _open(self, run: str, call: str, kind: str, intended: Sequence[Delta]) -> int:
        with self._database.write(synced=True) as connection:
            insert = "INSERT INTO effects (run, call, open) VALUES (?, ?, ?) RETURNING id"
            effect: int = connection.execute(insert, (run, call, kind)).fetchone()[0]
            self._set_deltas(effect, intended)
        return effect

    def _close(self, effect: int, deltas: Sequence[Delta]) -> None:
        with self._database.write() as connection:
            self._set_deltas(effect, deltas)
            ending = "UPDATE effects SET open = NULL" if deltas else "DELETE FROM effects"
            connection.execute(f"{ending} WHERE id = ?", (effect,))

    def _set_deltas(self, effect: int, deltas: Sequence[Delta]) -> None:
        with self._database.write() as connection:
            connection.execute("DELETE FROM deltas WHERE effect = ?", (effect,))
            rows = ((effect, os.fsencode(name), str(before), str(after)) for name, before, after in deltas)
            connection.executemany("INSERT INTO deltas VALUES (?, ?, ?, ?)", rows)

    def _settle_edits(self, effect: int, kind: str) -> None:
        """By their hashes. A file that is neither as it was nor as it was to be has an outcome that is unknown."""
        settled, intended = [], self._deltas("id", effect)
        if kind == ALL_OR_NONE:
            self._take_back_if_partial([each for each in intended if not each.is_of_folder])
        for name, before, after in intended:
            if is_reachable(self.root, name):
                with suppress(OSError):
                    draft_of(self.root / name).unlink(missing_ok=True)
            if (now := look(self.root, name)[0]) != before:
                settled.append(Delta(name, before, now if now.content == after.content else Version(now.mode, UNSAVED)))
        self._close(effect, settled)

    def _take_back_if_partial(self, intended: Sequence[Delta]) -> None:
        """A file that is neither as it was nor as it was to be has been changed since, and is left."""
        now = [look(self.root, each.name)[0].content for each in intended]
        if not any(
            content == each.before.content != each.after.content for each, content in zip(intended, now, strict=True)
        ):
            return
        for (name, before, after), content in zip(intended, now, strict=True):
            if content == after.content and before == NOTHING:
                (self.root / name).unlink()
            elif content == after.content:
                write_draft(self.root / name, self.load(before), stat.S_IMODE(before.mode)).replace(self.root / name)

    def _close_command(
        self, effect: int, bounds: Bounds, crashed: int | None, unseen: Sequence[str] = ()
    ) -> tuple[Survey, list[Delta], list[str]]:
        """What changed after a crash may be the user's work, so undo is not to touch it."""

        def owned(delta: Delta) -> Delta:
            folder, _, name = delta.name.rpartition("/")
            stamp = survey.folders.get(folder and f"{folder}/", {}).get(name)
            is_later = crashed is not None and stamp and stamp[3] > crashed
            return delta._replace(after=Version(delta.after.mode, UNSAVED)) if is_later else delta

        if notes := disarm(bounds, survey := Survey.of(self.root), crashed):
            survey = Survey.of(self.root)
        cover, unsaved = Cover.of(survey, self._disposable), Version(stat.S_IFDIR, UNSAVED)
        with self._database.write() as connection:
            found = Snapshot(connection, survey, cover, is_after=True).take(ignore)
            was_saved = {each.name for each in found if each.before != NOTHING and each.before.is_saved}
            deltas = [owned(each) for each in found if each.name in was_saved or not cover.is_in_a_cache(each.name)]
            doubted = {name[:-1] for name in unseen} - {each.name for each in deltas}
            self._close(effect, [*deltas, *(Delta(name, unsaved, unsaved) for name in sorted(doubted))])
        return survey, deltas, notes
