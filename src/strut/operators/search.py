"""search: passages that match a query, in all documents or in those on some topics."""

from itertools import chain, zip_longest

from pydantic import Field

from strut.base.data import Data
from strut.base.harness import Entry
from strut.base.progress import Report
from strut.journal import CallContext
from strut.knowledge import Hit
from strut.knowledge.searcher import Searcher
from strut.operators.operator import Operator
from strut.operators.rows import Coverage, Row, Source


class SearchInput(Data):
    query: str | list[str] = Field(min_length=1, description="Several queries take turns to supply passages.")
    topic: str | list[str] = Field([], description="Look only inside the documents that are about these.")
    corpus: str | list[str] = []
    where: str = Field("", description="Conditions on aspects, such as status=Final.")
    limit: int = Field(10, ge=1, description="Passages to return.")
    documents: int = Field(6, ge=1, description="With a topic: documents to look inside.")
    watch_for: list[str] = Field([], description="Words to report if no document has them.")


class SearchOutput(Data):
    rows: list[Row]
    ids: list[str]
    tumblers: list[str]
    distances: list[float]
    collections: list[str]
    absent: list[str]
    coverage: Coverage


class Search(Operator[SearchInput, SearchOutput]):
    name = "search"
    description = Entry("search.description", "Find passages by keywords and meaning.")
    input = SearchInput
    output = SearchOutput

    async def run(self, arguments: SearchInput, context: CallContext) -> SearchOutput:
        return await context.blocking(lambda report: self._search(arguments, context, report))

    def _search(self, arguments: SearchInput, context: CallContext, report: Report) -> SearchOutput:
        corpora = _as_list(arguments.corpus)
        with self.knowledge.searching(corpora, arguments.where, context.harness, report) as searcher:
            hits = [hit for hit in _find(searcher, arguments) if hit.excerpts]
            rows = [_row(hit, searcher.count_passages(hit)) for hit in hits]
            absent = [word for word in arguments.watch_for if not searcher.mentions(word)]
            total = searcher.count_documents()
        self.knowledge.citations.keep(hits)
        return SearchOutput(
            rows=rows,
            ids=[hit.chash for hit in hits],
            tumblers=[hit.document for hit in hits],
            distances=[round(1 - hit.score, 6) for hit in hits],
            collections=[hit.corpus for hit in hits],
            absent=absent,
            coverage=Coverage(total=total, unreadable=self.knowledge.count_unreadable(corpora)),
        )


def _find(searcher: Searcher, arguments: SearchInput) -> list[Hit]:
    topics = _as_list(arguments.topic)
    found = [
        searcher.survey(topics, query, arguments.documents, arguments.limit)
        if topics
        else searcher.passages(query, arguments.limit)
        for query in _as_list(arguments.query)
    ]
    distinct: dict[tuple[str, str, str], Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*found))):
        distinct.setdefault((hit.corpus, hit.document, hit.chash), hit)
    return list(distinct.values())[: arguments.limit]


def _row(hit: Hit, passages: int) -> Row:
    sources = tuple(Source.of(hit, excerpt) for excerpt in hit.excerpts)
    return Row(fields={"passages_in_document": passages}, sources=sources, score=hit.score)


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value
