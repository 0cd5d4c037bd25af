"""Load indexed documents by name or scope, with their aspects, passages and vectors."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from strut.base.database import JSON_LIST
from strut.base.progress import Report
from strut.index.catalog.document_lookup import origin_of, resolve_address
from strut.index.catalog.document_metadata import Aspects
from strut.index.catalog.model_extracted_metadata import BY_MODEL
from strut.index.catalog.repeats import repeated_documents, uncounted_documents
from strut.index.catalog.where import Selector
from strut.index.corpora import Corpus
from strut.index.ingest.vectors import embed_chunks, identity_of
from strut.index.results import Hit, Origin
from strut.index.storage import segments
from strut.index.storage.index_db import IN_CORPORA, INDEXED_TEXT
from strut.index.storage.passages import load_hits
from strut.index.storage.table_store import StoredRow, StoredSheet, read_rows
from strut.models.encoders.embedder import Embedder, Vectors


class DocumentStore:
    """Valid inside one read transaction. A document that has left the index has no aspects and no passages."""

    def __init__(
        self,
        connection: sqlite3.Connection,
        corpora: Mapping[str, Corpus],
        selector: Selector,
        embedder: Callable[[], Embedder],
    ) -> None:
        self._selector = selector
        self._embedder = embedder
        self._connection = connection
        self._corpora = corpora

    def scan(self, corpora: Sequence[str], where: str, report: Report, *, with_sidecars: bool = False) -> list[Origin]:
        """Each document once, however the corpora overlap."""
        wanted = self._selector.select(self._connection, where, corpora, report)
        left_out = (repeated_documents if with_sidecars else uncounted_documents)(
            self._connection, self._among(corpora)
        )
        query = f"SELECT id, corpus, name, file, title FROM documents WHERE {IN_CORPORA} ORDER BY corpus, file, id"
        rows = self._connection.execute(query, (json.dumps(corpora),))
        return [
            self._origin(*row[1:]) for row in rows if row[0] not in left_out and (wanted is None or row[0] in wanted)
        ]

    def count(self, corpora: Sequence[str]) -> dict[str, int]:
        """How many documents a scan of them all finds in each."""
        left_out = uncounted_documents(self._connection, self._among(corpora))
        query = f"SELECT corpus, count(*) FROM documents WHERE {IN_CORPORA} AND id NOT IN {JSON_LIST} GROUP BY corpus"
        return dict(self._connection.execute(query, (json.dumps(corpora), json.dumps(list(left_out)))))

    def has_any_but_records(self, corpora: Sequence[str]) -> bool:
        query = f"""SELECT 1 FROM documents WHERE {IN_CORPORA} AND NOT EXISTS
                    (SELECT 1 FROM json_each(aspects, '$.content_type') WHERE value = 'records') LIMIT 1"""
        return bool(self._connection.execute(query, (json.dumps(corpora),)).fetchone())

    def keys(self, corpora: Sequence[str]) -> set[str]:
        query = f"SELECT DISTINCT key FROM facets JOIN documents ON id = document WHERE {IN_CORPORA}"
        return {key for (key,) in self._connection.execute(query, (json.dumps(corpora),))}

    def keys_by_model(self, corpora: Sequence[str]) -> set[str]:
        query = f"SELECT DISTINCT text FROM facets JOIN documents ON id = document WHERE key = ? AND {IN_CORPORA}"
        return {key for (key,) in self._connection.execute(query, (BY_MODEL, json.dumps(corpora)))}

    def named(self, address: str) -> list[Origin]:
        """The documents with exactly this address, as `address` writes it."""
        nodes = resolve_address(self._connection, self._corpora, address, exact=True)
        return [origin_of(self._connection, self._corpora, node) for node in nodes]

    def address(self, origin: Origin) -> str:
        """The shortest name that no other document has."""
        for address in (origin.document, f"{origin.corpus}:{origin.document}"):
            if len(self.named(address)) <= 1:
                return address
        return f"{origin.corpus}:{self._column(origin, 'file')}#{origin.document}"

    def aspects(self, origin: Origin) -> Aspects:
        return dict(json.loads(self._column(origin, "aspects") or "{}"))

    def passages(self, origin: Origin) -> list[Hit]:
        """The document's passages that have text to quote, in reading order."""
        return load_hits(self._connection, self._corpora, [(chunk, 0) for chunk, _, _ in self._chunks(origin)])

    def vectors(self, origin: Origin) -> Vectors:
        """One vector for each of the document's `passages`. `KnowledgeBase.embed_documents` makes this quick."""
        if not (chunks := self._chunks(origin)):
            return np.zeros(0, np.float32)
        embedder, connection = self._embedder(), self._connection
        identity = "SELECT 1 FROM facts WHERE name = 'embedder' AND value = ?"
        is_same_embedder = connection.execute(identity, (identity_of(embedder),)).fetchone()

        def vector(chunk: int, segment: int, slot: int) -> bytes:
            if is_same_embedder and (stored := segments.vector_at(connection, segment, slot)):
                return stored
            (text,) = connection.execute(f"SELECT {INDEXED_TEXT} FROM chunks WHERE id = ?", (chunk,)).fetchone()
            return embed_chunks(embedder, [text])[0]

        vectors = segments.stacked([vector(*place) for place in chunks])
        return vectors.astype(np.float32) * segments.scales_of(vectors)[:, None]

    def passage(self, digest: str, origin: Origin | None = None) -> Hit | None:
        """The passage with this hash: from `origin` if it is there, otherwise from any document."""
        query = "SELECT id, 0 FROM chunks WHERE chash = ?"
        chash, document = bytes.fromhex(digest), origin and self._column(origin, "id")
        rows = (
            self._connection.execute(f"{query} AND document = ? LIMIT 1", (chash, document)).fetchall()
            or self._connection.execute(f"{query} LIMIT 1", (chash,)).fetchall()
        )
        return next(iter(load_hits(self._connection, self._corpora, rows)), None)

    def definitions(self, names: Sequence[str]) -> list[Hit]:
        """The passages of source code that belong to a function or class with one of these names."""
        query = f"""SELECT id, 0 FROM chunks WHERE json_extract(headings, '$[#-1]') IN {JSON_LIST}
                    AND document IN (SELECT document FROM facets WHERE key = 'content_type' AND text = 'code')
                    ORDER BY id"""
        rows = self._connection.execute(query, (json.dumps(names),)).fetchall()
        return load_hits(self._connection, self._corpora, rows)

    def texts(self, origin: Origin) -> Iterator[str]:
        query = "SELECT text FROM chunks WHERE document = ? ORDER BY id"
        yield from (text for (text,) in self._connection.execute(query, (self._column(origin, "id"),)))

    def table_rows(self, sheet: StoredSheet, numbers: Sequence[int]) -> dict[int, StoredRow]:
        return read_rows(self._connection, sheet, numbers)

    def origin(self, corpus: str, file: str, name: str) -> Origin:
        query = "SELECT title FROM documents WHERE corpus = ? AND file = ? AND name = ?"
        (title,) = self._connection.execute(query, (corpus, file, name)).fetchone() or [""]
        return self._origin(corpus, name, file, title)

    def count_excerpts(self, origin: Origin) -> int:
        query = "SELECT total(json_array_length(excerpts)) FROM chunks WHERE document = ?"
        return int(self._connection.execute(query, (self._column(origin, "id"),)).fetchone()[0])

    def _chunks(self, origin: Origin) -> list[tuple[int, int, int]]:
        query = """SELECT id, segment, slot FROM chunks JOIN places ON chunk = id
                   WHERE document = ? AND excerpts != '[]' ORDER BY id"""
        return self._connection.execute(query, (self._column(origin, "id"),)).fetchall()

    def _column(self, origin: Origin, column: str) -> str | None:
        query = f"SELECT file, {column} FROM documents WHERE corpus = ? AND name = ?"
        rows = self._connection.execute(query, (origin.corpus, origin.document))
        return next((str(value) for file, value in rows if origin.path.endswith(file)), None)

    def _among(self, corpora: Sequence[str]) -> dict[str, Corpus]:
        return {name: corpus for name, corpus in self._corpora.items() if name in corpora}

    def _origin(self, corpus: str, name: str, file: str, title: str) -> Origin:
        return Origin(corpus, name, str(self._corpora[corpus].root / file), title)
