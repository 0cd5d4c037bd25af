"""Apply what a command changed in the copy to the workspace. Where the user has changed the same file, theirs stays."""

import errno
import os
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from strut.base.folders import strut_files
from strut.workspace.changes import compare_and_swap
from strut.workspace.changes.apply import apply, case_renames
from strut.workspace.changes.compare_and_swap import BEING_WRITTEN, CHANGED
from strut.workspace.changes.versions import NOTHING, UNSAVED, Delta, Version, read, read_in
from strut.workspace.copy.working_copy import Layout, WorkingCopy, invalidated, invalidated_if_recent, link_or_copy
from strut.workspace.git_programs import RUN_BY_GIT, GitPrograms, makes_a_repository
from strut.workspace.scan import Stamp, is_within, stamp_of
from strut.workspace.undo.history import History

MAX_CACHED_BYTES = 32_000_000
BOTH_CHANGED = "it was changed outside the command meanwhile"
STRUTS_OWN = "it is one of Strut's own files"

Changes = Mapping[str, Stamp | None]
"""Each name's stamp, or `None` if it is gone."""


class Conflict(NamedTuple):
    reason: str
    set_aside: Path | None
    """Where the command's version is, if that is a regular file."""


@dataclass
class CommandChanges:
    copy: WorkingCopy
    layout: Layout
    history: History
    run: str
    call: str
    has_ended: bool = False
    """Until then, the command can swap any part of the copy for a link, so only open folders are safe to use."""
    deltas: list[Delta] = field(default_factory=list)
    conflicts: dict[str, Conflict] = field(default_factory=dict)
    changed_by_user: set[str] = field(default_factory=set)
    """What has been changed in the workspace since the command began."""
    applied_early: set[str] = field(default_factory=set)
    _contents: dict[str, bytes] = field(default_factory=dict)
    """Files that were read to hash them, kept until they are applied."""
    _cached_bytes: int = 0

    def created(self, changes: Changes) -> list[str]:
        return [name for name, stamp in changes.items() if stamp and self.copy.version(name) == NOTHING]

    def apply(self, changes: Changes, seen_at: int) -> dict[str, str]:
        """Returns those that could not be applied, each with its reason."""
        if not changes:
            return {}
        wanted, failed, forbidden = list[Delta](), {}, strut_files(self.history.root)
        renamed = case_renames(self.created(changes), (name for name, stamp in changes.items() if stamp is None))
        programs = GitPrograms(self.history.root)
        with self.history.transaction():
            for name, stamp in changes.items():
                try:
                    if is_within(name, forbidden):
                        raise OSError(errno.EPERM, STRUTS_OWN)
                    if self.layout.is_linked(name):
                        delta = self._linked_change(name, stamp)
                    else:
                        delta = self._copied_change(name, stamp, seen_at, is_renamed=name in renamed)
                    if delta and self._is_run_by_git(delta, programs):
                        raise OSError(errno.EPERM, RUN_BY_GIT)
                    wanted += filter(None, [delta])
                except OSError as error:
                    failed[name] = str(error.strerror)
        log = partial(self.history.applying, self.run, self.call)
        applied = apply(self.history.root, wanted, partial(self._write_draft, changes), log)
        self._contents.clear()
        self._cached_bytes = 0
        for name, _, version in applied.done:
            stamp = None if version == NOTHING else changes[name]
            self.copy.mark_synced(name, version, self._stamp_in_workspace(name, stamp), self._reliable(stamp, seen_at))
        self.deltas += applied.done
        if not self.has_ended:
            self.applied_early.update(delta.name for delta in applied.done)
        return failed | {name: BOTH_CHANGED if why == CHANGED else why for name, why in applied.failed.items()}

    def set_aside(self, name: str, reason: str) -> None:
        """Keep the command's version out of the way. A folder is not named, since the files in it are."""
        version, data = NOTHING, b""
        with suppress(OSError), compare_and_swap.parent_of(self.copy.root, name) as (folder, last):
            version, data = read(last, folder)
        if version.is_folder or (version == NOTHING and self.copy.version(name).is_folder):
            return
        if not stat.S_ISREG(version.mode) or not (version.is_saved or self.has_ended):
            self.conflicts.setdefault(name, Conflict(reason, None))
            return
        target = self.history.set_aside_folder(self.run, self.call) / name
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if version.is_saved:
            compare_and_swap.write(None, str(target), version.mode, data)
        else:
            link_or_copy(self.copy.root / name, target)
        self.conflicts[name] = Conflict(reason, target)

    def _is_run_by_git(self, delta: Delta, programs: GitPrograms) -> bool:
        if programs.covers(delta.name, is_link=stat.S_ISLNK(delta.after.mode)):
            return True
        if not (delta.after.digest and delta.name.casefold().endswith("head")):
            return False
        with compare_and_swap.parent_of(self.copy.root, delta.name) as (folder, last):
            version, data = read(last, folder)
        if version.content != delta.after.content and delta.after.is_saved:
            raise OSError(errno.EBUSY, BEING_WRITTEN)
        return makes_a_repository(delta.name, data)

    def _copied_change(self, name: str, stamp: Stamp | None, seen_at: int, *, is_renamed: bool) -> Delta | None:
        """What is still to be done to this name in the workspace. Raises `OSError` if it may not be."""
        if stamp and stat.S_IFMT(stamp[0]) not in {stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK}:
            raise OSError(errno.EINVAL, "it is a pipe or a socket")
        old, new = self.copy.version(name), self._version_in_copy(name, stamp)
        now, data = (NOTHING, b"") if is_renamed else read_in(self.history.root, name)
        if new == old and new.is_saved:
            if stamp and now == old:
                self._pass_on_time(name, stamp)
            self.copy.mark_synced(name, old, self.copy.in_workspace.get(name), invalidated_if_recent(stamp, seen_at))
            return None
        if (now == new and new.is_saved) or (now != old and now.is_folder and new.is_folder):
            self.changed_by_user.add(name)
            self.copy.mark_synced(name, new, invalidated(stamp), invalidated_if_recent(stamp, seen_at))
            return None
        if name in self.changed_by_user or now != old:
            raise OSError(errno.EEXIST, BOTH_CHANGED)
        # Undo goes back to before the command, and needs none of the versions in between.
        if name not in self.applied_early:
            self.history.save(now, data)
        return Delta(name, old, new)

    def _linked_change(self, name: str, stamp: Stamp | None) -> Delta | None:
        """The same for a file that is too large to read, and is known by its stamp alone."""
        known = self.copy.in_workspace.get(name)
        delta = Delta(name, *(Version(side[0], UNSAVED) if side else NOTHING for side in (known, stamp)))
        new, now = _identity(stamp), None
        with suppress(OSError):
            now = _identity(stamp_of((self.history.root / name).lstat()))
        if new == _identity(self.copy.in_copy.get(name)) or new is now is None:
            return None
        if new == now:
            # It was written in place, through the link.
            self.history.record(self.run, self.call, [delta])
            self.deltas.append(delta)
            return None
        if now != _identity(known):
            raise OSError(errno.EEXIST, BOTH_CHANGED)
        return delta

    def _version_in_copy(self, name: str, stamp: Stamp | None) -> Version:
        if stamp is None or stat.S_ISDIR(stamp[0]):
            return Version(stamp[0]) if stamp else NOTHING
        if self.has_ended and not stamp[0] & stat.S_IRUSR:
            (self.copy.root / name).chmod(stat.S_IMODE(stamp[0]) | stat.S_IRUSR)
        with compare_and_swap.parent_of(self.copy.root, name) as (folder, last):
            version, data = read(last, folder)
        if stat.S_IFMT(version.mode) != stat.S_IFMT(stamp[0]) or not (version.is_saved or self.has_ended):
            raise OSError(errno.EBUSY, BEING_WRITTEN)
        if self._cached_bytes + len(data) <= MAX_CACHED_BYTES:
            self._contents[name] = data
            self._cached_bytes += len(data)
        return version._replace(mode=stamp[0])

    def _reliable(self, stamp: Stamp | None, seen_at: int) -> Stamp | None:
        """Once the command has ended, nothing writes to the copy before the next one starts."""
        return invalidated_if_recent(stamp, time.time_ns() if self.has_ended else seen_at)

    def _stamp_in_workspace(self, name: str, in_copy: Stamp | None) -> Stamp | None:
        """The stamp of a file that was just applied. If its size or time differs, the user has saved it since."""
        with suppress(OSError):
            if in_copy and stat.S_ISREG(in_copy[0]):
                now, stamp = time.time_ns(), stamp_of(os.lstat(f"{self.history.root}/{name}"))
                return invalidated_if_recent(stamp, now) if stamp[:3] == in_copy[:3] else invalidated(in_copy)
        return invalidated(in_copy)

    def _pass_on_time(self, name: str, stamp: Stamp) -> None:
        """For `touch`, and the tools that go by a file's time."""
        if (known := self.copy.in_copy.get(name)) and known[2] != stamp[2] and name not in self.changed_by_user:
            with suppress(OSError), compare_and_swap.parent_of(self.history.root, name) as (folder, last):
                os.utime(last, ns=(stamp[2], stamp[2]), dir_fd=folder, follow_symlinks=False)

    def _write_draft(self, changes: Changes, delta: Delta, folder: int, draft: str) -> None:
        if delta.after.is_saved and delta.name in self._contents and (stamp := changes[delta.name]):
            compare_and_swap.write(folder, draft, delta.after.mode, self._contents[delta.name], modified=stamp[2])
        elif delta.after.is_saved:
            copy_draft(self.copy.root, changes, delta, folder, draft)
        else:
            link_or_copy(self.copy.root / delta.name, (self.history.root / delta.name).with_name(draft))


def copy_draft(source: Path, changes: Changes, delta: Delta, folder: int, draft: str) -> None:
    """Write a draft from the same file in another tree, with its time, unless that has changed once more."""
    with compare_and_swap.parent_of(source, delta.name) as (source_folder, last):
        version, data = read(last, source_folder)
    if version.content != delta.after.content or (stamp := changes[delta.name]) is None:
        raise OSError(errno.EBUSY, BEING_WRITTEN)
    compare_and_swap.write(folder, draft, delta.after.mode, data, modified=stamp[2])


def _identity(stamp: Stamp | None) -> tuple[int, ...] | None:
    """Less the time of the last change, which making a link alters."""
    return stamp and (stamp[:1] if stat.S_ISDIR(stamp[0]) else (*stamp[:3], stamp[4]))
