"""What the index holds of one document and its file. Nothing can be opened that is not in the index."""

import hashlib
import os
import sqlite3
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from strut.base.errors import InputError
from strut.index.corpora import Corpus
from strut.index.results import Hit
from strut.index.storage import table_store
from strut.index.storage.passages import load_hits
from strut.index.storage.table_store import StoredRow, StoredSheet


class IndexedFile:
    """Valid inside one read transaction. `path` only tells apart the records of two files that have one name."""

    def __init__(
        self, connection: sqlite3.Connection, corpora: Mapping[str, Corpus], corpus: str, document: str, path: str
    ) -> None:
        self._connection = connection
        self._corpora = corpora
        missing = InputError(f"{document} is not in the index. It may have been deleted, moved or forgotten.")
        if corpus not in corpora:
            raise missing
        self.corpus = corpora[corpus]
        query = "SELECT id, file, title FROM documents WHERE corpus = ? AND name = ?"
        named = connection.execute(query, (corpus, document)).fetchall()
        # The rows of a long table are not documents.
        file = os.path.relpath(path, self.corpus.root) if path else named[0][1] if named else document
        own = next((row for row in named if row[1] == file), None)
        self._id: int | None = own[0] if own else None
        self.title: str = own[2] if own else ""
        record = connection.execute("SELECT hash FROM files WHERE corpus = ? AND name = ?", (corpus, file)).fetchone()
        self.sheets = table_store.stored_sheets(connection, [corpus], file)
        if record is None or (self._id is None and not self.sheets):
            raise missing
        self.path: Path = self.corpus.root / file
        self.hash: str | None = record[0]
        query = "SELECT id, lower(hex(chash)) FROM chunks WHERE document = ? ORDER BY id"
        self.chunks: list[tuple[int, str]] = connection.execute(query, (self._id,)).fetchall()

    def passages(self, positions: Sequence[int]) -> list[Hit]:
        return load_hits(self._connection, self._corpora, [(self.chunks[at - 1][0], 0) for at in positions])

    def with_masks(self) -> list[Hit]:
        query = "SELECT id, 0 FROM chunks WHERE document = ? AND instr(text, '[secret:')"
        return load_hits(self._connection, self._corpora, self._connection.execute(query, (self._id,)).fetchall())

    def rows(self, sheet: StoredSheet, numbers: Sequence[int]) -> dict[int, StoredRow]:
        return table_store.read_rows(self._connection, sheet, numbers)

    def rows_at(self, sheet: StoredSheet, line: int) -> dict[int, StoredRow]:
        return table_store.numbered_rows_at(self._connection, sheet, line)


def bytes_as_indexed(path: Path, known_hash: str | None) -> bytes | None:
    """`None` if the file is not what was indexed: it has changed, is gone, or is now a link to something else."""
    with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        is_regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        if is_regular and hashlib.sha256(data := file.read()).hexdigest() == known_hash:
            return data
    return None
