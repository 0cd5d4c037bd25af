"""`index.db`: the schema and the writes for everything that can be rebuilt from the user's files."""

import json
import secrets
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from strut.base.config.trust import signed
from strut.base.database import JSON_LIST, Database
from strut.base.safe_text import sha256
from strut.index.catalog.document_metadata import Aspects, facets_of
from strut.index.catalog.mentions import Mention
from strut.index.catalog.sidecars import FIELDS_FROM
from strut.index.documents import Chunk
from strut.index.readers.ocr.extra import NOT_A_PAGE, is_readable_now
from strut.index.results import Unread
from strut.index.sheets.typed_sheet import TypedSheet
from strut.index.storage import segments, table_store

MIGRATIONS = [
    """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE files (corpus TEXT NOT NULL, name TEXT NOT NULL, signature TEXT, hash TEXT, problems TEXT NOT NULL,
                        PRIMARY KEY (corpus, name)) WITHOUT ROWID;
    CREATE TABLE documents (id INTEGER PRIMARY KEY, corpus TEXT NOT NULL, name TEXT NOT NULL, file TEXT NOT NULL,
                            hash TEXT NOT NULL, title TEXT NOT NULL, aspects TEXT NOT NULL,
                            UNIQUE (corpus, file, name));
    CREATE INDEX documents_by_name ON documents (corpus, name);
    CREATE TABLE facets (document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE, key TEXT NOT NULL,
                         text TEXT NOT NULL, number REAL, date TEXT, PRIMARY KEY (key, document, text)) WITHOUT ROWID;
    CREATE INDEX facets_by_document ON facets (document);
    CREATE TABLE names (document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE, name TEXT NOT NULL,
                        PRIMARY KEY (document, name)) WITHOUT ROWID;
    CREATE INDEX names_by_name ON names (name);
    CREATE TABLE mentions (document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE, name TEXT NOT NULL,
                           type TEXT NOT NULL, backward INTEGER NOT NULL, names TEXT NOT NULL);
    CREATE INDEX mentions_by_document ON mentions (document);
    CREATE INDEX mentions_by_name ON mentions (name);
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
                         chash BLOB NOT NULL, vector_key BLOB NOT NULL, first_line INTEGER NOT NULL,
                         last_line INTEGER NOT NULL, page INTEGER, headings TEXT NOT NULL, caption TEXT NOT NULL,
                         excerpts TEXT NOT NULL, text TEXT NOT NULL);
    CREATE INDEX chunks_by_document ON chunks (document);
    CREATE INDEX chunks_by_chash ON chunks (chash);
    CREATE INDEX chunks_by_vector_key ON chunks (vector_key);
    CREATE TABLE segments (id INTEGER PRIMARY KEY, corpus TEXT NOT NULL, live INTEGER NOT NULL, slots BLOB NOT NULL);
    CREATE TABLE vectors (segment INTEGER PRIMARY KEY REFERENCES segments ON DELETE CASCADE, data BLOB NOT NULL);
    CREATE TABLE postings (segment INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE, term TEXT NOT NULL,
                           data BLOB NOT NULL, PRIMARY KEY (segment, term)) WITHOUT ROWID;
    CREATE TABLE places (chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE, segment INTEGER NOT NULL,
                         slot INTEGER NOT NULL);
    CREATE INDEX places_by_segment ON places (segment)
    """,
    """
    ALTER TABLE segments ADD COLUMN unembedded INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX segments_to_embed ON segments (corpus, unembedded) WHERE unembedded;
    CREATE TABLE former_chunks (corpus TEXT NOT NULL, document TEXT NOT NULL, chash BLOB NOT NULL,
                                PRIMARY KEY (corpus, document, chash)) WITHOUT ROWID
    """,
    """
    CREATE TABLE sheets (id INTEGER PRIMARY KEY AUTOINCREMENT, corpus TEXT NOT NULL, file TEXT NOT NULL,
                         width INTEGER NOT NULL, description TEXT NOT NULL);
    CREATE INDEX sheets_by_file ON sheets (corpus, file)
    """,
]

IN_CORPORA = f"corpus IN {JSON_LIST}"
"""A condition, whose parameter is their names as JSON."""

INDEXED_TEXT = "caption || char(10) || text"
"""`NewChunk.indexed_text`, in SQL."""

_SIDECAR = f"json_extract(aspects, '$.{FIELDS_FROM}')"
_WITH_SIDECARS = f"FROM documents WHERE corpus = ? AND id IN (SELECT document FROM facets WHERE key = '{FIELDS_FROM}')"

READER_VERSION = 12
"""Raise this when files would be read, chunked or split into terms differently. Indexes are then rebuilt."""
EMPTY = "holds no text"
"""Like `NOT_A_PAGE`, this does not make a file count as unreadable."""


class FileRecord(NamedTuple):
    """A file with no `hash` was not finished, and is read again."""

    name: str
    signature: str | None
    hash: str | None
    problems: Sequence[str] = ()


@dataclass(frozen=True)
class NewChunk:
    chunk: Chunk
    caption: str

    @property
    def indexed_text(self) -> str:
        return f"{self.caption}\n{self.chunk.text}"

    @cached_property
    def vector_key(self) -> bytes:
        return bytes.fromhex(sha256(self.indexed_text))[:16]


@dataclass(frozen=True)
class NewDocument:
    name: str
    file: str
    hash: str
    title: str
    aspects: Aspects
    names: Collection[str]
    mentions: Collection[Mention]
    chunks: Sequence[NewChunk]


@dataclass
class Batch:
    """Changes to one corpus that are committed together."""

    documents: list[NewDocument] = field(default_factory=list)
    files: list[FileRecord] = field(default_factory=list)
    tables: dict[str, Sequence[TypedSheet]] = field(default_factory=dict)
    """By file. They replace those that it had."""
    gone_documents: list[tuple[str, str]] = field(default_factory=list)
    gone_files: list[str] = field(default_factory=list)


class IndexDatabase:
    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / "index.db", MIGRATIONS, if_damaged="Delete it, and run `strut index` again.")

    def fact(self, name: str) -> str | None:
        """`recipe` says how files were read, `embedder` what made the vectors. `revision` changes with what a search sees."""
        values = self.database.column("SELECT value FROM facts WHERE name = ?", name)
        return values[0] if values else None

    def start_over(self, recipe: str) -> None:
        """Empty the index. The hashes of its chunks stay until their corpus has been read again."""
        with self.revising() as connection:
            connection.execute(
                """INSERT OR IGNORE INTO former_chunks
                   SELECT corpus, name, chash FROM chunks JOIN documents ON documents.id = document"""
            )
            for table in ("segments", "documents", "files"):
                connection.execute(f"DELETE FROM {table}")
            table_store.delete(connection)
            connection.execute("REPLACE INTO facts VALUES ('recipe', ?)", (recipe,))

    def forget(self, corpus: str) -> None:
        with self.revising() as connection:
            for table in ("segments", "documents", "files", "former_chunks"):
                connection.execute(f"DELETE FROM {table} WHERE corpus = ?", (corpus,))
            table_store.delete(connection, corpus)
            connection.execute("DELETE FROM facts WHERE name = ?", (f"unread {corpus}",))

    def former_chunks(self, corpus: str, documents: Sequence[str]) -> frozenset[bytes]:
        """The hashes that these documents' chunks had before `start_over`."""
        query = f"SELECT chash FROM former_chunks WHERE corpus = ? AND document IN {JSON_LIST}"
        return frozenset(self.database.column(query, corpus, json.dumps(documents)))

    def drop_former_chunks(self, corpus: str | None = None) -> None:
        with self.database.write() as connection:
            connection.execute("DELETE FROM former_chunks WHERE corpus = coalesce(?, corpus)", (corpus,))

    def corpora(self) -> list[str]:
        return self.database.column("SELECT DISTINCT corpus FROM files")

    def invalidate(self, corpus: str) -> None:
        """Make the next pass read every file and store every document again. Their vectors are still reused."""
        with self.database.write() as connection:
            connection.execute("UPDATE files SET signature = NULL, hash = NULL WHERE corpus = ?", (corpus,))
            connection.execute(
                "UPDATE documents SET hash = substr(hash, 1, instr(hash, ' ')) WHERE corpus = ?", (corpus,)
            )

    def invalidate_if_contains(self, corpus: str, values: Collection[str]) -> None:
        """Invalidate the corpus if its chunks or cells contain a secret value. They are searched only when the values change."""
        name, mark = f"secrets {sha256(corpus)[:16]}", signed("secrets", sorted(values))
        if mark and self.fact(name) == mark:
            return
        query = "SELECT text FROM chunks WHERE document IN (SELECT id FROM documents WHERE corpus = ?)"
        with self.database.read() as connection:
            rows = connection.execute(query, (corpus,))
            texts = iter(lambda: "\n".join(text for (text,) in rows.fetchmany(1000)), "")
            is_holding = any(
                value in text for text in chain(texts, table_store.texts(connection, corpus)) for value in values
            )
        if is_holding:
            self.invalidate(corpus)
        with self.database.write() as connection:
            connection.execute("REPLACE INTO facts VALUES (?, ?)", (name, mark))

    def files(self, corpus: str) -> dict[str, FileRecord]:
        rows = self.database.rows("SELECT name, signature, hash, problems FROM files WHERE corpus = ?", corpus)
        files = (FileRecord(name, mark, digest, json.loads(problems)) for name, mark, digest, problems in rows)
        return {
            file.name: FileRecord(file.name, None, None) if is_readable_now(file.problems) else file for file in files
        }

    def documents(self, corpus: str, file: str) -> dict[str, str]:
        """The hash of each document that came from this file, by name."""
        return dict(self.database.rows("SELECT name, hash FROM documents WHERE corpus = ? AND file = ?", corpus, file))

    def count_documents(self, corpus: str) -> int:
        return int(self.database.column("SELECT count(*) FROM documents WHERE corpus = ?", corpus)[0])

    def count_chunks(self, corpus: str) -> int:
        return int(self.database.column("SELECT total(live) FROM segments WHERE corpus = ?", corpus)[0])

    def sidecars(self, corpus: str) -> dict[str, str]:
        """The YAML file that gave each file its fields, if one did."""
        return dict(self.database.rows(f"SELECT file, {_SIDECAR} {_WITH_SIDECARS}", corpus))

    def note_unread(self, corpus: str, reasons: Mapping[str, str]) -> None:
        """Remember the files that the walk had to pass over."""
        if (value := json.dumps(reasons)) != (self.fact(f"unread {corpus}") or "{}"):
            with self.database.write() as connection:
                connection.execute("REPLACE INTO facts VALUES (?, ?)", (f"unread {corpus}", value))

    def unread(self, corpus: str) -> list[Unread]:
        query = """SELECT name, problems,
                          EXISTS (SELECT 1 FROM documents WHERE corpus = files.corpus AND file = files.name)
                   FROM files WHERE corpus = ? AND problems NOT IN ('[]', ?, ?)"""
        rows = self.database.rows(query, corpus, json.dumps([EMPTY]), json.dumps([NOT_A_PAGE]))
        passed_over = json.loads(self.fact(f"unread {corpus}") or "{}")
        return [
            *(Unread(corpus, file, reason, is_whole=True) for file, reason in passed_over.items()),
            *(
                Unread(corpus, file, _first_of(json.loads(found)), is_whole=not has_text)
                for file, found, has_text in rows
            ),
        ]

    def commit(self, corpus: str, batch: Batch) -> None:
        """A chunk gets the vector of one with the same text, if the index has any. The rest wait for theirs."""
        replaced = [*batch.gone_documents, *((document.file, document.name) for document in batch.documents)]
        with self.revising() if replaced else self.database.write() as connection:
            known = _known_vectors(connection, batch.documents)
            _delete(connection, corpus, replaced)
            members = [member for new in batch.documents for member in _insert(connection, corpus, new, known)]
            segments.write(connection, corpus, members)
            if replaced:
                _title_sidecars(connection, corpus)
            table_store.delete(connection, corpus, [*batch.tables, *batch.gone_files])
            for name, tables in batch.tables.items():
                table_store.insert(connection, corpus, name, tables)
            files = ((corpus, file.name, file.signature, file.hash, json.dumps(file.problems)) for file in batch.files)
            connection.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", files)
            gone = ((corpus, name) for name in batch.gone_files)
            connection.executemany("DELETE FROM files WHERE corpus = ? AND name = ?", gone)

    def compact(self, corpus: str, *, fully: bool = False) -> None:
        while True:
            with self.database.read() as connection:
                merged = segments.segments_to_merge(connection, corpus, fully=fully)
            if not merged:
                return
            with self.revising() as connection:
                members = [member for segment in merged for member in _members(connection, segment)]
                segments.write(connection, corpus, members)
                connection.executemany("DELETE FROM segments WHERE id = ?", zip(merged))

    @contextmanager
    def revising(self) -> Iterator[sqlite3.Connection]:
        with self.database.write() as connection:
            connection.execute("REPLACE INTO facts VALUES ('revision', ?)", (secrets.token_hex(8),))
            yield connection


def _title_sidecars(connection: sqlite3.Connection, corpus: str) -> None:
    """A sidecar takes its document's title, so that a reader can tell whose fields it holds."""
    titles = dict(connection.execute(f"SELECT {_SIDECAR}, title {_WITH_SIDECARS}", (corpus,)))
    query = "SELECT id, file, title FROM documents WHERE corpus = ? AND file = name AND name LIKE '%.y%ml'"
    for document, file, title in connection.execute(query, (corpus,)).fetchall():
        if title != titles.get(file, file):
            connection.execute("UPDATE documents SET title = ? WHERE id = ?", (titles.get(file, file), document))


def _first_of(problems: Sequence[str]) -> str:
    return problems[0] + ("; `strut index` lists more" if len(problems) > 1 else "")


def _known_vectors(connection: sqlite3.Connection, documents: Sequence[NewDocument]) -> dict[bytes, bytes | None]:
    if not connection.execute("SELECT 1 FROM vectors LIMIT 1").fetchone():
        return {}
    query = "SELECT segment, slot FROM chunks JOIN places ON chunk = id WHERE vector_key = ? LIMIT 1"
    keys = {chunk.vector_key for document in documents for chunk in document.chunks}
    return {key: segments.vector_at(connection, *place) for key in keys for place in connection.execute(query, (key,))}


def _delete(connection: sqlite3.Connection, corpus: str, documents: Sequence[tuple[str, str]]) -> None:
    query = "SELECT id FROM documents WHERE corpus = ? AND file = ? AND name = ?"
    ids = [json.dumps([row[0] for document in documents for row in connection.execute(query, (corpus, *document))])]
    places = f"SELECT segment, slot FROM places JOIN chunks ON chunk = id WHERE document IN {JSON_LIST}"
    segments.vacate(connection, connection.execute(places, ids).fetchall())
    connection.execute(f"DELETE FROM documents WHERE id IN {JSON_LIST}", ids)


def _insert(
    connection: sqlite3.Connection, corpus: str, document: NewDocument, vectors: Mapping[bytes, bytes | None]
) -> Iterator[segments.Member]:
    (document_id,) = connection.execute(
        "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
        (corpus, document.name, document.file, document.hash, document.title, json.dumps(document.aspects)),
    ).fetchone()
    facets = ((document_id, *facet) for facet in facets_of(document.aspects))
    connection.executemany("INSERT OR IGNORE INTO facets VALUES (?, ?, ?, ?, ?)", facets)
    connection.executemany("INSERT INTO names VALUES (?, ?)", ((document_id, name) for name in document.names))
    for mention in document.mentions:
        rest = (mention.type, mention.backward, json.dumps(mention.names))
        rows = ((document_id, name, *rest) for name in mention.names)
        connection.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?, ?)", rows)
    for new in document.chunks:
        chunk = new.chunk
        identity = (document_id, bytes.fromhex(sha256(chunk.text)), new.vector_key)
        place = (*chunk.lines, chunk.page, json.dumps(chunk.headings), new.caption)
        (chunk_id,) = connection.execute(
            "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (*identity, *place, json.dumps(chunk.excerpts, separators=(",", ":")), chunk.text),
        ).fetchone()
        yield segments.Member(chunk_id, document_id, new.indexed_text, vectors.get(new.vector_key))


def _members(connection: sqlite3.Connection, segment: int) -> list[segments.Member]:
    rows = connection.execute(
        f"""SELECT id, document, {INDEXED_TEXT}, slot FROM places JOIN chunks ON chunk = id
           WHERE segment = ? ORDER BY slot""",
        (segment,),
    ).fetchall()
    return [
        segments.Member(chunk, document, text, segments.vector_at(connection, segment, slot))
        for chunk, document, text, slot in rows
    ]
