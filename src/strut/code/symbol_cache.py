"""Each file's symbols and the names that it uses, kept so that only a changed file is parsed again."""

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
READING = 2
"""Raise it when files give other symbols than before."""
LARGEST_SOURCE = 2_000_000
FILES_IN_A_COMMIT = 200
MAPPED_KINDS = frozenset(
    "class struct union enum interface trait protocol object record type function method macro module mixin".split()
)

# What is called, or is capitalised as types are. Comments and strings are matched only to be passed over.
_USE = re.compile(
    r"""\#.*|//.*|/\*[^*]*(?:\*(?!/)[^*]*)*|\"{3}(?:[^"]+|"(?!""))*"*|"[^"\n]*"|\b([A-Z]\w+|\w+(?=\()|[a-z]+_\w+)"""
)


class Names(NamedTuple):
    """As hashes, four bytes each. `defined` has one for each of the file's `mapped` symbols."""

    defined: bytes
    used: bytes


def mapped(found: Iterable[Symbol]) -> list[Symbol]:
    return [each for each in found if each.kind in MAPPED_KINDS]


def hashed(name: str) -> int:
    return zlib.crc32(name.rstrip("?!").encode(errors="replace"))


def source_files(survey: WorkspaceScan) -> list[str]:
    return sorted(
        name
        for name, stamp in survey.stamps.items()
        if stamp[1] <= LARGEST_SOURCE and language_of(name) and ".min." not in name
    )


class SymbolCache:
    def __init__(self, workspace: Workspace, state: Path) -> None:
        self._workspace = workspace
        self._database = Database(
            state / "symbols.db", MIGRATIONS, if_damaged="Delete it. It is made again when needed."
        )

    def refresh(self, survey: WorkspaceScan, names: Iterable[str], report: Report) -> None:
        with self._database.read() as connection:
            known = {os.fsdecode(name): stamp for name, stamp in connection.execute("SELECT name, stamp FROM files")}
        stale = [name for name in names if known.get(name) != (survey.signature(name, READING) or "unsettled")]
        if stale:
            self._workspace.masker.refresh()
        for start in range(0, len(stale), FILES_IN_A_COMMIT):
            report(Progress("Parsing", start, len(stale)))
            self._store(survey, stale[start : start + FILES_IN_A_COMMIT])
        if stale:
            report(Progress("Parsing", len(stale), len(stale)))
        if gone := known.keys() - survey.stamps.keys():
            with self._database.write() as connection:
                connection.executemany("DELETE FROM files WHERE name = ?", ((os.fsencode(name),) for name in gone))

    def names(self) -> Mapping[str, Names]:
        with self._database.read() as connection:
            return {
                os.fsdecode(name): Names(*rest)
                for name, *rest in connection.execute("SELECT name, defined, used FROM files")
            }

    def symbols(self, name: str) -> list[Symbol]:
        with self._database.read() as connection:
            row = connection.execute("SELECT symbols FROM files WHERE name = ?", (os.fsencode(name),)).fetchone()
        return [Symbol(*each) for each in json.loads(row[0])] if row else []

    def close(self) -> None:
        self._database.close()

    def _store(self, survey: WorkspaceScan, names: list[str]) -> None:
        rows = []
        for name in names:
            found, used = self._read(name)
            defined = array("I", (hashed(each.name) for each in mapped(found)))
            rows.append(
                (
                    os.fsencode(name),
                    survey.signature(name, READING),
                    defined.tobytes(),
                    used.tobytes(),
                    json.dumps(found),
                )
            )
        with self._database.write() as connection:
            connection.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", rows)

    def _read(self, name: str) -> tuple[list[Symbol], "array[int]"]:
        with suppress(StrutError, OSError):
            if language := language_of(name):
                text = str(self._workspace.text(name))
                return self._masked(symbols(ParsedFile(language, text)), text, name), array(
                    "I", map(hashed, set(_USE.findall(text)))
                )
        return [], array("I")

    def _masked(self, found: list[Symbol], text: str, name: str) -> list[Symbol]:
        """A symbol keeps its line, which may give it a secret for a value."""
        if (masked := self._workspace.masker.text(text, name)) == text:
            return found
        lines = zip(text.split("\n"), masked.split("\n"), strict=True)
        shown = {number: new.strip()[:LONGEST_LINE] for number, (old, new) in enumerate(lines, 1) if old != new}
        return [symbol._replace(text=shown.get(symbol.line, symbol.text)) for symbol in found]
