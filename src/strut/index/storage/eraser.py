"""Find and remove what `index.db` and `kept.db` hold of some files, or of a corpus."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from strut.base.database import JSON_LIST, Database
from strut.index.catalog.model_extracted_metadata import ExtractedAspects
from strut.index.corpora import Corpora
from strut.index.storage import table_store
from strut.index.storage.citations import Citations
from strut.index.storage.index_db import Batch, IndexDatabase

Wanted = Callable[[str], bool]
"""Selects files by their absolute paths."""

UNFINISHED = ""
"""In the pending erasures, this marks an erasure that started and did not finish."""


class StoredTraces(NamedTuple):
    documents: int
    citations: int
    links: int


@dataclass(frozen=True)
class Eraser:
    """The caller holds the index's lock for whatever changes the index."""

    _store: IndexDatabase
    _user_db: Database
    _corpora: Corpora
    _citations: Citations
    _extracted: ExtractedAspects

    def traces(self, wanted: Wanted) -> StoredTraces:
        documents = sum(len(self._store.documents(corpus, file)) for corpus, file, _ in self._files(wanted))
        citations = {passage["chash"] for passage in self._cited(wanted)}
        return StoredTraces(documents, len(citations), len(self._links(wanted)))

    def texts(self, wanted: Wanted) -> Iterator[tuple[str, str]]:
        """Each stored chunk of those files and the rows of their long tables, old versions included, after its file's path."""
        query = "SELECT text FROM chunks JOIN documents ON documents.id = document WHERE corpus = ? AND file = ?"
        for corpus, file, path in self._files(wanted):
            yield from ((path, text) for text in self._store.database.column(query, corpus, file))
            with self._store.database.read() as connection:
                cells = list(table_store.texts(connection, corpus, file))
            yield from ((path, text) for text in cells)
        yield from ((passage["path"], passage["text"]) for passage in self._cited(wanted))

    def moved_from(self, workspace: Path) -> set[str]:
        """Where the workspace was before, as far as the paths of cited chunks show."""
        roots = {name: corpus.root for name, corpus in self._corpora.all().items()}
        folders = set()
        for passage in self._cited(lambda path: not path.startswith(f"{workspace}/")):
            if (root := roots.get(passage["corpus"])) and root.is_relative_to(workspace):
                ending = f"/{root.relative_to(workspace) / passage['document']}"
                if passage["path"].endswith(ending):
                    folders.add(passage["path"].removesuffix(ending))
        return folders

    def copies(self, wanted: Wanted) -> set[str]:
        """The other indexed files that have a whole chunk in common with those."""
        query = """SELECT DISTINCT other.corpus, other.file FROM documents AS other JOIN chunks ON document = other.id
                   WHERE chash IN (SELECT chash FROM chunks JOIN documents AS own ON own.id = document
                                   WHERE (own.corpus, own.file) IN (SELECT json_extract(value, '$[0]'),
                                                                           json_extract(value, '$[1]') FROM json_each(?)))"""
        rows, corpora = self._store.database.rows(query, json.dumps(self._files(wanted))), self._corpora.all()
        return {path for name, file in rows if name in corpora and not wanted(path := str(corpora[name].root / file))}

    def remove_files(self, wanted: Wanted) -> None:
        self._citations.relocate(lambda corpus, path: wanted(path))
        links, paths = self._links(wanted), {passage["path"] for passage in self._cited(wanted)}
        with self._user_db.write() as connection:
            connection.executemany("DELETE FROM links WHERE rowid = ?", zip(links))
            connection.execute(
                f"DELETE FROM cited WHERE path IN {JSON_LIST}", (json.dumps([*paths], ensure_ascii=False),)
            )
        batches: dict[str, Batch] = {}
        files = [(corpus, file) for corpus, file, _ in self._files(wanted)]
        for name, known in self._corpora.all().items():
            self._store.note_unread(name, {})
            # A document holds a copy of its sidecar's fields. The next question reads it again without them.
            files += [
                (name, file) for file, used in self._store.sidecars(name).items() if wanted(str(known.root / used))
            ]
        for corpus, file in dict.fromkeys(files):
            batch = batches.setdefault(corpus, Batch())
            batch.gone_documents += [(file, name) for name in self._store.documents(corpus, file)]
            batch.gone_files.append(file)
        for corpus, batch in batches.items():
            self._store.commit(corpus, batch)

    def remove_corpus(self, name: str) -> None:
        """Its cited chunks are only marked, since runs may still need them."""
        self._citations.relocate(lambda corpus, path: corpus == name)
        with self._user_db.write() as connection:
            connection.execute("UPDATE cited SET is_forgotten = 1 WHERE corpus = ?", (name,))
        self._store.forget(name)

    def drop_forgotten_citations(self, needed: Collection[str]) -> None:
        """`needed` has the hashes that the remaining runs use."""
        with self._user_db.write() as connection:
            connection.execute(
                """DELETE FROM cited WHERE is_forgotten AND (substr(chash, -64) NOT IN (SELECT value FROM json_each(?))
                                                             OR chash IN (SELECT chash FROM cited WHERE NOT is_forgotten))""",
                (json.dumps([*needed]),),
            )
        self._user_db.shrink()

    def has_forgotten_citations(self) -> bool:
        return bool(self._user_db.rows("SELECT 1 FROM cited WHERE is_forgotten LIMIT 1"))

    def purge_index(self) -> None:
        """Erase what deleted documents leave behind: terms, vectors, extracted aspects and free pages."""
        known = self._corpora.all()
        for name in self._store.corpora():
            if name in known:
                self._store.compact(name, fully=True)
            else:
                self._store.forget(name)
        self._store.drop_former_chunks()
        self._extracted.drop_unused()
        self._store.database.shrink()

    def pending(self) -> set[str]:
        """The runs that may hold the text of a forgotten corpus, and perhaps `UNFINISHED`."""
        return set(self._user_db.column("SELECT run FROM pending_erasures"))

    def add_pending(self, runs: Collection[str]) -> None:
        with self._user_db.write(synced=True) as connection:
            connection.executemany("REPLACE INTO pending_erasures VALUES (?)", zip(runs))

    def clear_pending(self, runs: Collection[str]) -> None:
        with self._user_db.write() as connection:
            connection.executemany("DELETE FROM pending_erasures WHERE run = ?", zip(runs))

    def former_names(self, wanted: Wanted) -> set[str]:
        """The files' earlier names, as found by an erasure that was interrupted."""
        return {former for path, former in self._user_db.rows("SELECT * FROM former_names") if wanted(path)}

    def save_former_names(self, path: str, names: Collection[str]) -> None:
        """Save a file's earlier names before the text that identifies them is erased. Pass none to clear them."""
        with self._user_db.write() as connection:
            connection.execute("DELETE FROM former_names WHERE path = ?", (path,))
            connection.executemany("INSERT INTO former_names VALUES (?, ?)", ((path, name) for name in names))

    def _files(self, wanted: Wanted) -> list[tuple[str, str, str]]:
        return [
            (name, file, path)
            for name, corpus in self._corpora.all().items()
            for file in self._store.files(name)
            if wanted(path := str(corpus.root / file))
        ]

    def _cited(self, wanted: Wanted) -> list[dict[str, str]]:
        with self._user_db.read() as connection:
            rows = connection.execute("SELECT path, passage FROM cited")
            return [json.loads(passage) for path, passage in rows if wanted(path)]

    def _links(self, wanted: Wanted) -> list[int]:
        """The user's links from or to those files."""
        links = self._user_db.rows("SELECT rowid, source_corpus, source, target_corpus, target FROM links")
        if not links:
            return []
        files = self._files(wanted)
        names = {(corpus, name) for corpus, file, _ in files for name in self._store.documents(corpus, file)}
        names |= {(passage["corpus"], passage["document"]) for passage in self._cited(wanted)}
        corpora = self._corpora.all()

        def is_wanted(corpus: str, name: str) -> bool:
            return (corpus, name) in names or (corpus in corpora and wanted(str(corpora[corpus].root / name)))

        return [link for link, *ends in links if is_wanted(*ends[:2]) or is_wanted(*ends[2:])]
