"""search: passages that match a query, in all documents or in those on some topics. With no query, every document."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.base.safe_text import listed, only_if
from strut.evidence.document_scope import FAMILIES, Scope, SelectedDocuments, selection
from strut.evidence.extraction.records_from_tables import tables_in
from strut.evidence.operator_output import TOP_HITS, OperatorOutput, Tally, View, columns_of
from strut.evidence.operator_rows import Row, Statement, Texts, computed
from strut.evidence.row_loader import RowLoader
from strut.index import Hit, Origin
from strut.index.catalog.where import parse
from strut.index.search.searcher import Searcher
from strut.index.storage.document_store import DocumentStore
from strut.journal import CallContext
from strut.operators.base import Operator
from strut.tables.compiling.clauses import Clauses
from strut.tables.compiling.conditions import selecting

DEFAULT_LIMIT = 10
PASSAGES_WITHOUT_TABLES = 3
OTHERS_SHARE = Entry("search.share_of_passages_beside_the_preferred", 0.25)
OTHERS_WEIGHT = Entry("search.weight_beside_the_preferred", 0.5)


def _validated(expressions: list[str]) -> list[str]:
    try:
        for expression in expressions:
            parse(expression)
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from None
    return expressions


Conditions = Annotated[Texts, AfterValidator(_validated)]


class SearchInput(Data):
    query: Texts = Field([], description="With none, every document in scope. Several take turns to supply passages.")
    topic: Texts = Field([], description="Look only inside the documents that are about these.")
    prefer: Texts = Field([], description="Documents, by name or id, that supply most of the passages.")
    others: bool = Field(True, description="Whether any other documents do.")
    corpus: Texts = []
    where: Conditions = Field([], description="Conditions on aspects, such as status=Final.")
    domain: Literal["prose", "code"] | None = None
    limit: int | None = Field(None, ge=1, description="Rows to return: 10 for a query, and all of a scan.")
    offset: int = Field(0, ge=0)
    threshold: float | None = Field(None, description="The largest distance, from 0 to 1.")
    documents: int = Field(6, ge=1, description="With a topic: documents to look inside.")
    per_document: bool = Field(False, description="Only the best passage of each document.")
    tables: bool = Field(False, description="Give the tables of figures of each document found, if it has any.")
    watch_for: list[str] = Field([], description="Words to report if no document has them.")
    scope: Scope = Scope()


class LocatedRows(OperatorOutput):
    rows: list[Row]
    ids: list[str]
    """A passage's citation, or a whole document's address."""
    tumblers: list[str]
    collections: list[str]
    count: int

    def view(self) -> View:
        return View(rows=self.rows, columns=columns_of(self.rows))


def located(rows: Sequence[Row], store: DocumentStore) -> dict[str, Any]:
    """The rows' `ids`, `tumblers`, `collections` and `count`."""
    origins = [row.origin for row in rows if row.origin]
    addresses = {origin: store.address(origin) for origin in set(origins)}
    return {
        "ids": [addresses[row.document] if row.document else row.id for row in rows],
        "tumblers": [addresses[origin] for origin in origins],
        "collections": [origin.corpus for origin in origins],
        "count": len(rows),
    }


class SearchOutput(LocatedRows):
    distances: list[float]
    absent: list[str] = []
    clauses: Clauses | None = None
    """If the rows are all the documents that meet some conditions."""

    def view(self) -> View:
        return replace(super().view(), warnings=absence_warnings(self.absent))


def absence_warnings(words: Sequence[str]) -> list[Statement]:
    quoted = listed([f"“{word}”" for word in words], "or")
    return [computed(f"No document mentions {quoted}.")] if words else []


class Search(Operator[SearchInput, SearchOutput]):
    name = "search"
    description = Entry(
        "search.description", "Find passages by keywords and meaning. With no query, list every document."
    )
    task_argument, rows_output = "query", "rows"
    text_outputs = ("ids",)
    aliases = {"mode": None}

    async def work(self, arguments: SearchInput, context: CallContext) -> SearchOutput:
        return await context.blocking(partial(self._work, arguments, context))

    def _work(self, arguments: SearchInput, context: CallContext, report: Report) -> SearchOutput:
        where = [*arguments.where, *([FAMILIES[arguments.domain]] if arguments.domain else [])]
        chosen = selection(self.knowledge, arguments.scope, arguments.corpus, where)
        rows, absent, tally = list[Row](), list[str](), Tally(notes=chosen.notes)
        if chosen.corpora and (arguments.query or arguments.topic):
            hits, absent, tally = self.search(arguments, chosen, context, report)
            rows = [Row.of(hit) for hit in hits if hit.excerpts]
        elif chosen.corpora:
            rows, tally = self._scan(arguments, chosen)
        with self.knowledge.document_store() as store:
            distances = [round(1 - row.score, 6) for row in rows]
            is_scan = not (arguments.query or arguments.topic or tally.inexact) and arguments.scope.among is None
            clauses = _clauses(chosen, rows, store) if is_scan else None
            found = located(rows, store)
        return SearchOutput(rows=rows, distances=distances, absent=absent, tally=tally, clauses=clauses, **found)

    def _scan(self, arguments: SearchInput, chosen: SelectedDocuments) -> tuple[list[Row], Tally]:
        with self.knowledge.document_store() as store:
            origins = store.scan(chosen.corpora, chosen.where, chosen.add_notice)
        rows = [Row(document=origin) for origin in origins]
        if arguments.scope.among is not None:
            allowed = {None, *origins}
            rows = [row for row in arguments.scope.among if row.origin in allowed]
        documents = Counter(origin.corpus for origin in {row.origin for row in rows} if origin)
        tally = chosen.tally(self.knowledge, documents)
        page = rows[arguments.offset :][: arguments.limit]
        inexact = only_if(len(page) < len(rows), "it covers only part of the documents")
        return page, tally + Tally(consulted=len({row.origin for row in page} - {None}), inexact=inexact)

    def search(
        self, arguments: SearchInput, chosen: SelectedDocuments, context: CallContext, report: Report
    ) -> tuple[list[Hit], list[str], Tally]:
        """The passages found, the words of `watch_for` that no document has, and how much was searched."""
        catalog = self.knowledge.catalog(chosen.add_notice)
        preferred = [catalog.find(name, corpus=chosen.corpora) for name in arguments.prefer]
        with self.knowledge.searching(
            chosen.corpora, chosen.where, context.harness, report, chosen.add_notice
        ) as searcher:
            if (among := arguments.scope.origins) is not None:
                searcher = searcher.among(among)
            limit = arguments.offset + (arguments.limit or DEFAULT_LIMIT)
            hits = _preferring(preferred, searcher, arguments, limit) or _find(searcher, arguments, limit)
            hits = hits[arguments.offset :]
            hits = [hit for hit in hits if arguments.threshold is None or 1 - hit.score <= arguments.threshold]
            if arguments.tables:
                hits = [passage for hit in hits for passage in self._tables(hit, searcher, arguments)]
            absent = [word for word in arguments.watch_for if not searcher.mentions(word)]
            documents = searcher.count_documents()
        tally = chosen.tally(self.knowledge, documents)
        has_all = arguments.tables and len({hit.path for hit in hits}) == sum(tally.scope.values())
        return hits, absent, tally + Tally(inexact=only_if(not has_all, TOP_HITS))

    def _tables(self, hit: Hit, searcher: Searcher, arguments: SearchInput) -> list[Hit]:
        origin = Origin(hit.corpus, hit.document, hit.path, hit.title)
        with self.knowledge.document_store() as store:
            passages = store.passages(origin)
        lines = {line.chunk for table in tables_in(list(map(Row.of, passages))) for line in table.lines}
        tables = [passage for passage in passages if passage.chash in lines]
        return tables or searcher.among([origin]).passages(" ".join(arguments.query), PASSAGES_WITHOUT_TABLES)


def _clauses(chosen: SelectedDocuments, rows: Sequence[Row], store: DocumentStore) -> Clauses:
    """The scan's conditions, as a query on `documents` has them."""
    if not (conditions := parse(chosen.where)):
        return Clauses(select=["document"])
    table = RowLoader(store).columns(rows).table(condition.key for condition in conditions)
    return Clauses(select=["document"], where=selecting(table, conditions) if rows else ["FALSE"])


def _preferring(preferred: Sequence[Origin], searcher: Searcher, arguments: SearchInput, limit: int) -> list[Hit]:
    """Search the preferred documents without their names, which they seldom contain, and the others with them."""
    if not preferred:
        return []
    inside = arguments.but(topic=[], query=arguments.query or arguments.topic)
    hits = _interleave([_find(searcher.among([origin]), inside, limit) for origin in preferred])
    if not arguments.others:
        return hits[:limit]
    hits = hits[: limit - int(limit * searcher.harness[OTHERS_SHARE])]
    naming = [" ".join([*arguments.prefer, query]) for query in arguments.query or arguments.topic]
    paths = {origin.path for origin in preferred}
    others = [hit for hit in _find(searcher, arguments.but(query=naming, topic=[]), limit) if hit.path not in paths]
    weight = searcher.harness[OTHERS_WEIGHT]
    return [*hits, *(replace(hit, score=hit.score * weight) for hit in others)][:limit]


def _interleave(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    return list(filter(None, chain.from_iterable(zip_longest(*rankings))))


def _find(searcher: Searcher, arguments: SearchInput, limit: int) -> list[Hit]:
    once = arguments.per_document or arguments.tables

    def find(query: str) -> list[Hit]:
        if once:
            return searcher.documents(query, limit)
        if arguments.topic:
            return searcher.passages_in_topics(arguments.topic, query, arguments.documents, limit)
        return searcher.passages(query, limit)

    distinct: dict[tuple[str, str, str], Hit] = {}
    for hit in _interleave(list(map(find, arguments.query or arguments.topic))):
        distinct.setdefault((hit.corpus, hit.document, "" if once else hit.chash), hit)
    return list(distinct.values())[:limit]
