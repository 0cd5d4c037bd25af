"""The tables that a question may be asked of, within what the caller allows."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from strut.evidence.document_scope import Scope, SelectedDocuments, selection
from strut.index import Origin
from strut.index.catalog.where import parse
from strut.index.knowledge_base import KnowledgeBase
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


def files_of(tables: Iterable[Table]) -> list[str]:
    """For `Tally.table_files`."""
    paths = (
        path
        for table in tables
        for path in (*(part.path for part in table.parts), *(origin.path for origin in table.origins))
    )
    return list(dict.fromkeys(filter(None, paths)))
