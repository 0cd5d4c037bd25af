"""Prepare a file's tables for the index: mask them, type them, and make documents of the rows that are worth searching."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from strut.base.safe_text import counted
from strut.base.secrets.masking import MASK, Masker
from strut.index.documents import Document, Grid, Problem, TextLimit
from strut.index.ingest.cell_masking import masked_sheet
from strut.index.readers.document_builders import Transcript
from strut.index.readers.records import RecordReader
from strut.index.sheets.cells import figure_in, moment_in
from strut.index.sheets.column_types import NUMBERS, ColumnType
from strut.index.sheets.sheet import Sheet, distinct_names, packed
from strut.index.sheets.typed_sheet import TypedSheet, typed
from strut.index.text.numbers_and_dates import as_date

MOST_SEARCHABLE_ROWS = 5000
"""A longer table is only queried, unless it has prose."""
MOST_ROWS_WITH_PROSE = 50_000
WORDS_OF_PROSE = 8
SHARE_OF_PROSE = 2 / 3
MOST_EXPANSION = 300
"""A survey with long questions for column names, and digits for answers, comes to about 100."""


class FileTables:
    def __init__(self, file: str, size: int, masker: Masker) -> None:
        self.tables: list[TypedSheet] = []
        self._file = file
        self._limit = TextLimit(size, MOST_EXPANSION)
        self._masker = masker
        self._records = RecordReader(PurePosixPath(file))

    def add(self, sheet: Sheet) -> Iterator[Document | Problem]:
        if not sheet.header:
            return
        table = typed(masked_sheet(sheet, self._masker))
        is_searchable = not sheet.is_in_text and (len(sheet) <= MOST_SEARCHABLE_ROWS or _has_prose(table.sheet))
        if is_searchable:
            self._check_expansion(table)
        self.tables.append(table)
        for label, column in zip(table.sheet.header, table.types, strict=True):
            if column.doubt:
                yield Problem(f"column {label}: {column.doubt}, so it is kept as text")
        if is_searchable and len(table.sheet):
            yield from self._row_documents(table)
        elif not sheet.is_in_text and len(table.sheet):
            yield self._overview(table)

    def _check_expansion(self, table: TypedSheet) -> None:
        """Every record is written out with its column names."""
        names = zip(table.sheet.header, table.types, strict=True)
        self._limit.check(sum(len(name) * column.filled for name, column in names if len(name) > MOST_EXPANSION))

    def _row_documents(self, table: TypedSheet) -> Iterator[Document]:
        sheet, originals = table.sheet, iter(table.sheet.originals or ())
        for cells, lines in sheet.rows():
            record = next(originals) if sheet.originals else _record(sheet.header, table.types, cells)
            document = self._records.document(
                record, lines, f"sheet {sheet.name}, row {lines[0]}" if sheet.span else ""
            )
            name = document.name or ""
            if MASK.search(self._masker.text(name)):
                document = replace(document, name=(name := f"{self._file}#line-{lines[0]}"))
            table.documents.append(name)
            yield document

    def _overview(self, table: TypedSheet) -> Document:
        """What a search finds of a table whose rows are no documents."""
        sheet, transcript = table.sheet, Transcript(PurePosixPath(self._file).stem)
        line = sheet.blocks[0].first_lines[0]
        size = f"This table has {counted(len(sheet), 'row')}, with the columns {', '.join(sheet.header)}."
        transcript.add("label", " ".join([sheet.name, sheet.title, size]), (line, line))
        return transcript.document(name=f"{self._file}#table-{len(self.tables)}")


def tables_inside(document: Document, file: str) -> Iterator[TypedSheet]:
    """Of a document that has been masked."""
    for grid in document.grids:
        if grid.rows and (table := typed(_sheet_of(grid))).types:
            yield replace(table, documents=[document.name or file])


def _sheet_of(grid: Grid) -> Sheet:
    width = max(len(grid.header), *(len(row.cells) for row in grid.rows))
    return Sheet(
        distinct_names([*grid.header, *[""] * (width - len(grid.header))]),
        packed([(row.cells, row.lines) for row in grid.rows], width),
        title=" > ".join(filter(None, [*grid.headings, grid.caption])),
        pages=[row.page for row in grid.rows] if grid.rows[0].page else (),
        is_in_text=True,
    )


def _has_prose(sheet: Sheet) -> bool:
    """Whether it is a collection of texts, or a table of moderate length with a column of them."""
    blocks = sheet.blocks[:: len(sheet.blocks) // 5 + 1]
    rows = sum(len(block.first_lines) for block in blocks)
    texts = ["".join(block.text(at) for block in blocks) for at in range(len(sheet.header)) if at not in sheet.lists]
    # Chinese and Japanese have no spaces, and about two characters to a word.
    prose = [text for text in texts if text.count(" ") + (len(text.encode()) - len(text)) // 4 >= WORDS_OF_PROSE * rows]
    is_mostly_prose = sum(map(len, prose)) >= SHARE_OF_PROSE * sum(map(len, texts))
    return bool(prose) and (is_mostly_prose or len(sheet) <= MOST_ROWS_WITH_PROSE)


def _record(header: Sequence[str], types: Sequence[ColumnType], cells: Sequence[str]) -> Mapping[str, object]:
    return {name: _unambiguous(cell, column) for name, column, cell in zip(header, types, cells, strict=True)}


def _unambiguous(cell: str, column: ColumnType) -> str:
    """A cell in a form that has one meaning without the rest of its column."""
    if (
        column.name in NUMBERS
        and figure_in(cell, column.decimal)
        and figure_in(cell, column.decimal) != figure_in(cell)
    ):
        return cell.replace(".", "").replace(",", ".")
    if column.name == "date" and not as_date(cell):
        return (moment_in(cell, column.day_first) or "")[: len("2000-01-01")] or cell
    return cell
