"""Which chunks have a vector, which embedder made it, and adding the ones that are missing.

A vector is saved by its text's key, in a transaction that checks the embedder. So it needs no lock, and it can't land on
the wrong chunk, whatever another process has indexed or erased since the text was read.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from strut.base.database import JSON_LIST
from strut.index.storage import segments
from strut.index.storage.index_db import IN_CORPORA, INDEXED_TEXT, IndexDatabase

ChunkTexts = dict[bytes, str]
"""Chunks with their captions, by their vector keys. Chunks that are the same have one key."""


class VectorStore:
    def __init__(self, store: IndexDatabase) -> None:
        self._store = store
        self._database = store.database

    def identity(self) -> str | None:
        return self._store.fact("embedder")

    def adopt(self, identity: str) -> bool:
        """Keep this embedder's vectors from now on. Returns whether another one's were dropped."""
        if self.identity() == identity:
            return False
        with self._store.revising() as connection:
            has_dropped = self.identity() != identity and segments.drop_vectors(connection)
            connection.execute("REPLACE INTO facts VALUES ('embedder', ?)", (identity,))
        return has_dropped

    def count_missing(self, corpus: str) -> int:
        query = "SELECT total(unembedded) FROM segments WHERE corpus = ? AND unembedded"
        return int(self._database.column(query, corpus)[0])

    def missing(self, corpus: str) -> Iterator[list[int]]:
        """The ids of the chunks that have no vector, a segment at a time."""
        for segment in self._database.column("SELECT id FROM segments WHERE corpus = ? AND unembedded", corpus):
            with self._database.read() as connection:
                chunks = segments.unembedded_chunks(connection, segment)
            yield chunks

    def missing_in_documents(self, documents: Sequence[tuple[str, str]]) -> list[int]:
        """The same for documents, given by corpus and name."""
        query = "SELECT chunks.id FROM chunks JOIN documents ON documents.id = document WHERE corpus = ? AND name = ?"
        corpora = json.dumps([*{corpus for corpus, _ in documents}])
        with self._database.read() as connection:
            partial = connection.execute(f"SELECT id FROM segments WHERE {IN_CORPORA} AND unembedded", (corpora,))
            missing = {chunk for (segment,) in partial for chunk in segments.unembedded_chunks(connection, segment)}
            if not missing:
                return []
            return [chunk for place in documents for (chunk,) in connection.execute(query, place) if chunk in missing]

    def texts(self, chunks: Sequence[int]) -> ChunkTexts:
        query = f"SELECT vector_key, {INDEXED_TEXT} FROM chunks WHERE id IN {JSON_LIST}"
        return dict(self._database.rows(query, json.dumps(chunks)))

    def keys(self, chunks: Sequence[int]) -> list[bytes]:
        query = "SELECT vector_key FROM json_each(?) AS wanted JOIN chunks ON chunks.id = value ORDER BY wanted.key"
        return self._database.column(query, json.dumps(chunks))

    def save(self, identity: str, vectors: Mapping[bytes, bytes]) -> bool:
        """Give each vector to every chunk with its key. Returns false if the index has changed to another embedder."""
        if not vectors:
            return True
        with self._store.revising() as connection:
            if self.identity() != identity:
                return False
            for segment, by_slot in _by_segment(connection, vectors).items():
                segments.add_vectors(connection, segment, by_slot)
        return True


def _by_segment(connection: sqlite3.Connection, vectors: Mapping[bytes, bytes]) -> dict[int, dict[int, bytes]]:
    query = "SELECT segment, slot FROM chunks JOIN places ON chunk = id WHERE vector_key = ?"
    by_segment: defaultdict[int, dict[int, bytes]] = defaultdict(dict)
    for key, vector in vectors.items():
        for segment, slot in connection.execute(query, (key,)):
            by_segment[segment][slot] = vector
    return by_segment
