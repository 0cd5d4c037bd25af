"""The catalog: documents by address, with their aspects and the typed links between them."""

import json
import sqlite3
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from strut.base.database import Database
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.base.safe_text import listed
from strut.index.catalog.document_lookup import by_name, by_origin, origin_of, resolve_address
from strut.index.catalog.links import NODE, DerivedLinks, Edge, LinkNode
from strut.index.catalog.mentions import LINK_TYPES, PURPOSES
from strut.index.catalog.repeats import repeated_files, uncounted_documents
from strut.index.catalog.where import Selector
from strut.index.corpora import Corpora, Corpus
from strut.index.results import CatalogEntry, Link, Origin
from strut.index.storage.index_db import IN_CORPORA

Direction = Literal["in", "out", "both"]


class Hop(NamedTuple):
    link: Link
    near: LinkNode
    far: LinkNode
    direction: str
    depth: int


class Catalog:
    """A document is addressed by its name, its path or its id, such as RDR-4, with `CORPUS:` before it if need be."""

    def __init__(
        self, index: Database, user_db: Database, corpora: Corpora, selector: Selector, report: Report
    ) -> None:
        self._index = index
        self._user_db = user_db
        self._corpora = corpora
        self._selector = selector
        self._report = report

    def documents(self, *, corpus: Sequence[str] = (), where: str | None = None) -> list[CatalogEntry]:
        """Every document that meets the conditions, with its aspects."""
        chosen = self._chosen(corpus)
        names = list(chosen)
        with self._index.read() as connection:
            wanted = self._selector.select(connection, where or "", names, self._report)
            query = f"SELECT {NODE}, title, aspects FROM documents WHERE {IN_CORPORA} ORDER BY corpus, file, id"
            left_out = uncounted_documents(connection, chosen)
            rows = [row for row in connection.execute(query, (json.dumps(names),)) if row[0] not in left_out]
            return self._entries([row for row in rows if wanted is None or row[0] in wanted])

    def show(self, document: str, *, corpus: Sequence[str] = ()) -> CatalogEntry:
        with self._index.read() as connection:
            node = self._find(connection, document, corpus)
            query = f"SELECT {NODE}, title, aspects FROM documents WHERE id = ?"
            return self._entries(connection.execute(query, (node.id,)).fetchall())[0]

    def links(
        self, document: str, *, corpus: Sequence[str], types: Sequence[str], direction: Direction, depth: int
    ) -> list[Link]:
        """The links within `depth` steps, nearest first. A type may also be a purpose, which stands for several."""
        with self._graph() as graph:
            start = self._find(graph.connection, document, corpus)
            return list(dict.fromkeys(hop.link for hop in self._walk(graph, start, types, direction, depth)))

    def find(self, document: str, *, corpus: Sequence[str] = ()) -> Origin:
        entry = self.show(document, corpus=corpus)
        return Origin(entry.corpus, entry.document, entry.path, entry.title)

    def reach(self, start: Origin, types: Sequence[str], direction: Direction, depth: int) -> dict[Origin, Hop]:
        """Each document within `depth` steps, with the hop that first reached it."""
        with self._graph() as graph:
            hops: dict[LinkNode, Hop] = {}
            nodes = by_origin(graph.connection, start)
            for node in nodes:
                for hop in self._walk(graph, node, types, direction, depth):
                    hops.setdefault(hop.far, hop)
            return {
                origin_of(graph.connection, graph.corpora, far): hop for far, hop in hops.items() if far not in nodes
            }

    def dangling(self, start: Origin, link_type: str) -> list[str]:
        """The ids that a document declares in links of this type, and that no indexed document has."""
        with self._graph() as graph:
            return sorted(
                mention.names[0].partition(":")[2]
                for node in by_origin(graph.connection, start)
                for mention in graph.mentions(node)
                if mention.type == link_type
                and not mention.backward
                and mention.names[0].startswith(("id:", "number:"))
                if not graph.resolve(node, mention)
            )

    def link(self, source: str, target: str, link_type: str, *, corpus: Sequence[str] = ()) -> Link:
        """Add a link by hand. It is stored outside the index, so it survives a rebuild."""
        link = self._user_link(source, target, link_type, corpus)
        with self._user_db.write() as connection:
            connection.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?)", _columns(link))
        return link

    def unlink(self, source: str, target: str, link_type: str, *, corpus: Sequence[str] = ()) -> Link:
        link = self._user_link(source, target, link_type, corpus)
        with self._user_db.write() as connection:
            query = "DELETE FROM links WHERE (source_corpus, source, target_corpus, target, type) = (?, ?, ?, ?, ?)"
            if not connection.execute(query, _columns(link)).rowcount:
                raise InputError(
                    f"You have not added a {link_type} link from {link.source} to {link.target}. "
                    "To remove a link that a document states, edit the document."
                )
        return link

    def count_links(self) -> dict[str, int]:
        """Derived links by type."""
        with self._graph() as graph:
            nodes = [LinkNode(*row) for row in graph.connection.execute(f"SELECT {NODE} FROM documents")]
            edges = {edge for node in nodes if graph.is_counted(node) for edge in graph.stated_by(node)}
        return dict(Counter(edge.type for edge in edges).most_common())

    def all_links(self, corpora: Sequence[str]) -> list[tuple[Origin, Link]]:
        """The links from the documents of these corpora, each after its source."""
        with self._index.read() as connection:
            chosen = {name: corpus for name, corpus in self._corpora.all().items() if name in corpora}
            graph, left_out = DerivedLinks(connection, self._corpora.all()), uncounted_documents(connection, chosen)
            query = f"SELECT {NODE} FROM documents WHERE {IN_CORPORA} AND id IN (SELECT document FROM mentions)"
            nodes = (LinkNode(*row) for row in connection.execute(query, (json.dumps(corpora),)).fetchall())
            makers = {edge: "derived" for node in nodes if node.id not in left_out for edge in graph.stated_by(node)}
            for *ends, link_type in self._user_db.rows("SELECT * FROM links"):
                sources, targets = (by_name(connection, [ends[at]], ends[at + 1]) for at in (0, 2))
                if sources and targets and sources[0].corpus in corpora:
                    makers[Edge(sources[0], targets[0], link_type)] = "user"
            links = sorted((_link(*edge, by), edge.source) for edge, by in makers.items())
            return [(origin_of(connection, graph.corpora, source), link) for link, source in links]

    @contextmanager
    def _graph(self) -> Iterator[DerivedLinks]:
        with self._index.read() as connection:
            yield DerivedLinks(connection, self._corpora.all())

    def _walk(
        self, graph: DerivedLinks, start: LinkNode, types: Sequence[str], direction: Direction, depth: int
    ) -> Iterator[Hop]:
        wanted = {kind for name in _several(types) for kind in PURPOSES.get(name) or [_checked(name)]} or LINK_TYPES
        if direction not in {"in", "out", "both"} or depth < 1:
            raise InputError("The direction must be in, out or both, and the depth 1 or more.")
        queue, seen = deque([(start, 1)]), {start}
        while queue:
            near, steps = queue.popleft()
            for link, source, target in sorted(self._touching(graph, near)):
                far, way = (target, "out") if source == near else (source, "in")
                if link.type in wanted and direction in {"both", way}:
                    yield Hop(link, near, far, way, steps)
                    if far not in seen and steps < depth:
                        seen.add(far)
                        queue.append((far, steps + 1))

    def _chosen(self, corpus: Sequence[str]) -> dict[str, Corpus]:
        return {chosen.name: chosen for chosen in self._corpora.select(_several(corpus))}

    def _entries(self, rows: Sequence[tuple[int, str, str, str, str, str]]) -> list[CatalogEntry]:
        corpora = self._corpora.all()
        return [
            CatalogEntry(corpus, name, str(corpora[corpus].root / file), title, json.loads(aspects))
            for _, corpus, name, file, title, aspects in rows
        ]

    def _user_link(self, source: str, target: str, link_type: str, corpus: Sequence[str]) -> Link:
        with self._index.read() as connection:
            ends = [self._find(connection, address, corpus) for address in (source, target)]
        if ends[0] == ends[1]:
            raise InputError(f"{source} and {target} are the same document. A link needs two.")
        return _link(ends[0], ends[1], _checked(link_type), "user")

    def _touching(self, graph: DerivedLinks, node: LinkNode) -> list[tuple[Link, LinkNode, LinkNode]]:
        makers = dict.fromkeys(graph.touching(node), "derived")
        query = "SELECT * FROM links WHERE (?, ?) IN ((source_corpus, source), (target_corpus, target))"
        for *ends, link_type in self._user_db.rows(query, node.corpus, node.name):
            sources, targets = (by_name(graph.connection, [ends[at]], ends[at + 1]) for at in (0, 2))
            if sources and targets:
                makers[Edge(sources[0], targets[0], link_type)] = "user"
        return [(_link(*edge, by), edge.source, edge.target) for edge, by in makers.items()]

    def _find(self, connection: sqlite3.Connection, address: str, corpus: Sequence[str]) -> LinkNode:
        nodes = resolve_address(connection, chosen := self._chosen(corpus), address)
        if len(nodes) > 1:
            repeats = repeated_files(connection, chosen)
            nodes = [node for node in nodes if (node.corpus, node.file) not in repeats] or nodes
        if not nodes:
            raise InputError(f"There is no document {address}. `strut catalog list` shows what is indexed.")
        if len(nodes) > 1:
            choices = [
                f"{node.corpus}:{node.name if node.name == node.file else f'{node.file}#{node.name}'}" for node in nodes
            ]
            raise InputError(f"{address} could be {listed(choices[:5], 'or')}. Name one of those.")
        return nodes[0]


def _several(names: Sequence[str]) -> list[str]:
    return [part.strip() for name in ([names] if isinstance(names, str) else names) for part in name.split(",")]


def _checked(link_type: str) -> str:
    if link_type not in LINK_TYPES:
        raise InputError(f"There is no link type {link_type!r}. Use {listed(LINK_TYPES, 'or')}.")
    return link_type


def _link(source: LinkNode, target: LinkNode, link_type: str, by: str) -> Link:
    return Link(link_type, source.corpus, source.name, target.corpus, target.name, by)


def _columns(link: Link) -> tuple[str, ...]:
    return link.source_corpus, link.source, link.target_corpus, link.target, link.type
