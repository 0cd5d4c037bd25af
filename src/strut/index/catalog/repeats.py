"""Find what would count twice among some corpora: a file in two of them, or a YAML file that holds a document's fields."""

import json
import sqlite3
from collections.abc import Mapping
from itertools import combinations

from strut.base.database import JSON_LIST
from strut.index.catalog.sidecars import FIELDS_FROM
from strut.index.corpora import Corpus

CorpusFileName = tuple[str, str]
"""A corpus's name, and a file's path from its root."""


def repeated_files(connection: sqlite3.Connection, corpora: Mapping[str, Corpus]) -> set[CorpusFileName]:
    """The files that another of these corpora has too. The corpus with the outermost folder keeps each."""
    if len(corpora) < 2:
        return set()
    present = [corpus for corpus in corpora.values() if any(path.exists() for path in corpus.paths)]
    missing = [corpus for corpus in corpora.values() if corpus not in present]
    repeats = set[CorpusFileName]()
    for outer, inner in combinations(sorted(corpora.values(), key=lambda item: (item in missing, _rank(item))), 2):
        if inner.root.is_relative_to(outer.root) or outer.root.is_relative_to(inner.root):
            kept = {f"{outer.root}/{file}" for file in _hashes(connection, outer)}
            repeats |= {(inner.name, file) for file in _hashes(connection, inner) if f"{inner.root}/{file}" in kept}
    if missing:
        contents = {digest for corpus in present for digest in _hashes(connection, corpus).values()} - {None}
        for corpus in missing:
            files = _hashes(connection, corpus)
            moved = [file for file, digest in files.items() if digest in contents]
            # If most of it is elsewhere, the folder was renamed, and the rest has since been edited or deleted there.
            repeats |= {(corpus.name, file) for file in (files if 2 * len(moved) >= len(files) else moved)}
    return repeats


def repeated_documents(connection: sqlite3.Connection, corpora: Mapping[str, Corpus]) -> set[int]:
    return _documents_of(connection, repeated_files(connection, corpora))


def uncounted_documents(connection: sqlite3.Connection, corpora: Mapping[str, Corpus]) -> set[int]:
    """The repeated documents, and the sidecars. A sidecar can be searched and cited, but is no document of its own."""
    query = f"""SELECT corpus, json_extract(aspects, '$.{FIELDS_FROM}') FROM documents WHERE corpus IN {JSON_LIST}
                AND id IN (SELECT document FROM facets WHERE key = '{FIELDS_FROM}')"""
    sidecars = set(connection.execute(query, (json.dumps(list(corpora)),)))
    return _documents_of(connection, repeated_files(connection, corpora) | sidecars)


def _documents_of(connection: sqlite3.Connection, files: set[CorpusFileName]) -> set[int]:
    query = "SELECT id FROM documents WHERE corpus = ? AND file = ?"
    return {document for file in files for (document,) in connection.execute(query, file)}


def _rank(corpus: Corpus) -> tuple[int, bool, str]:
    return len(corpus.root.parts), corpus.members != (".",), corpus.name


def _hashes(connection: sqlite3.Connection, corpus: Corpus) -> dict[str, str | None]:
    return dict(connection.execute("SELECT name, hash FROM files WHERE corpus = ?", (corpus.name,)))
