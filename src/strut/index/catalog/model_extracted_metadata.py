"""Aspects that a model extracted. They cost model calls, so they are stored outside the index, and copied into it.

Each belongs to its document's content: it outlives a rebuild or a move, and lapses when the document is edited.
"""

import json
from collections.abc import Iterable, Mapping, Sequence

from strut.base.database import JSON_LIST, Database
from strut.index.catalog.document_metadata import Aspects, facets_of
from strut.index.results import Origin

BY_MODEL = "model_extracted"
"""The aspect that lists which of a document's aspects came from a model."""

_CONTENT = "substr(documents.hash, 1, instr(documents.hash, ' '))"
_IN_FILE = "'file ' || files.hash || ' ' || documents.name"
_WITH_FILES = "documents JOIN files ON (files.corpus, files.name) = (documents.corpus, documents.file)"


class ExtractedAspects:
    def __init__(self, index: Database, user_db: Database) -> None:
        self._index = index
        self._user_db = user_db

    def save(self, extracted: Iterable[tuple[Origin, Aspects]]) -> int:
        """Store the aspects, and return how many documents gained one. A document's own aspects are never replaced."""
        query = f"SELECT {_CONTENT}, file FROM documents WHERE corpus = ? AND name = ?"
        with self._index.read() as index:
            rows = [
                (content, key, json.dumps(value))
                for origin, aspects in extracted
                for content, file in index.execute(query, (origin.corpus, origin.document))
                for key, value in aspects.items()
                if origin.path.endswith(file)
            ]
        with self._user_db.write() as user_db:
            user_db.executemany("INSERT OR IGNORE INTO extracted VALUES (?, ?, ?)", rows)
        return self.restore()

    def tie_to_files(self) -> None:
        """Before files are read in a new way, which may give the same bytes another text."""
        if contents := self._user_db.column("SELECT DISTINCT content FROM extracted"):
            query = f"SELECT {_IN_FILE}, {_CONTENT} FROM {_WITH_FILES} WHERE {_CONTENT} IN {JSON_LIST}"
            self._copy(self._index.rows(f"{query} AND files.hash IS NOT NULL", json.dumps(contents)))

    def _tie_to_contents(self) -> None:
        if tied := self._user_db.column("SELECT DISTINCT content FROM extracted WHERE content GLOB 'file *'"):
            query = f"SELECT {_CONTENT}, {_IN_FILE} FROM {_WITH_FILES} WHERE {_IN_FILE} IN {JSON_LIST}"
            self._copy(pairs := self._index.rows(query, json.dumps(tied)))
            with self._user_db.write() as user_db:
                user_db.executemany("DELETE FROM extracted WHERE content = ?", ((old,) for _, old in pairs))

    def _copy(self, new_and_old: Iterable[Sequence[str]]) -> None:
        with self._user_db.write() as user_db:
            query = "INSERT OR IGNORE INTO extracted SELECT ?, key, value FROM extracted WHERE content = ?"
            user_db.executemany(query, new_and_old)

    def restore(self) -> int:
        self._tie_to_contents()
        saved: dict[str, Aspects] = {}
        for content, key, value in self._user_db.rows("SELECT * FROM extracted"):
            saved.setdefault(content, {})[key] = json.loads(value)
        if not saved:
            return 0
        with self._index.write() as index:
            query = f"SELECT id, {_CONTENT}, aspects FROM documents WHERE {_CONTENT} IN {JSON_LIST}"
            rows = index.execute(query, (json.dumps(list(saved)),)).fetchall()
            joined = ((id_, _joined(json.loads(stored), saved[content])) for id_, content, stored in rows)
            changed = [(document, aspects) for document, aspects in joined if aspects]
            for document, aspects in changed:
                index.execute("UPDATE documents SET aspects = ? WHERE id = ?", (json.dumps(aspects), document))
                facets = ((document, *facet) for facet in facets_of(aspects))
                index.executemany("INSERT OR IGNORE INTO facets VALUES (?, ?, ?, ?, ?)", facets)
        return len(changed)

    def unused(self) -> set[str]:
        """The contents that have aspects, and that no indexed document has now."""
        saved = set(self._user_db.column("SELECT DISTINCT content FROM extracted"))
        return saved and saved.difference(self._index.column(f"SELECT {_CONTENT} FROM documents"))

    def drop_unused(self) -> None:
        """An earlier version of a document can't be told from any other content, so all of them go."""
        unused = self.unused()
        with self._user_db.write() as user_db:
            user_db.executemany("DELETE FROM extracted WHERE content = ?", zip(unused))


def by_model(aspects: Mapping[str, object]) -> Sequence[str]:
    keys = aspects.get(BY_MODEL)
    return keys if isinstance(keys, list) else []


def _joined(stated: Aspects, extracted: Aspects) -> Aspects | None:
    new = {key: value for key, value in extracted.items() if key not in stated}
    return {**stated, **new, BY_MODEL: [*by_model(stated), *new]} if new else None
