"""Bring version 1 of `undo.db` up to date.

It held a snapshot of the whole workspace, and found a command's changes by comparing the files with that. If a crash
left a command open, the comparison is made here, once. It can't tell who deleted a file, so undo asks first.
"""

import json
import os
import sqlite3
import stat
from collections.abc import Iterator
from pathlib import Path

from strut.workspace.changes.versions import NOTHING, UNSAVED, Delta, Version, read_in
from strut.workspace.scan import WorkspaceScan, is_within, stamp_of

TO_VERSION_2 = """
    ALTER TABLE effects ADD COLUMN branches TEXT;
    ALTER TABLE effects ADD COLUMN is_sure INTEGER NOT NULL DEFAULT 1;
    DELETE FROM folders WHERE NOT EXISTS (SELECT 1 FROM effects WHERE open LIKE '[%');
    DELETE FROM contents WHERE NOT EXISTS (SELECT 1 FROM folders) AND digest NOT IN (
        SELECT substr(before, instr(before, ' ') + 1) FROM deltas
        UNION SELECT substr(after, instr(after, ' ') + 1) FROM deltas)
"""


def changes_since_snapshot(connection: sqlite3.Connection, root: Path, state: Path) -> Iterator[Delta]:
    """What was written after the crash is the user's, and is marked as not to be undone."""
    snapshot = {
        os.fsdecode(folder) + name: Version.parse(version)
        for folder, entries in connection.execute("SELECT name, entries FROM folders")
        for name, (_, version) in json.loads(entries).items()
    }
    connection.execute("DELETE FROM folders")
    scan, unsaved = WorkspaceScan.of(root), {name for name, version in snapshot.items() if not version.is_saved}
    crashed = marker.stat().st_mtime_ns if (marker := state / "crashed").exists() else 0
    present = {folder + name for folder, listing in scan.folders.items() for name in listing}
    for name in sorted(snapshot.keys() | present):
        if is_within(name, unsaved) or name in scan.closed:
            continue
        if (now := read_in(root, name)[0]) != (before := snapshot.get(name, NOTHING)):
            is_later = now != NOTHING and not stat.S_ISDIR(now.mode) and stamp_of((root / name).lstat())[3] > crashed
            yield Delta(name, before, Version(now.mode, UNSAVED) if is_later else now)
