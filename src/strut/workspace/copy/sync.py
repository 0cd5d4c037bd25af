"""Keep the workspace and its copy in step while a command runs, and when it ends.

A change in the copy is the command's, and is applied to the workspace. A change in the workspace is the user's. It is
passed on to the copy, and from then on the command can't change that file.
"""

import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from strut.base.errors import StorageError
from strut.workspace.changes.apply import apply
from strut.workspace.changes.versions import NOTHING, UNSAVED, Delta, Version, read_in
from strut.workspace.copy.command_changes import BOTH_CHANGED, Changes, CommandChanges, copy_draft
from strut.workspace.copy.forbidden_files import forbidden, quarantine
from strut.workspace.copy.working_copy import Layout, invalidated, invalidated_if_recent, list_tree
from strut.workspace.files import LARGEST_FILE
from strut.workspace.scan import Stamp, is_within, parents

SHORTEST_PAUSE_SECONDS = 0.25
PAUSE_FOR_EACH_SECOND_OF_WORK = 15
QUIET_NANOSECONDS = 200_000_000
"""While the command runs, a file of its own is applied only once it has been left alone for this long."""


class Sync:
    """For one command. The copy has been refreshed, and the caller holds the workspace's lock."""

    def __init__(self, command: CommandChanges) -> None:
        self.command = command
        self.notes: list[str] = []
        self._copy = command.copy
        self._layout = command.layout

    def follow(self, ended: threading.Event) -> None:
        """Blocks until the command has ended and its changes are applied."""
        work = 2 * self._layout.seconds
        while not ended.wait(max(work * PAUSE_FOR_EACH_SECOND_OF_WORK, SHORTEST_PAUSE_SECONDS)):
            began = time.monotonic()
            # A folder can go while it is walked. Whatever fails now is tried again, at the end if not before.
            with suppress(OSError):
                self.step()
            work = time.monotonic() - began
        self.finish()

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """In place of `follow`. Unless the block calls `finish`, nothing is applied, and the next command repairs the copy."""
        try:
            yield
        finally:
            if not self.command.has_ended:
                self._check_disposable()

    def step(self) -> None:
        began = time.time_ns()
        by_command = self._by_command(self._copy_changes())
        changes = {name: stamp for name, stamp in by_command.items() if name not in self.command.changed_by_user}
        planted = self._forbidden(changes).keys()
        ready = {
            name: stamp
            for name, stamp in changes.items()
            if not (is_within(name, planted) or self._layout.is_linked(name) or _is_busy(stamp, began))
        }
        if len(ready) < len(changes):
            # A file that has gone may have been moved to one of those that wait, so nothing is removed yet.
            ready = {name: stamp for name, stamp in ready.items() if stamp and not self._changes_kind(name, stamp)}
        self.command.apply(ready, began)
        self._pass_on_users_changes()

    def finish(self) -> None:
        command, began = self.command, time.time_ns()
        command.has_ended = True
        if planted := self._forbidden(changes := self._copy_changes()):
            self.notes += quarantine(self._copy.root, planted)
            changes = self._copy_changes()
        failed = command.apply(self._by_command(changes), began)
        for name in command.applied_early - failed.keys():
            if read_in(self._copy.workspace, name)[0] != self._copy.version(name):
                failed[name] = BOTH_CHANGED
        for name, reason in sorted(failed.items()):
            command.set_aside(name, reason)
        for name in (large := [name for name, _, version in command.deltas if not version.is_saved]):
            self._copy.drop(name)
        self._finish_linked() if self._layout.is_unguarded else self._check_disposable()
        known = self._copy.in_copy
        is_synced = all(invalidated(known.get(name)) == invalidated(stamp) for name, stamp in changes.items())
        self._copy.save(is_tidy=is_synced and not (failed or large or self._layout.is_unguarded))

    def _copy_changes(self) -> Changes:
        changes = self._copy.in_copy.changes(list_tree(self._copy.root, unlock=self.command.has_ended))
        if any(name in changes and changes[name] is None for name in self._layout.mounted):
            # A command can't remove a mount point, so something else is removing files.
            raise StorageError(f"The command's copy of the workspace, {self._copy.root}, was deleted. Run it again.")
        return {name: stamp for name, stamp in changes.items() if name not in self._layout.mounted}

    def _by_command(self, changes: Changes) -> Changes:
        return {name: stamp for name, stamp in changes.items() if not self._is_from_before(name, stamp)}

    def _is_from_before(self, name: str, stamp: Stamp | None) -> bool:
        """Whether something wrote into this file of the copy before the command began."""
        known = self._copy.in_copy.get(name)
        return bool(stamp and known and stamp[4] == known[4] != 0 and stamp[3] < self._copy.refreshed_at)

    def _forbidden(self, changes: Changes) -> dict[str, str]:
        return forbidden(self.command.created(changes), self._layout.scan, self._layout.large_paths)

    def _changes_kind(self, name: str, stamp: Stamp) -> bool:
        return (old := self._copy.version(name)) != NOTHING and old.is_folder != stat.S_ISDIR(stamp[0])

    def _pass_on_users_changes(self) -> None:
        copy, now = self._copy, Layout.of(self._copy.workspace, self.command.history.disposable, is_unguarded=False)
        changes, wanted = copy.in_workspace.changes(now.tree), []
        for name, stamp in changes.items():
            if self._layout.is_mounted(name) or self._layout.is_linked(name) or now.is_mounted(name):
                continue
            old, new = copy.version(name), read_in(copy.workspace, name)[0]
            if new != old:
                self.command.changed_by_user.add(name)
            if new != old and name in self.command.applied_early:
                self.command.applied_early.remove(name)
                self.command.set_aside(name, BOTH_CHANGED)
            if (stamp is None) != (new == NOTHING) or not new.is_saved:
                continue
            if new != old:
                wanted.append(Delta(name, old, new))
            # A file that was only touched is left for the next command, whose copy then gets its new time.
            elif not (stamp and (known := copy.in_workspace.get(name))) or stamp[2] == known[2]:
                copy.mark_synced(name, old, invalidated_if_recent(stamp, now.scan.began), copy.in_copy.get(name))
        for name, _, version in apply(copy.root, wanted, partial(copy_draft, copy.workspace, changes)).done:
            stamp = None if version == NOTHING else changes[name]
            copy.mark_synced(name, version, invalidated_if_recent(stamp, now.scan.began), invalidated(stamp))

    def _finish_linked(self) -> None:
        """Undo is to name a large folder that changed, in place of the many files in it."""
        command, large = self.command, self._layout.large_paths.guarded | self._layout.large_paths.disposable
        changed, unsaved = {delta.name for delta in command.deltas}, Version(stat.S_IFDIR, UNSAVED)
        folders = {folder[:-1] for name in changed for folder in parents(name) if folder in large} - changed
        command.history.record(command.run, command.call, [Delta(name, unsaved, unsaved) for name in sorted(folders)])
        for name in large:
            self._copy.drop(name)

    def _check_disposable(self) -> None:
        """The command wrote straight into these folders."""
        scan, large_paths = self._layout.scan, self._layout.large_paths
        for top in large_paths.disposable & scan.folders.keys():
            with suppress(OSError):
                names = (folder + name for folder, listing in list_tree(scan.root, top).items() for name in listing)
                planted = forbidden(names, scan, large_paths)
                new = {name: why for name, why in planted.items() if not is_within(name, scan.closed)}
                self.notes += quarantine(scan.root, new)


def _is_busy(stamp: Stamp | None, now: int) -> bool:
    return stamp is not None and (stamp[3] > now - QUIET_NANOSECONDS or stamp[1] > LARGEST_FILE)
