"""The copy of the workspace that commands run on. Whatever changes in it is the command's work, and nobody else's.

It is kept between commands, and only what differs is copied again. It is a cache: anything unexpected in it is
repaired, and it can be deleted.
"""

import marshal
import os
import shutil
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from strut.base.progress import Progress, Report
from strut.workspace.changes import compare_and_swap
from strut.workspace.changes.versions import NOTHING, UNSAVED, Version, read, read_in
from strut.workspace.copy.size_limits import LargePaths
from strut.workspace.scan import Listing, Stamp, WorkspaceScan, is_within, list_folder, stamp_of

FORMAT = 1
COPYING = "Copying the files for the sandbox"
MAX_RECENT = 2000
FILES_BETWEEN_REPORTS = 2000

Tree = dict[str, Listing]
"""Each folder's entries, as in a `WorkspaceScan`."""

_MOUNT_POINTS = {True: (stat.S_IFDIR | 0o755, 0, 0, 0, 0), False: (stat.S_IFREG | 0o644, 0, 0, 0, 0)}


@dataclass
class Layout:
    """How each part of the workspace reaches a command: copied, mounted, or if it is `unguarded`, hard-linked."""

    scan: WorkspaceScan
    large_paths: LargePaths
    is_unguarded: bool
    seconds: float
    """How long the scan took."""

    @classmethod
    def of(cls, root: Path, disposable: Sequence[str], *, is_unguarded: bool) -> Self:
        began, scan = time.monotonic(), WorkspaceScan.of(root)
        return cls(scan, LargePaths.of(scan, disposable), is_unguarded, time.monotonic() - began)

    @cached_property
    def large(self) -> dict[str, bool]:
        """What is mounted for its size, with whether it is writable."""
        if self.is_unguarded:
            return {}
        return dict.fromkeys(self.large_paths.guarded, False) | dict.fromkeys(self.large_paths.disposable, True)

    @cached_property
    def mounted(self) -> set[str]:
        """The copy has an empty file or folder for each."""
        closed = (name for name in self.scan.closed if not (self.scan.root / name).is_symlink())
        return {*closed, *(name.rstrip("/") for name in self.large)}

    @cached_property
    def tree(self) -> Tree:
        """What the copy is to hold."""
        tree: Tree = {}
        for folder, listing in self.scan.folders.items():
            if folder[:-1] not in self.mounted and (not folder or _split(folder[:-1])[0] in tree):
                tree[folder] = listing
        for folder, last in map(_split, self.mounted):
            if stamp := tree.get(folder, {}).get(last):
                tree[folder] = tree[folder] | {last: _MOUNT_POINTS[stat.S_ISDIR(stamp[0])]}
        for folder in self.scan.unwalked if self.is_unguarded else ():
            outer, last = _split(folder[:-1])
            tree[outer] = tree[outer] | {last: (tree[outer][last][0], 0, 0, 0, 0)}
            tree |= list_tree(self.scan.root, folder)
        return tree

    def is_mounted(self, name: str) -> bool:
        return "" in self.mounted or is_within(name, self.mounted)

    def is_linked(self, name: str) -> bool:
        """It is too large to copy, and so its changes can't be undone."""
        return self.is_unguarded and (self.large_paths.leaves_out(name) or self.large_paths.leaves_out(f"{name}/"))


@dataclass
class Stamps:
    """One side's files, as they were at the last sync."""

    tree: Tree = field(default_factory=dict)

    def get(self, name: str) -> Stamp | None:
        folder, last = _split(name)
        return self.tree.get(folder, {}).get(last)

    def note(self, name: str, stamp: Stamp | None) -> None:
        folder, last = _split(name)
        if stamp:
            self.tree.setdefault(folder, {})[last] = stamp
        elif self.tree.get(folder, {}).pop(last, None) and not self.tree[folder]:
            del self.tree[folder]

    def changes(self, now: Tree) -> dict[str, Stamp | None]:
        changes: dict[str, Stamp | None] = {}
        for folder in now.keys() | self.tree.keys():
            if (new := now.get(folder, {})) != (old := self.tree.get(folder, {})):
                changes |= {folder + name: new.get(name) for name in new | old if new.get(name) != old.get(name)}
        return changes


class WorkingCopy:
    def __init__(self, workspace: Path, home: Path) -> None:
        self.workspace = workspace
        self.root = home / "files"
        self.in_workspace, self.in_copy = Stamps(), Stamps()
        self._versions: dict[str, tuple[int, str]] = {}
        self._record = home / "stamps"
        self._tidy = home / "tidy"
        self._recent: dict[str, tuple[int, str, Stamp | None, Stamp | None]] = {}
        """What was synced since the whole record was written. It is stored apart, so that a command writes little."""
        self._recent_file = home / "recent"
        self._saved_as: Stamp | None = None
        self.refreshed_at = 0
        """By the file system's clock. Whatever was written in the copy before that is not the command's work."""
        try:
            version, *stored = marshal.loads(self._record.read_bytes())
            recent = marshal.loads(self._recent_file.read_bytes())
        except (OSError, EOFError, ValueError, TypeError):
            version = None
        if version != FORMAT:
            self._record.unlink(missing_ok=True)
            return
        self.in_workspace.tree, self.in_copy.tree, self._versions = stored
        for name, (mode, digest, *stamps) in recent.items():
            self.mark_synced(name, Version(mode, digest), *stamps)

    def is_current(self, home: Path) -> bool:
        """Whether this can serve the next command too, since no other process has used the copy."""
        with suppress(OSError):
            return home == self.root.parent and self._saved_as == stamp_of(self._recent_file.lstat())
        return False

    def version(self, name: str) -> Version:
        """The version at the last sync."""
        return Version(*self._versions.get(name, NOTHING))

    def mark_synced(self, name: str, version: Version, in_workspace: Stamp | None, in_copy: Stamp | None) -> None:
        self._recent[name] = (*version, in_workspace, in_copy)
        self.in_workspace.note(name, in_workspace)
        self.in_copy.note(name, in_copy)
        if version == NOTHING:
            self._versions.pop(name, None)
        else:
            self._versions[name] = (version.mode, version.digest)

    def save(self, *, is_tidy: bool) -> None:
        """`is_tidy` says that the copy holds only synced files. A record that is out of date does no harm."""
        self._recent_file.unlink(missing_ok=True)
        if len(self._recent) > MAX_RECENT or not self._record.exists():
            self._record.write_bytes(
                marshal.dumps((FORMAT, self.in_workspace.tree, self.in_copy.tree, self._versions), 2)
            )
            self._recent.clear()
        self._recent_file.write_bytes(marshal.dumps(self._recent, 2))
        self._saved_as = stamp_of(self._recent_file.lstat())
        if is_tidy:
            self._tidy.touch()

    def refresh(self, layout: Layout, report: Report) -> None:
        """Make the copy the same as the workspace. No command is running."""
        self._saved_as = None
        self.root.mkdir(exist_ok=True)
        present = self.in_copy if self._is_as_it_was_left() else Stamps(list_tree(self.root, unlock=True))
        self._tidy.unlink(missing_ok=True)
        self.refreshed_at = self._tidy.parent.stat().st_ctime_ns
        wanted, stale = Stamps(layout.tree), {} if present is self.in_copy else self.in_copy.changes(present.tree)
        changed = self.in_workspace.changes(wanted.tree).items()
        outdated = {name for name, stamp in changed if name not in stale and not self._renew(name, stamp, layout)}
        names = sorted(outdated.union(stale))
        for name in reversed(names):
            old, new = present.get(name), wanted.get(name)
            if old and not stat.S_ISDIR(old[0]):
                (self.root / name).unlink()
            elif old and not (new and stat.S_ISDIR(new[0])):
                shutil.rmtree(self.root / name)
        for done, name in enumerate(names, 1):
            self.mark_synced(name, NOTHING, None, None)
            # What has just gone, or can't be read, is absent for the command.
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                if stamp := wanted.get(name):
                    self._copy_in(name, stamp, layout)
            if len(names) > FILES_BETWEEN_REPORTS and not (len(names) - done) % FILES_BETWEEN_REPORTS:
                report(Progress(COPYING, done, len(names)))
        for folder in filter(None, reversed(wanted.tree)):
            if (stamp := wanted.get(folder[:-1])) and ~stamp[0] & stat.S_IRWXU:
                (self.root / folder).chmod(stat.S_IMODE(stamp[0]))

    def drop(self, name: str) -> None:
        """Take what is hard-linked out of the copy, so that it holds no space once the user deletes it."""
        with suppress(OSError):
            path = self.root / name
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def _is_as_it_was_left(self) -> bool:
        """Judged by its folders alone, which saves a third of a command's cost."""
        with suppress(OSError):
            left, folders = self._tidy.stat().st_mtime_ns, self.in_copy.tree
            return bool(folders) and all(os.lstat(f"{self.root}/{folder}").st_ctime_ns < left for folder in folders)
        return False

    def _renew(self, name: str, stamp: Stamp | None, layout: Layout) -> bool:
        """Note a file's new stamp if its content is the same, which is cheaper than to copy it again."""
        known, version = self.in_workspace.get(name), self.version(name)
        if not (stamp and known and known[:3] == stamp[:3]) or name in layout.mounted or layout.is_linked(name):
            return False
        if not version.is_saved or read_in(self.workspace, name)[0] != version:
            return False
        self.mark_synced(name, version, invalidated_if_recent(stamp, layout.scan.began), self.in_copy.get(name))
        return True

    def _copy_in(self, name: str, stamp: Stamp, layout: Layout) -> None:
        source, target, mode = f"{self.workspace}/{name}", f"{self.root}/{name}", stamp[0]
        if stat.S_ISDIR(mode):
            Path(target).mkdir(exist_ok=True)
            Path(target).chmod(stat.S_IMODE(mode) | stat.S_IRWXU)
            self.mark_synced(name, Version(mode), stamp, stamp)
        elif name in layout.mounted or layout.is_linked(name):
            if name in layout.mounted:
                Path(target).touch()
            else:
                link_or_copy(source, target)
            self.mark_synced(name, Version(mode, UNSAVED), stamp, stamp_of(os.lstat(target)))
        else:
            version, data = read(source)
            if version.is_saved and not version.is_folder:
                compare_and_swap.write(None, target, version.mode, data, modified=stamp[2])
                in_copy = invalidated_if_recent(stamp_of(os.lstat(target)), layout.scan.began)
                self.mark_synced(name, version, invalidated_if_recent(stamp, layout.scan.began), in_copy)


def list_tree(root: Path, top: str = "", *, unlock: bool = False) -> Tree:
    """All that is under `top`. With `unlock`, the owner is given full rights to each folder, whose mode is told as it was."""
    tree: Tree = {}
    waiting = [top]
    if unlock:
        root.chmod(stat.S_IRWXU | stat.S_IRGRP | stat.S_IXGRP | stat.S_IROTH | stat.S_IXOTH)
    while waiting:
        folder = waiting.pop()
        listing = tree[folder] = list_folder(f"{root}/{folder}".rstrip("/"))
        for name, mode in [(name, stamp[0]) for name, stamp in listing.items() if stat.S_ISDIR(stamp[0])]:
            listing[name] = (mode, 0, 0, 0, 0)
            waiting.append(f"{folder}{name}/")
            if unlock and ~mode & stat.S_IRWXU:
                Path(root, folder, name).chmod(stat.S_IMODE(mode) | stat.S_IRWXU)
    return tree


def invalidated_if_recent(stamp: Stamp | None, seen_at: int) -> Stamp | None:
    """A file system's clock ticks slowly, and a second write within one tick would leave the stamp as it is."""
    if stamp is None:
        return None
    tick = 0.05 if stamp[3] % 10**9 else 2
    return invalidated(stamp) if min(stamp[2:4]) > seen_at - tick * 10**9 else stamp


def invalidated(stamp: Stamp | None) -> Stamp | None:
    """A stamp that no file has, so that the file's content is compared the next time."""
    return stamp if stamp is None or stat.S_ISDIR(stamp[0]) else (*stamp[:4], -1)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, target, follow_symlinks=False)


def _split(name: str) -> tuple[str, str]:
    folder, slash, last = name.rpartition("/")
    return folder + slash, last
