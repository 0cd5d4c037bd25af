"""The tables that a question may be asked of, within what the caller allows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from strut.evidence.document_scope import Scope, SelectedDocuments, selection
from strut.index import Origin
from strut.index.catalog.where import parse
from strut.index.knowledge_base import KnowledgeBase
from strut.index.readers import format_of
from strut.index.results import Unread
from strut.tables.compiling.conditions import all_of
from strut.tables.compiling.terms import column_of
from strut.tables.document_tables import documents_table, links_table
from strut.tables.listing import file_tables
from strut.tables.query_text import names_in
from strut.tables.table import Table


@dataclass(frozen=True)
class TableScope:
    knowledge: KnowledgeBase
    scope: Scope

    @cached_property
    def chosen(self) -> SelectedDocuments:
        return selection(self.knowledge, self.scope, [], [])

    @cached_property
    def files(self) -> list[Table]:
        """`--where` narrows the rows of a table that has its keys as columns. Of any other, it picks the documents."""
        tables, conditions = file_tables(self.knowledge, self.chosen.corpora), parse(self.scope.where)
        if not conditions:
            return tables
        own = [table for table in tables if all(column_of(table, condition.key) for condition in conditions)]
        narrowed = {table.name: table.where(all_of(table, conditions)) for table in own}
        others = file_tables(self.knowledge, self.chosen.corpora, self._among) if len(own) < len(tables) else []
        return list(({table.name: table for table in others} | narrowed).values())

    @cached_property
    def documents(self) -> Table:
        """Without the rows of files, which have tables of their own."""
        return documents_table(self.knowledge, self.chosen.corpora, self._among, with_records=False)

    @cached_property
    def links(self) -> Table:
        return links_table(self.knowledge, self.chosen.corpora, self._among)

    @cached_property
    def has_prose(self) -> bool:
        """Whether any document is not a row of a file."""
        with self.knowledge.document_store() as store:
            return store.has_any_but_records(self.chosen.corpora)

    def most_in_a_passage(self, stems: Collection[str]) -> int:
        """Of the documents that are not rows of files."""
        return self.knowledge.most_in_a_chunk(stems, self.chosen.corpora, "content_type!=records")

    def for_query(self, sql: str) -> list[Table]:
        names = names_in(sql)
        return [
            *self.files,
            *([self.documents] if "documents" in names else []),
            *([self.links] if "links" in names else []),
        ]

    @cached_property
    def _among(self) -> list[Origin] | None:
        if not self.chosen.where and self.scope.among is None:
            return None
        with self.knowledge.document_store() as store:
            return self.chosen.documents(store, self.scope)


def might_have_rows_for(tables: Sequence[Table], item: Unread) -> bool:
    """Whether a file that was not read, wholly or in part, could change what a query on these tables gives.

    A workbook may be one more month of a table of sales. A PDF is not, unless the table is itself made of documents.
    """
    stored = [part.stored for table in tables for part in table.parts]
    if any((item.corpus, item.file) == (own.corpus, own.file) for own in stored):
        return True
    if any(table.kind in {"documents", "links"} for table in tables):
        return True
    is_of_records = (format_ := format_of(PurePath(item.file))) is not None and format_.family == "records"
    return item.is_whole and (is_of_records or any(own.description.document for own in stored))


def files_of(tables: Iterable[Table]) -> list[str]:
    """For `Tally.table_files`."""
    paths = (
        path
        for table in tables
        for path in (*(part.path for part in table.parts), *(origin.path for origin in table.origins))
    )
    return list(dict.fromkeys(filter(None, paths)))
