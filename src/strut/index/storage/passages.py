"""Load chunks from the index as hits, with their location and whether their file has changed since."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from functools import cache

from strut.index.corpora import Corpus
from strut.index.documents import Excerpt
from strut.index.ingest.freshness import is_current
from strut.index.results import Hit

_QUERY = """
    SELECT chunks.*, documents.corpus, documents.name, documents.file, documents.title, files.signature,
           files.hash AS file_hash
    FROM chunks JOIN documents ON documents.id = chunks.document
    JOIN files ON files.corpus = documents.corpus AND files.name = documents.file
    WHERE chunks.id IN (SELECT value FROM json_each(?))
"""


def load_hits(
    connection: sqlite3.Connection, corpora: Mapping[str, Corpus], scored: Sequence[tuple[int, float]]
) -> list[Hit]:
    """A hit for each chunk id and score, in the same order."""
    cursor = connection.cursor()
    cursor.row_factory = sqlite3.Row
    rows = {row["id"]: row for row in cursor.execute(_QUERY, (json.dumps([chunk for chunk, _ in scored]),))}
    current = cache(is_current)

    def hit(row: sqlite3.Row, score: float) -> Hit:
        path = corpora[row["corpus"]].root / row["file"]
        excerpts = [Excerpt(*excerpt) for excerpt in json.loads(row["excerpts"])]
        return Hit(
            chash=f"chash:{row['chash'].hex()}",
            text=row["text"],
            corpus=row["corpus"],
            document=row["name"],
            path=str(path),
            title=row["title"],
            section=json.loads(row["headings"]),
            lines=(row["first_line"], row["last_line"]),
            page=row["page"],
            stale=not current(path, row["signature"], row["file_hash"]),
            score=round(score, 6),
            part=excerpts[0].part if excerpts else "",
            recognised=any(excerpt.recognised for excerpt in excerpts),
            excerpts=excerpts,
        )

    return [hit(rows[chunk], score) for chunk, score in scored]
