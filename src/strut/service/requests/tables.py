"""Requests on the tables. Both first read the files that have changed, so that no figure is out of date."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import TYPE_CHECKING

from strut.base.errors import InputError
from strut.base.progress import Report
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest, Names, as_list

if TYPE_CHECKING:
    from strut.index import QueryResult, TableInfo
    from strut.index.results import ColumnInfo
    from strut.tables.table import Column, Table

MOST_UNREAD = 10


class ListTables(BlockingRequest["list[TableInfo]"]):
    """The tables that `sql` can query."""

    _: KW_ONLY
    corpus: Names = ()

    def work(self, container: Container, report: Report) -> list[TableInfo]:
        from strut.tables.listing import list_tables

        corpora = _refreshed(container, self.corpus, report)
        return [_table_info(table) for table in list_tables(container.knowledge, corpora)]


class RunSql(BlockingRequest["QueryResult"]):
    """Run one SELECT statement, in SQLite's dialect. It returns up to `limit` rows."""

    query: str
    _: KW_ONLY
    corpus: Names = ()
    limit: int = 100_000

    def work(self, container: Container, report: Report) -> QueryResult:
        from strut.index import QueryResult
        from strut.tables.listing import tables_for
        from strut.tables.query import prepare_to_query, run_query
        from strut.tables.unread_files import might_have_rows_for

        if self.limit < 1:
            raise InputError("The limit must be 1 or more.")
        prepare_to_query()
        corpora, knowledge = _refreshed(container, self.corpus, report), container.knowledge
        result = run_query(self.query, tables_for(self.query, knowledge, corpora), most_rows=self.limit)
        unread = [item for item in knowledge.unread(corpora) if might_have_rows_for(result.tables, item)]
        # A column that is in doubt has its own note, if the query uses it.
        unread = [item for item in unread if not (item.is_picture or item.reason.startswith("column "))]
        queried = {part.stored.file for table in result.tables for part in table.parts}
        unread.sort(key=lambda item: (item.file not in queried, not item.is_whole))
        notes = [f"{item.file}{' was not read' * item.is_whole}: {item.reason}." for item in unread[:MOST_UNREAD]]
        return QueryResult(result.columns, result.rows, [*result.notes, *notes])


def _refreshed(container: Container, names: Names, report: Report) -> list[str]:
    knowledge = container.indexed()
    corpora = knowledge.corpora.select(as_list(names))
    knowledge.refresh(corpora, report)
    return [corpus.name for corpus in corpora]


def _table_info(table: Table) -> TableInfo:
    from strut.index import TableInfo

    columns = [_column_info(column) for column in table.columns]
    return TableInfo(
        table.name, table.document, table.rows, columns, table.corpus, table.title, table.members, table.notes
    )


def _column_info(column: Column) -> ColumnInfo:
    from strut.index.results import ColumnInfo

    return ColumnInfo(
        column.name, column.type, column.label, column.unit or None, [*column.notes, *filter(None, [column.warning])]
    )
