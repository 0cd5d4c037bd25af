"""A background process's own copy of the workspace. The workspace's changes reach it, and its own never leave it.

The process runs all the while and can swap any part of the copy for a link, so only open folders are used here.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from strut.base.progress import Report
from strut.workspace.changes import compare_and_swap
from strut.workspace.changes.apply import apply
from strut.workspace.changes.versions import NOTHING, Delta, Version, read, read_in
from strut.workspace.copy.command_changes import copy_draft
from strut.workspace.copy.working_copy import Layout, WorkingCopy, invalidated_if_recent, list_tree
from strut.workspace.scan import stamp_of


class Mirror:
    def __init__(self, workspace: Path, home: Path, disposable: Sequence[str], report: Report) -> None:
        self._disposable = disposable
        self.layout = Layout.of(workspace, disposable, is_unguarded=False)
        self.copy = WorkingCopy(workspace, home)
        self.copy.refresh(self.layout, report)

    def update(self) -> None:
        """A file that has changed in the workspace replaces the process's own version."""
        copy, now = self.copy, Layout.of(self.copy.workspace, self._disposable, is_unguarded=False)
        changes, wanted = copy.in_workspace.changes(now.tree), []
        for name, stamp in changes.items():
            if self.layout.is_mounted(name) or now.is_mounted(name):
                continue
            new = read_in(copy.workspace, name)[0]
            if (stamp is None) != (new == NOTHING) or not new.is_saved:
                continue
            if new == copy.version(name) or (present := self._present(name)) == new:
                copy.mark_synced(name, new, invalidated_if_recent(stamp, now.scan.began), copy.in_copy.get(name))
            else:
                wanted.append(Delta(name, present, new))
        for name, _, version in apply(copy.root, wanted, partial(copy_draft, copy.workspace, changes)).done:
            in_workspace, in_copy = None if version == NOTHING else changes[name], None
            with suppress(OSError):
                in_copy = stamp_of((copy.root / name).lstat())
            copy.mark_synced(name, version, invalidated_if_recent(in_workspace, now.scan.began), in_copy)

    def written(self) -> list[str]:
        """The files that the process has made or changed."""
        with suppress(OSError):
            stamps = self.copy.in_copy.changes(list_tree(self.copy.root))
            versions = ((name, self._present(name)) for name in sorted(stamps) if not self.layout.is_mounted(name))
            return [name for name, now in versions if now.digest and now.content != self.copy.version(name).content]
        return []

    def _present(self, name: str) -> Version:
        with suppress(OSError), compare_and_swap.parent_of(self.copy.root, name) as (folder, last):
            return read(last, folder)[0]
        return NOTHING
