"""A passage for a table's row that no chunk holds, so that it can be cited like any text."""

import sqlite3
from collections.abc import Mapping
from pathlib import Path

from strut.base.safe_text import sha256
from strut.index.corpora import Corpus
from strut.index.documents import Excerpt
from strut.index.ingest.freshness import is_current
from strut.index.results import Hit, Origin, Passage
from strut.index.storage.table_store import StoredRow, StoredSheet, rows_at, stored_sheets


def row_text(sheet: StoredSheet, row: StoredRow) -> str:
    return "; ".join(f"{name}: {cell}" for name, cell in zip(sheet.description.header, row.cells, strict=True) if cell)


def row_passage(sheet: StoredSheet, row: StoredRow, origin: Origin) -> Hit:
    text, span = row_text(sheet, row), sheet.description.span
    part = f"sheet {sheet.description.name}, {span[0]}{row.lines[0]}:{span[1]}{row.lines[0]}" if span else ""
    return Hit(
        chash=f"chash:{sha256(text)}",
        text=text,
        **origin._asdict(),
        section=list(filter(None, [sheet.description.title])),
        lines=row.lines,
        page=row.page,
        part=part,
        stale=False,
        score=1,
        excerpts=[Excerpt(0, len(text), row.lines, "row", (), part=part)],
    )


def is_current_row(connection: sqlite3.Connection, corpora: Mapping[str, Corpus], passage: Passage) -> bool:
    """Whether a table still has this row at this line, and its file has not changed since it was read."""
    path = Path(passage.path)
    if not (corpus := corpora.get(passage.corpus)) or not path.is_relative_to(corpus.root):
        return False
    file = path.relative_to(corpus.root).as_posix()
    sheets = stored_sheets(connection, [corpus.name], file)
    texts = (row_text(sheet, row) for sheet in sheets for row in rows_at(connection, sheet, passage.lines[0]))
    query = "SELECT signature, hash FROM files WHERE corpus = ? AND name = ?"
    return passage.text in texts and is_current(path, *connection.execute(query, (corpus.name, file)).fetchone())
