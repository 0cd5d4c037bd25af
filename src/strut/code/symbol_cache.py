"""A cache of each file's symbols and the names that it uses, so that only changed files are parsed again."""

import json
import os
import re
import zlib
from array import array
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from strut.base.database import Database
from strut.base.errors import StrutError
from strut.base.progress import Progress, Report
from strut.code.syntax.languages import language_of
from strut.code.syntax.parsed_file import LONGEST_LINE, ParsedFile
from strut.code.syntax.symbols import Symbol, symbols
from strut.workspace import Workspace, WorkspaceScan

MIGRATIONS = [
    "CREATE TABLE files (name BLOB PRIMARY KEY, stamp TEXT NOT NULL, defined BLOB NOT NULL, used BLOB NOT NULL, symbols TEXT NOT NULL)"
]
PARSER_VERSION = 2
"""Increase this when the same file would give different symbols."""
LARGEST_SOURCE = 2_000_000
FILES_IN_A_COMMIT = 200
MAPPED_KINDS = frozenset(
    "class struct union enum interface trait protocol object record type function method macro module mixin".split()
)

# What is called, or is capitalised as types are. Comments and strings are matched only to be skipped.
_USE = re.compile(
    r"""\#.*|//.*|/\*[^*]*(?:\*(?!/)[^*]*)*|\"{3}(?:[^"]+|"(?!""))*"*|"[^"\n]*"|\b([A-Z]\w+|\w+(?=\()|[a-z]+_\w+)"""
)


class NameHashes(NamedTuple):
    """Four bytes for each name. `defined` has one hash for each of the file's `map_symbols`."""

    defined: bytes
    used: bytes


def map_symbols(outline: Iterable[Symbol]) -> list[Symbol]:
    return [symbol for symbol in outline if symbol.kind in MAPPED_KINDS]


def hash_name(name: str) -> int:
    return zlib.crc32(name.rstrip("?!").encode(errors="replace"))


def source_files(scan: WorkspaceScan) -> list[str]:
    return sorted(
        name
        for name, stamp in scan.stamps.items()
        if stamp[1] <= LARGEST_SOURCE and language_of(name) and ".min." not in name
    )


class SymbolCache:
    def __init__(self, workspace: Workspace, state: Path) -> None:
        self._workspace = workspace
        self._database = Database(
            state / "symbols.db", MIGRATIONS, if_damaged="Delete it. It is made again when needed."
        )

    def refresh(self, scan: WorkspaceScan, names: Iterable[str], report: Report) -> None:
        with self._database.read() as connection:
            known = {os.fsdecode(name): stamp for name, stamp in connection.execute("SELECT name, stamp FROM files")}
        stale = [name for name in names if known.get(name) != (scan.signature(name, PARSER_VERSION) or "unsettled")]
        if stale:
            self._workspace.masker.refresh()
        for start in range(0, len(stale), FILES_IN_A_COMMIT):
            report(Progress("Parsing", start, len(stale)))
            self._store(scan, stale[start : start + FILES_IN_A_COMMIT])
        if stale:
            report(Progress("Parsing", len(stale), len(stale)))
        if gone := known.keys() - scan.stamps.keys():
            with self._database.write() as connection:
                connection.executemany("DELETE FROM files WHERE name = ?", ((os.fsencode(name),) for name in gone))

    def names(self) -> Mapping[str, NameHashes]:
        with self._database.read() as connection:
            rows = connection.execute("SELECT name, defined, used FROM files")
            return {os.fsdecode(name): NameHashes(defined, used) for name, defined, used in rows}

    def symbols(self, name: str) -> list[Symbol]:
        with self._database.read() as connection:
            spec = connection.execute("SELECT symbols FROM files WHERE name = ?", (os.fsencode(name),)).fetchone()
        return [Symbol(*fields) for fields in json.loads(spec[0])] if spec else []

    def close(self) -> None:
        self._database.close()

    def _store(self, scan: WorkspaceScan, names: list[str]) -> None:
        rows = []
        for name in names:
            outline, used = self._read(name)
            defined = array("I", (hash_name(symbol.name) for symbol in map_symbols(outline)))
            stamp = scan.signature(name, PARSER_VERSION)
            rows.append((os.fsencode(name), stamp, defined.tobytes(), used.tobytes(), json.dumps(outline)))
        with self._database.write() as connection:
            connection.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", rows)

    def _read(self, name: str) -> tuple[list[Symbol], "array[int]"]:
        with suppress(StrutError, OSError):
            if language := language_of(name):
                text = str(self._workspace.text(name))
                used = array("I", map(hash_name, set(_USE.findall(text))))
                return self._masked(symbols(ParsedFile(language, text)), text, name), used
        return [], array("I")

    def _masked(self, outline: list[Symbol], text: str, name: str) -> list[Symbol]:
        """A symbol stores its line of source, which may contain a secret."""
        if (masked := self._workspace.masker.text(text, name)) == text:
            return outline
        lines = zip(text.split("\n"), masked.split("\n"), strict=True)
        shown = {number: new.strip()[:LONGEST_LINE] for number, (old, new) in enumerate(lines, 1) if old != new}
        return [symbol._replace(text=shown.get(symbol.line, symbol.text)) for symbol in outline]
