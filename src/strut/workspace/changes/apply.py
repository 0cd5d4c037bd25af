"""Apply many changes to a tree of files, each by compare-and-swap, in an order that loses nothing if it stops half-way."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from strut.workspace.changes import compare_and_swap
from strut.workspace.changes.versions import NOTHING, Delta
from strut.workspace.scan import is_within

WriteDraft = Callable[[Delta, int, str], None]
"""Writes a change's new content into an open folder, under the name that it is given."""
Log = Callable[[Sequence[Delta]], AbstractContextManager[list[Delta]]]
"""Is given the changes that are about to be tried, and yields a list for those that succeed."""

_DISK_FAILURES = frozenset({errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS})


@dataclass
class Applied:
    done: list[Delta] = field(default_factory=list)
    """A file that became a folder, or the reverse, is here as a removal and then a creation."""
    failed: dict[str, str] = field(default_factory=dict)
    """With the reason for each."""


def apply(root: Path, deltas: Iterable[Delta], write_draft: WriteDraft, log: Log | None = None) -> Applied:
    """A change that fails does not stop the rest, unless the disk has failed."""
    applied, wanted = Applied(), sorted(deltas)
    with _folders_unlocked(root, wanted, applied):
        for stage in filter(None, _stages(wanted)):
            _keep_what_has_not_arrived(stage, wanted, applied.failed)
            with log(stage) if log else _unlogged(root) as done:
                for delta in stage:
                    try:
                        if delta.name not in applied.failed:
                            _apply_one(root, delta, write_draft)
                            done.append(delta)
                    except OSError as error:
                        if error.errno in _DISK_FAILURES:
                            raise OSError(error.errno, error.strerror, str(root / delta.name)) from None
                        applied.failed[delta.name] = str(error.strerror).lower()
            applied.done += done
    return applied


def is_file_removal(delta: Delta) -> bool:
    return delta.after == NOTHING and not delta.before.is_folder


def case_renames(created: Iterable[str], removed: Iterable[str]) -> set[str]:
    """The new names that differ from a removed one only in case. Many file systems take the two for one file."""
    gone = {name.casefold() for name in removed}
    return {name for name in created if name.casefold() in gone}


def discard_drafts(root: Path, deltas: Iterable[Delta]) -> None:
    for delta in deltas:
        with suppress(OSError), compare_and_swap.parent_of(root, delta.name) as (folder, name):
            compare_and_swap.discard_draft(folder, name)


def _stages(deltas: Sequence[Delta]) -> list[list[Delta]]:
    """A file that moves arrives before it leaves. Only what has to wait for its place comes after the removals."""
    retyped = {name for name, old, new in deltas if NOTHING not in (old, new) and old.is_folder != new.is_folder}
    going = [Delta(name, old, NOTHING) for name, old, new in deltas if new == NOTHING or name in retyped]
    coming = [Delta(name, NOTHING if name in retyped else old, new) for name, old, new in deltas if new != NOTHING]
    blocked = case_renames((delta.name for delta in coming), (delta.name for delta in going))
    waiting = {delta.name for delta in coming if is_within(delta.name, blocked)}
    return [
        [delta for delta in coming if delta.name not in waiting],
        [delta for delta in going if not delta.before.is_folder],
        [delta for delta in reversed(going) if delta.before.is_folder],
        [delta for delta in coming if delta.name in waiting],
    ]


def _keep_what_has_not_arrived(stage: Sequence[Delta], deltas: Sequence[Delta], failed: dict[str, str]) -> None:
    """A file that moves does not leave if its new place could not be reached."""
    missing = {new.digest for name, _, new in deltas if failed.get(name) not in {None, compare_and_swap.CHANGED}}
    for name, old, _ in filter(is_file_removal, stage):
        if old.digest in missing:
            failed[name] = "it could not be moved to its new place"


def _apply_one(root: Path, delta: Delta, write_draft: WriteDraft) -> None:
    with compare_and_swap.parent_of(root, delta.name) as (folder, name):
        if is_file_removal(delta):
            compare_and_swap.remove(folder, name, delta.before)
        elif delta.after == NOTHING:
            os.rmdir(name, dir_fd=folder)
        elif not delta.after.is_folder:
            compare_and_swap.discard_draft(folder, name)
            try:
                write_draft(delta, folder, compare_and_swap.draft_name(name))
                compare_and_swap.replace(folder, name, delta.before)
            finally:
                compare_and_swap.discard_draft(folder, name)
        elif delta.before == NOTHING:
            os.mkdir(name, stat.S_IMODE(delta.after.mode) | stat.S_IRWXU, dir_fd=folder)


@contextmanager
def _unlogged(root: Path) -> Iterator[list[Delta]]:
    done: list[Delta] = []
    try:
        yield done
    finally:
        discard_drafts(root, filter(is_file_removal, done))


@contextmanager
def _folders_unlocked(root: Path, deltas: Sequence[Delta], applied: Applied) -> Iterator[None]:
    """A folder that changes may be read-only before or after, so it gets its mode only once all is in it."""
    modes = {name: old.mode for name, old, _ in deltas if old.is_folder and ~old.mode & stat.S_IRWXU}
    for name, mode in modes.items():
        _set_folder_mode(root, name, mode | stat.S_IRWXU)
    try:
        yield
    finally:
        modes |= {name: new.mode for name, _, new in deltas if new.is_folder and name not in applied.failed}
        for name in sorted(modes, reverse=True):
            _set_folder_mode(root, name, modes[name])


def _set_folder_mode(root: Path, name: str, mode: int) -> None:
    with suppress(OSError), compare_and_swap.parent_of(root, f"{name}/") as (folder, _):
        os.fchmod(folder, stat.S_IMODE(mode))
