"""A stored result for each file of the workspace, so that only changed files are parsed again."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from strut.base.database import Database
from strut.base.progress import Progress, Report, ignore
from strut.workspace import Workspace, WorkspaceScan

FILES_IN_A_COMMIT = 200
LARGEST_SOURCE = 2_000_000
Parse = Callable[[str], Sequence[Any]]


class ParseCache(Database):
    """Its table `files` has a file's `name`, its `stamp`, and then the columns that `parse` gives.

    Increase `version` when the same file would give different columns.
    """

    def __init__(self, path: Path, migrations: Sequence[str], workspace: Workspace, version: int, parse: Parse) -> None:
        super().__init__(path, migrations, if_damaged="Delete it. It is rebuilt when needed.")
        self._workspace, self._parser_version, self._parse = workspace, version, parse

    def refresh(self, scan: WorkspaceScan, names: Iterable[str], report: Report = ignore) -> None:
        known = {name: stamp for name, (stamp,) in self.by_file("stamp").items()}
        stamps = {name: scan.signature(name, self._parser_version) for name in names}
        if stale := [name for name, stamp in stamps.items() if not stamp or stamp != known.get(name)]:
            self._workspace.masker.refresh()
            for start in range(0, len(stale), FILES_IN_A_COMMIT):
                report(Progress("Parsing", start, len(stale)))
                batch = stale[start : start + FILES_IN_A_COMMIT]
                rows = [(os.fsencode(name), stamps[name], *self._parse(name)) for name in batch]
                with self.write() as connection:
                    connection.executemany(f"REPLACE INTO files VALUES ({', '.join('?' * len(rows[0]))})", rows)
            report(Progress("Parsing", len(stale), len(stale)))
        if gone := known.keys() - scan.stamps.keys():
            with self.write() as connection:
                connection.executemany("DELETE FROM files WHERE name = ?", ((os.fsencode(name),) for name in gone))

    def by_file(self, columns: str) -> dict[str, list[Any]]:
        return {os.fsdecode(name): values for name, *values in self.rows(f"SELECT name, {columns} FROM files")}
