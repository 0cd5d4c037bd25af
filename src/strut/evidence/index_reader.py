"""Async access to the index, for operators and their backends. The work runs on a thread."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from strut.evidence.operator_output import Tally
from strut.evidence.operator_rows import Row
from strut.evidence.row_loader import RowLoader
from strut.index.knowledge_base import KnowledgeBase
from strut.journal import CallContext
from strut.models.encoders.embedder import Vectors
from strut.models.llm.profile import Budgets
from strut.tables.columns import Columns

T = TypeVar("T")


class IndexReader:
    def __init__(self, knowledge: KnowledgeBase) -> None:
        self.knowledge = knowledge

    async def read(self, work: Callable[[RowLoader], T], context: CallContext) -> T:
        def with_store(report: object) -> T:
            with self.knowledge.document_store() as store:
                return work(RowLoader(store))

        return await context.blocking(with_store)

    async def embed(self, texts: Sequence[str], context: CallContext) -> Vectors:
        return await context.blocking(lambda report: self.knowledge.embed(texts, report))

    async def columns(self, rows: Sequence[Row], context: CallContext) -> Columns:
        return await self.read(lambda loader: loader.columns(rows), context)

    async def digests(self, rows: Sequence[Row], query: str, budgets: Budgets, context: CallContext) -> list[Row]:
        """The rows, with each whole document cut down to its opening and the parts nearest the query."""
        if not any(row.document for row in rows):
            return list(rows)
        origins = {row.document for row in rows if row.document}
        await context.blocking(lambda report: self.knowledge.embed_documents(origins, report))
        (vector,) = await self.embed([query], context)
        words = budgets.words_per_document
        return await self.read(lambda loader: [loader.digest(row, vector, words) for row in rows], context)

    async def tally(self, read: Iterable[Row], context: CallContext, unknown: Iterable[Row] = ()) -> Tally:
        return await self.read(lambda loader: loader.tally(read, unknown), context)
