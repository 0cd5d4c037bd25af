"""List the workspace's files, and find which of them a command must not see or change.

Every command needs a scan, so the work for each file is a `stat` and little else. Names are relative, and a folder's
ends in a slash, except the root's, which is empty.
"""

import os
import stat
import time
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Self

from strut.base.folders import strut_files
from strut.base.git import GitError, is_repository
from strut.base.ignores import INSTALLED, Ignores
from strut.base.secrets import secrets_among
from strut.workspace.path_rules import ENVIRONMENT_MARKERS, HOST_CONTROL_FOLDERS, is_environment

UNWALKED = frozenset({"node_modules", ".tox"})
TOOL_FOLDERS = INSTALLED | {"__pycache__"}
TICK_NANOSECONDS = 20_000_000

Stamp = tuple[int, int, int, int, int]
"""Mode, size, the times of the last write and of the last change, and the inode. A walked folder has only its mode."""
Listing = dict[str, Stamp]

stamp_of: Callable[[os.stat_result], Stamp] = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


@dataclass
class WorkspaceScan:
    root: Path
    folders: dict[str, Listing] = field(default_factory=dict)
    """A folder comes after its parent."""
    hidden: list[Path] = field(default_factory=list)
    """Secrets, Strut's own settings and caches, and sockets, through which a command could reach a program outside."""
    protected: list[Path] = field(default_factory=list)
    unwalked: list[str] = field(default_factory=list)
    began: int = field(default_factory=time.time_ns)

    @classmethod
    def of(cls, root: Path) -> Self:
        scan, waiting = cls(root), [""]
        while waiting:
            waiting += scan._enter(waiting.pop())
        return scan

    @cached_property
    def files(self) -> list[str]:
        """The files that git lists. If git can't read the workspace's repository, this raises `GitError`."""
        files, entered = [], {""}
        for folder, listing in self.folders.items():
            if folder not in entered:
                continue
            names = [
                f"{folder}{name}/" if stat.S_ISDIR(mode) else folder + name
                for name, (mode, *_) in listing.items()
                if folder + name not in self.closed and not (name in TOOL_FOLDERS and stat.S_ISDIR(mode))
            ]
            try:
                names = [name for name in names if not self._ignores.source(name)]
            except GitError:
                # A broken repository inside the workspace is left out, and does not stop the work on the rest.
                if not any(is_repository(self.root / parent) for parent in parents(folder)):
                    raise
                continue
            entered.update(name for name in names if name.endswith("/"))
            files += [name for name in names if not name.endswith("/")]
        return files

    @cached_property
    def stamps(self) -> dict[str, Stamp]:
        """The stamps of the regular files among `files`."""
        parts = (name.rpartition("/") for name in self.files)
        stamps = ((folder + slash + name, self.folders[folder + slash][name]) for folder, slash, name in parts)
        return {name: stamp for name, stamp in stamps if stat.S_ISREG(stamp[0])}

    @cached_property
    def closed(self) -> set[str]:
        """The names of what is hidden or protected."""
        return {path.relative_to(self.root).as_posix() for path in (*self.hidden, *self.protected)}

    def signature(self, name: str, version: int) -> str:
        """A cache key for a file and a format version. It is empty if the file is so recent that its stamp could repeat."""
        return f"{version} {self.stamps[name]}" if self.stamps[name][3] < self.began - TICK_NANOSECONDS else ""

    def ignores(self, name: str) -> bool:
        """Whether git ignores it, or it is in a tool's folder. False if git fails, so that a change is still shown."""
        if not TOOL_FOLDERS.isdisjoint(name.split("/")[:-1]):
            return True
        with suppress(GitError):
            return self._ignores.source(name) is not None
        return False

    @cached_property
    def _ignores(self) -> Ignores:
        return Ignores(self.root)

    @cached_property
    def _strut_files(self) -> dict[str, list[str]]:
        """Strut's own files, by the folder that they are in."""
        by_folder: dict[str, list[str]] = {}
        for folder, slash, name in (name.rpartition("/") for name in strut_files(self.root)):
            by_folder.setdefault(folder + slash, []).append(name)
        return by_folder

    def _enter(self, folder: str) -> Iterator[str]:
        """Record one folder, and yield the subfolders to scan next."""
        try:
            listing = list_folder(f"{self.root}/{folder}")
        except FileNotFoundError:
            return
        except OSError:
            # What can't be looked into may hold anything.
            self.hidden.append(self.root / folder)
            return
        if folder and not listing.keys().isdisjoint(ENVIRONMENT_MARKERS):
            self.protected.append(self.root / folder)
            return
        self.folders[folder], secrets = listing, secrets_among(f"{self.root}/{folder}", listing)
        secrets = [*secrets, *(name for name in self._strut_files.get(folder, ()) if name in listing)]
        unusual = [name for name, stamp in listing.items() if not stat.S_ISREG(stamp[0]) or name[0] == "."]
        for name in dict.fromkeys([*secrets, *unusual]):
            entry, mode = folder + name, listing[name][0]
            if stat.S_ISDIR(mode) and name not in UNWALKED:
                listing[name] = (mode, 0, 0, 0, 0)
            if name.casefold() in HOST_CONTROL_FOLDERS or (name in secrets and is_environment(self.root / entry)):
                self.protected.append(self.root / entry)
            elif (name in secrets and not stat.S_ISLNK(mode)) or stat.S_ISSOCK(mode):
                self.hidden.append(self.root / entry)
            elif stat.S_ISDIR(mode) and name in UNWALKED:
                self.unwalked.append(f"{entry}/")
            elif stat.S_ISDIR(mode):
                yield f"{entry}/"


def parents(name: str) -> list[str]:
    """The folders in a name, outermost first and without the root. For `a/b/` these are `a/` and `a/b/`."""
    return [name[: at + 1] for at, letter in enumerate(name) if letter == "/"]


def is_within(name: str, names: Set[str]) -> bool:
    """Whether it is one of these names, or lies in a folder that is. None of them ends in a slash."""
    return bool(names) and (name in names or not names.isdisjoint(folder[:-1] for folder in parents(name)))


def list_folder(path: str) -> Listing:
    handle = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        with os.scandir(handle) as iterator:
            entries = list(iterator)
        with suppress(FileNotFoundError):
            return {entry.name: stamp_of(entry.stat(follow_symlinks=False)) for entry in entries}
        listing = {}
        for entry in entries:
            with suppress(FileNotFoundError):
                listing[entry.name] = stamp_of(entry.stat(follow_symlinks=False))
        return listing
    finally:
        os.close(handle)
