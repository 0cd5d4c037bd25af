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

from strut.base.errors import StrutError
from strut.code.syntax.languages import language_of
from strut.code.syntax.parsed_file import LONGEST_LINE, ParsedFile
from strut.code.syntax.symbols import Symbol, symbols
from strut.workspace import Workspace, WorkspaceScan
from strut.workspace.parse_cache import LARGEST_SOURCE, ParseCache

MIGRATIONS = [
    "CREATE TABLE files (name BLOB PRIMARY KEY, stamp TEXT NOT NULL, defined BLOB NOT NULL, used BLOB NOT NULL, symbols TEXT NOT NULL)"
]
PARSER_VERSION = 2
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


class SymbolCache(ParseCache):
    def __init__(self, workspace: Workspace, state: Path) -> None:
        super().__init__(state / "symbols.db", MIGRATIONS, workspace, PARSER_VERSION, self._columns)

    def names(self) -> Mapping[str, NameHashes]:
        return {name: NameHashes(*hashes) for name, hashes in self.by_file("defined, used").items()}

    def symbols(self, name: str) -> list[Symbol]:
        stored = self.column("SELECT symbols FROM files WHERE name = ?", os.fsencode(name))
        return [Symbol(*fields) for outline in stored for fields in json.loads(outline)]

    def _columns(self, name: str) -> tuple[bytes, bytes, str]:
        outline, used = self._read(name)
        defined = array("I", (hash_name(symbol.name) for symbol in map_symbols(outline)))
        return defined.tobytes(), used.tobytes(), json.dumps(outline)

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
