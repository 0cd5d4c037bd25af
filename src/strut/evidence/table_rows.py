"""A table's rows as evidence, each with the place in its file that an answer can cite."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from strut.evidence.operator_rows import Row, Source
from strut.index import Hit
from strut.index.knowledge_base import KnowledgeBase
from strut.index.storage.row_passages import row_passage
from strut.index.storage.table_store import StoredRow
from strut.tables.table import Part, Table


def rows_of(knowledge: KnowledgeBase, table: Table, rowids: Sequence[int]) -> list[Row]:
    """In the same order, with their cells as written. What they cite is saved, so it resolves after the file changes."""
    if table.origins:
        return [Row(document=table.origins[rowid - 1]) for rowid in rowids]
    rows: dict[int, Row] = {}
    cited: list[Hit] = []
    with knowledge.document_store() as store:
        passages = cache(store.passages)
        for part, offset, numbers in _by_part(table, rowids):
            for number, stored in store.table_rows(part.stored, numbers).items():
                origin = store.origin(part.stored.corpus, part.stored.file, stored.document or part.stored.file)
                found = _indexed(part, stored, passages(origin)) if stored.document else []
                if not found:
                    hit = row_passage(part.stored, stored, origin)
                    found = [(hit, Source.of(hit, hit.excerpts[0]))]
                cited += (hit for hit, _ in found)
                fields = {column.label: stored.cells[part.positions[column.name]] for column in table.columns}
                rows[offset + number] = Row(fields=fields, sources=tuple(source for _, source in found), score=1)
    knowledge.citations.save(cited)
    return [rows[rowid] for rowid in rowids if rowid in rows]


def _by_part(table: Table, rowids: Sequence[int]) -> Iterator[tuple[Part, int, list[int]]]:
    ends = list(accumulate(part.stored.description.rows for part in table.parts))
    for part, start, end in zip(table.parts, [0, *ends], ends, strict=False):
        if part.database and (numbers := [rowid - start for rowid in rowids if start < rowid <= end]):
            yield part, start, numbers


def _indexed(part: Part, row: StoredRow, passages: Sequence[Hit]) -> list[tuple[Hit, Source]]:
    """A record's whole text, or the one excerpt of a document that is this row."""
    found = [(hit, Source.of(hit, excerpt)) for hit in passages for excerpt in hit.excerpts]
    if part.stored.description.has_documents:
        return found
    words = [word for cell in row.cells for word in cell.split()]
    here = (pair for pair in found if pair[1].page == row.page and pair[1].lines[0] <= row.lines[0] <= pair[1].lines[1])
    return [pair for pair in here if pair[1].kind == "row" and all(word in pair[1].wording for word in words)][:1]
