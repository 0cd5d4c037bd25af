"""The workspace as it was last seen. A snapshot brings that up to date, and is only the difference.

Each folder has a signature of its entries' stamps. Only where that differs are the entries loaded, and only a file
whose stamp differs is read.
"""

import json
import os
import sqlite3
import stat
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

from strut.base.progress import Progress, Report
from strut.workspace.cover import Cover
from strut.workspace.survey import Listing, Stamp, Survey
from strut.workspace.versions import NOTHING, UNSAVED, Delta, Version, read, save

SAVING = "Saving the files, for undo"
FOLDERS_WORTH_A_BAR = 200

Entries = dict[str, tuple[list[int] | None, str]]
"""By name: the stamp, if it can be relied on, and the version."""


@dataclass
class Snapshot:
    connection: sqlite3.Connection
    survey: Survey
    cover: Cover
    is_after: bool
    """Of a command. What was saved before it is saved again, whatever it has grown to."""

    def take(self, report: Report) -> list[Delta]:
        """What has changed since the last."""
        known = {
            os.fsdecode(name): mark for name, mark in self.connection.execute("SELECT name, signature FROM folders")
        }
        # What is left out can change with no change to the folder that it is in.
        bounds = zlib.crc32(os.fsencode("\0".join(sorted(self.cover.guarded | self.cover.disposable))))
        signatures = {folder: _signature(listing, bounds) for folder, listing in self.survey.folders.items()}
        stale = [folder for folder in known | signatures if known.get(folder) != signatures.get(folder)]
        deltas: list[Delta] = []
        for done, folder in enumerate(stale, 1):
            deltas += self._refresh(folder, signatures.get(folder))
            if len(stale) > FOLDERS_WORTH_A_BAR:
                report(Progress(SAVING, done, len(stale)))
        return deltas

    def _refresh(self, folder: str, signature: str | None) -> Iterator[Delta]:
        key = os.fsencode(folder)
        found = self.connection.execute("SELECT entries FROM folders WHERE name = ?", (key,)).fetchone()
        earlier: Entries = json.loads(found[0]) if found else {}
        entries: Entries = {}
        for name, stamp in self.survey.folders.get(folder, {}).items():
            seen, text = earlier.pop(name, (None, str(NOTHING)))
            before, is_same = Version.parse(text), seen == list(stamp)
            after = (
                before
                if is_same and before.is_saved and not before.is_folder
                else self._save(folder + name, stamp, before)
            )
            entries[name] = (None if after.is_saved and self._is_recent(stamp) else list(stamp), str(after))
            if not is_same and (after != before or not after.is_saved):
                yield Delta(folder + name, before, after)
        yield from (Delta(folder + name, Version.parse(text), NOTHING) for name, (_, text) in earlier.items())
        if signature is None:
            self.connection.execute("DELETE FROM folders WHERE name = ?", (key,))
        else:
            is_sure = all(stamp for stamp, _ in entries.values())
            self.connection.execute(
                "REPLACE INTO folders VALUES (?, ?, ?)", (key, signature * is_sure, json.dumps(entries))
            )

    def _save(self, name: str, stamp: Stamp, before: Version) -> Version:
        was_saved = self.is_after and before != NOTHING and before.is_saved
        is_left_out = self.cover.leaves_out(name + "/" * stat.S_ISDIR(stamp[0])) and not was_saved
        if is_left_out or name in self.survey.closed:
            return Version(stamp[0], UNSAVED)
        try:
            return save(self.connection, *read(f"{self.survey.root}/{name}"))
        except FileNotFoundError:
            return NOTHING
        except OSError:
            return Version(stamp[0], UNSAVED)

    def _is_recent(self, stamp: Stamp) -> bool:
        """A file system's clock ticks slowly. A second write within one tick would leave the stamp as it is."""
        tick = 0.05 if stamp[3] % 10**9 else 2
        return stamp[3] > self.survey.began - tick * 10**9


def _signature(listing: Listing, bounds: int) -> str:
    return f"{zlib.crc32(os.fsencode('/'.join(listing)), bounds)} {hash(tuple(listing.values()))}"


def digests(connection: sqlite3.Connection) -> Iterator[str]:
    """Of the contents that the last snapshot holds."""
    for (entries,) in connection.execute("SELECT entries FROM folders"):
        yield from (Version.parse(text).digest for _, text in json.loads(entries).values())
