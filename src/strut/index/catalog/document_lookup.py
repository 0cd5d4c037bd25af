"""Find documents by address: a name, `FILE#RECORD`, a path or an id such as RDR-4, optionally after `CORPUS:`."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path

from strut.index.catalog.links import NODE, LinkNode
from strut.index.catalog.mentions import identifiers
from strut.index.corpora import Corpus
from strut.index.results import Origin
from strut.index.storage.index_db import IN_CORPORA


def resolve_address(
    connection: sqlite3.Connection, corpora: Mapping[str, Corpus], address: str, *, exact: bool = False
) -> list[LinkNode]:
    """Every document that the address could mean. With `exact`, paths and ids are not tried."""
    prefix, _, rest = address.partition(":")
    if rest and prefix in corpora:
        corpora, address = {prefix: corpora[prefix]}, rest
    if (nodes := by_name(connection, corpora, address)) or exact:
        return nodes
    return _by_path(connection, corpora, address) or _by_id(connection, corpora, address)


def by_name(connection: sqlite3.Connection, corpora: Iterable[str], name: str) -> list[LinkNode]:
    """Records of two files may share an id, and are then told apart as `FILE#ID`."""
    file, _, record = name.partition("#")
    query = f"SELECT {NODE} FROM documents WHERE {IN_CORPORA} AND name IN (?, ?)"
    nodes = [LinkNode(*row) for row in connection.execute(query, (json.dumps([*corpora]), name, record))]
    return [node for node in nodes if node.name == name or node.file == file]


def by_origin(connection: sqlite3.Connection, origin: Origin) -> list[LinkNode]:
    return [node for node in by_name(connection, [origin.corpus], origin.document) if origin.path.endswith(node.file)]


def origin_of(connection: sqlite3.Connection, corpora: Mapping[str, Corpus], node: LinkNode) -> Origin:
    (title,) = connection.execute("SELECT title FROM documents WHERE id = ?", (node.id,)).fetchone()
    return Origin(node.corpus, node.name, str(corpora[node.corpus].root / node.file), title)


def _by_path(connection: sqlite3.Connection, corpora: Mapping[str, Corpus], address: str) -> list[LinkNode]:
    path, nodes = Path(address).resolve(), []
    for name, corpus in corpora.items():
        if path.is_relative_to(corpus.root):
            nodes += by_name(connection, [name], path.relative_to(corpus.root).as_posix())
    return nodes


def _by_id(connection: sqlite3.Connection, corpora: Iterable[str], address: str) -> list[LinkNode]:
    query = f"SELECT {NODE} FROM names JOIN documents ON id = document WHERE {IN_CORPORA} AND names.name = ?"
    name = next(identifiers(address, whole=True), "")
    return [LinkNode(*row) for row in connection.execute(query, (json.dumps([*corpora]), name))]
