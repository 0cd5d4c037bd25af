"""Read what a command did to its snapshot of the repository, trusting none of its files."""

import os
import re
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from strut.base.errors import Refused
from strut.base.folders import delete_folder
from strut.tools.git.settings import config_text
from strut.tools.git.snapshot import Snapshot
from strut.tools.git.state import (
    BRANCHES,
    MERGE_FILES,
    SEQUENCES,
    STASH,
    SUBMODULE,
    TAGS,
    Entry,
    GitState,
    regular_files,
)
from strut.tools.git.store import NO_USER_SETTINGS, GitStore

_DATA = ("HEAD", "packed-refs", "refs", "logs", "index", "sharedindex.*", "objects", *MERGE_FILES, *SEQUENCES)
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class Proposal:
    snapshot: Snapshot
    before: GitState
    after: GitState
    store: GitStore
    """Has the new state, and borrows the real repository's objects."""

    @classmethod
    def read(cls, snapshot: Snapshot, before: GitState) -> Self:
        """The command has ended. Its data is moved to a new git folder, and its settings and hooks are left behind."""
        store = GitStore(snapshot.scratch / "proposed", snapshot.real.empty, NO_USER_SETTINGS)
        store.folder.mkdir()
        for path in (path for pattern in _DATA for path in list(snapshot.copy.folder.glob(pattern))):
            _require_plain(path)
            path.rename(store.folder / path.name)
        (store.folder / "config").write_text(config_text(snapshot.settings.format))
        for name, data in regular_files(snapshot.folders.common, "shallow").items():
            (store.folder / name).write_bytes(data)
        _borrow_objects(store, snapshot, without="objects/info")
        return cls(snapshot, before, GitState.of(store), store)

    @cached_property
    def refs(self) -> dict[str, tuple[str | None, str | None]]:
        """The branches and tags that change, each with its old and its new target."""
        old, new = self.before.refs, self.after.refs
        names = (name for name in sorted(old.keys() | new.keys()) if name.startswith((BRANCHES, TAGS)))
        return {name: (old.get(name), new.get(name)) for name in names if old.get(name) != new.get(name)}

    @cached_property
    def entries(self) -> dict[str, list[Entry]]:
        """The index's entries that change. A file that leaves it has none."""
        old, new = self.before.index, self.after.index
        return {name: new.get(name, []) for name in sorted(old.keys() | new.keys()) if old.get(name) != new.get(name)}

    @property
    def marked(self) -> list[str]:
        """The files that are newly marked to be added later."""
        return sorted(self.after.intended - self.before.intended)

    @property
    def unmarked(self) -> list[str]:
        return sorted(self.before.intended - self.after.intended - self.after.index.keys())

    @property
    def is_empty(self) -> bool:
        parts = ("head", "stash", "intended", "merge", "sequences")
        is_same = all(getattr(self.before, part) == getattr(self.after, part) for part in parts)
        return is_same and not (self.refs or self.entries)

    @property
    def drops_changes(self) -> bool:
        config = self.snapshot.copy.folder / "config"
        settings = regular_files(config.parent, config.name).get(config.name)
        refs = self.before.refs.items() ^ self.after.refs.items()
        others = {name for name, _ in refs} - {*self.refs, STASH}
        return bool(others) or settings != os.fsencode(self.snapshot.settings.for_a_command())

    @property
    def pack(self) -> Path:
        return self.snapshot.scratch / "new.pack"

    def verify_objects(self) -> None:
        """Write the new objects to `pack`, and keep only what git unpacks from it: each hashed again, and checked."""
        blobs = {entry.object for entries in self.entries.values() for entry in entries if entry.mode != SUBMODULE}
        wanted = "".join(f"{name}\n" for name in blobs) + self._new_history
        self.store.run("pack-objects", "--revs", "--local", "--stdout", "--quiet", given=wanted, into=self.pack)
        _borrow_objects(self.store, self.snapshot, without="objects")
        self.store.run("unpack-objects", "--strict", "-q", given=self.pack)
        self.store.run("rev-list", "--objects", "--quiet", "--stdin", given=wanted)

    @cached_property
    def commits(self) -> list[str]:
        """The new ones, the oldest first."""
        return self.store.lines("rev-list", "--topo-order", "--reverse", "--stdin", given=self._new_history)

    @cached_property
    def committed(self) -> dict[str, list[Entry]]:
        """The files of the commit that `HEAD` ends on."""
        lines = self.store.lines("ls-tree", "-r", "-z", self.after.commit) if self.after.commit else []
        rows = (line.partition("\t") for line in lines)
        return {name: [Entry(*fields.split()[::2])] for fields, _, name in rows}

    @cached_property
    def tips(self) -> set[str]:
        """What the real repository's refs and the like would name afterwards."""
        refs = self.before.refs | {STASH: None} | {name: new for name, (_, new) in self.refs.items()}
        tips = {*filter(None, refs.values()), *self.after.unnamed_tips}
        if not all(map(_OBJECT_ID.fullmatch, tips)):
            raise Refused("It left a merge that names no commit.")
        return tips

    @cached_property
    def _new_history(self) -> str:
        old = {*self.before.refs.values(), *self.before.unnamed_tips}
        return "".join([*(f"{tip}\n" for tip in self.tips - old), *(f"^{tip}\n" for tip in old)])


def _require_plain(top: Path) -> None:
    """Git would follow a link out of the folder, and wait for ever on a pipe."""
    waiting = [top]
    for path in waiting:
        if stat.S_ISDIR(mode := path.lstat().st_mode):
            waiting += path.iterdir()
        elif not stat.S_ISREG(mode):
            raise Refused(f"It left {path.name} in git's folder, which is not a regular file.")


def _borrow_objects(store: GitStore, snapshot: Snapshot, *, without: str) -> None:
    delete_folder(store.folder / without)
    (store.folder / "objects/info").mkdir(parents=True)
    (store.folder / "objects/info/alternates").write_bytes(os.fsencode(snapshot.folders.common / "objects"))
