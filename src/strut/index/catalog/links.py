"""Derive links between documents by resolving the names that they mention."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from strut.index.catalog.mentions import Mention
from strut.index.catalog.repeats import uncounted_documents
from strut.index.catalog.repository_urls import FileUrl
from strut.index.corpora import Corpus

SOURCE_ROOTS = {"", "src", "lib", "include", "java", "kotlin"}
_SAME_LANGUAGE = [
    {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".json", ".vue", ".svelte", ".css"},
    {".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hh", ".hpp", ".hxx"},
    {".java", ".kt", ".kts"},
    {".py", ".pyi"},
    {".rb", ".rake", ".gemspec"},
]


class LinkNode(NamedTuple):
    id: int
    corpus: str
    name: str
    file: str


class Edge(NamedTuple):
    source: LinkNode
    target: LinkNode
    type: str


NODE = "documents.id, documents.corpus, documents.name, documents.file"


@dataclass(frozen=True)
class DerivedLinks:
    connection: sqlite3.Connection
    corpora: Mapping[str, Corpus]

    def touching(self, node: LinkNode) -> set[Edge]:
        """Every derived link from or to this document."""
        names = [name for (name,) in self.connection.execute("SELECT name FROM names WHERE document = ?", (node.id,))]
        root = self.corpora[node.corpus].root
        files = [root / name.removeprefix("file:") for name in names if name.startswith("file:")]
        names += [f"file:{os.path.relpath(file, other.root)}" for file in files for other in self.corpora.values()]
        rows = self.connection.execute(
            f"""SELECT DISTINCT {NODE}, type, backward, names FROM mentions JOIN documents ON id = document
                WHERE mentions.name IN (SELECT value FROM json_each(?))""",
            (json.dumps(names, ensure_ascii=False),),
        ).fetchall()
        stated = [(LinkNode(*row[:4]), _mention(*row[4:])) for row in rows]
        inward = (
            edge
            for source, mention in stated
            if self.is_counted(source) or (source.corpus == node.corpus and not self.is_counted(node))
            for edge in self._edges(source, mention)
        )
        return self.stated_by(node) | {edge for edge in inward if node in edge[:2]}

    def is_counted(self, node: LinkNode) -> bool:
        return node.id not in self._uncounted

    @cached_property
    def _uncounted(self) -> set[int]:
        return uncounted_documents(self.connection, self.corpora)

    def stated_by(self, node: LinkNode) -> set[Edge]:
        return {edge for mention in self.mentions(node) for edge in self._edges(node, mention)}

    def mentions(self, node: LinkNode) -> list[Mention]:
        query = "SELECT DISTINCT type, backward, names FROM mentions WHERE document = ?"
        return [_mention(*row) for row in self.connection.execute(query, (node.id,))]

    def resolve(self, source: LinkNode, mention: Mention) -> list[LinkNode]:
        if mention.names[0].startswith("url:"):
            return self._at_url(source, FileUrl.parse(mention.names[0].removeprefix("url:")), mention.names[1])
        return next(filter(None, (self._named(source, name, mention.type) for name in mention.names)), [])

    def _edges(self, source: LinkNode, mention: Mention) -> Iterator[Edge]:
        for other in self.resolve(source, mention):
            if other != source:
                yield Edge(other, source, mention.type) if mention.backward else Edge(source, other, mention.type)

    def _named(self, source: LinkNode, name: str, link_type: str) -> list[LinkNode]:
        """A name that fits several documents equally well names none. A Go package names all its files."""
        kind, _, rest = name.partition(":")
        nodes = self._at(source, rest) if kind == "file" else self._with_name(name)
        same_corpus = [node for node in nodes if node.corpus == source.corpus]
        nodes = same_corpus or (list(filter(self.is_counted, nodes)) if kind in {"id", "file"} else [])
        if link_type == "requires" and kind in {"file", "module"}:
            nodes = [node for node in nodes if _same_language(source.file, node.file) or name.endswith(node.file)]
            nodes = [node for node in nodes if kind == "file" or self._importable(source, node, rest)]
        nearest = _nearest(source, nodes)
        return nearest if len(nearest) == 1 or name.endswith("/") else []

    def _at_url(self, source: LinkNode, url: FileUrl, last_part: str) -> list[LinkNode]:
        """Of several files whose paths end alike, the URL means the one that it spells out most fully."""
        nodes = [node for node in self._with_name(last_part) if url.leads_to(self.corpora[node.corpus].root, node.file)]
        nodes = [node for node in nodes if node.corpus == source.corpus] or list(filter(self.is_counted, nodes))
        return sorted(nodes, key=lambda node: (url.rest.endswith(f"/{node.file}"), len(node.file)))[-1:]

    def _with_name(self, name: str) -> list[LinkNode]:
        query = f"SELECT {NODE} FROM names JOIN documents ON id = document WHERE names.name = ?"
        return [LinkNode(*row) for row in self.connection.execute(query, (name,))]

    def _at(self, source: LinkNode, relative: str) -> list[LinkNode]:
        path = Path(os.path.normpath(self.corpora[source.corpus].root / relative))
        return [
            node
            for corpus in self.corpora.values()
            if path.is_relative_to(corpus.root)
            for node in self._with_name(f"file:{path.relative_to(corpus.root).as_posix()}")
            if node.corpus == corpus.name
        ]

    def _importable(self, source: LinkNode, target: LinkNode, module: str) -> bool:
        """`import json` does not mean `utils/json.py`: a one-word module must lie directly under a source root."""
        if "/" in module:
            return True
        path = PurePosixPath(target.file)
        root = path.parent if module in {path.stem, path.name} else path.parent.parent
        if any(node.corpus == target.corpus for node in self._with_name(f"file:{root / '__init__.py'}")):
            return False
        return root.name in SOURCE_ROOTS or root in PurePosixPath(source.file).parents or source.file.endswith(".rs")


def _mention(link_type: str, backward: int, names: str) -> Mention:
    return Mention(link_type, bool(backward), tuple(json.loads(names)))


def _same_language(one: str, other: str) -> bool:
    suffixes = {PurePosixPath(one).suffix, PurePosixPath(other).suffix}
    return len(suffixes) == 1 or any(suffixes <= family for family in _SAME_LANGUAGE)


def _nearest(source: LinkNode, nodes: Sequence[LinkNode]) -> list[LinkNode]:
    """The nodes that share the most folders with the source."""

    def closeness(node: LinkNode) -> tuple[int, int]:
        folders = set(PurePosixPath(node.file).parents)
        return len(folders & set(PurePosixPath(source.file).parents)), -len(folders)

    best = max(map(closeness, nodes), default=None)
    return [node for node in nodes if closeness(node) == best]
