"""Which of the files that could not be read put a query's result in doubt."""

from collections.abc import Sequence
from pathlib import PurePath

from strut.index.readers import format_of
from strut.index.results import Unread
from strut.tables.table import Table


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
