"""Read every sheet of an Excel or OpenDocument workbook. A formula counts as the value that was saved with it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from io import BytesIO
from pathlib import PurePath
from zipfile import BadZipFile, ZipFile

from olefile import MAGIC
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from strut.base.decoding import normalise
from strut.base.errors import Unreadable
from strut.base.safe_text import counted
from strut.index.documents import Problem, TextLimit
from strut.index.readers import Part
from strut.index.readers.document_builders import Transcript
from strut.index.readers.table_shape import Spanned
from strut.index.readers.workbook_details import ods, xls, xlsb, xlsx
from strut.index.readers.workbook_details.details import Details, column_letters, marked
from strut.index.sheets.cells import figure_in
from strut.index.sheets.layout import Region, find_layout
from strut.index.sheets.rows import Row
from strut.index.sheets.sheet import StoredNumber

MOST_EXPANSION = 200
MOST_MERGED = 10_000
"""The cells of one merged range that are filled in."""

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_ZIPPED = {xlsx.WORKBOOK: xlsx.details_of, xlsb.WORKBOOK: xlsb.details_of, ods.CONTENT: ods.details_of}
_LONG_TIME = re.compile(r"(-?)PT(\d{1,9})H(\d\d)M(\d\d(?:\.\d+)?)S")
"""How the library gives a time of a day or more in an ods file."""


def read(data: bytes, path: PurePath) -> Iterator[Part]:
    workbook = _opened(data)
    details = _details(data)
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    prose, limit, size = Transcript(), TextLimit(len(data), MOST_EXPANSION), 0
    for name in names:
        known = details.get(name, Details())
        rows = _rows(workbook.get_sheet_by_name(name), known)
        limit.check(size := size + sum(sum(map(len, row.cells)) for row in rows))
        if known.unsaved:
            line, column = known.unsaved[0]
            yield Problem(
                f"sheet {name} has {counted(len(known.unsaved), 'formula')} with no saved value, such as "
                f"{column_letters(column)}{line + 1}; open the workbook in a spreadsheet program and save it"
            )
        regions, loose = find_layout(rows)
        loose = [row for row in loose if not any(row in region.titles and len(region.titles) < 3 for region in regions)]
        for region in regions:
            if _is_prose(region, is_alone=len(names) == 1):
                loose += [*region.titles, *region.header, *region.body]
            else:
                span = column_letters(region.columns[0]), column_letters(region.columns[-1])
                yield replace(region.sheet(), name=normalise(name), span=span)
        for row in sorted(loose, key=lambda row: row.lines):
            prose.part = f"sheet {normalise(name)}, row {row.lines[0]}"
            prose.add("prose", " ".join(row.filled), row.lines)
    yield prose.document()


def _opened(data: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(BytesIO(data))
    except CalamineError as error:
        # Given bytes, the library tries each format, and mostly says only that none fits.
        if isinstance(error, PasswordError) or _ENCRYPTED in data or _is_encrypted_ods(data):
            raise Unreadable("protected by a password") from None
        if data.startswith((MAGIC, b"PK")):
            raise
        raise Unreadable("no workbook; if it is text or HTML, as some exports are, name it .csv or .html") from None


def _is_encrypted_ods(data: bytes) -> bool:
    with suppress(BadZipFile, KeyError), ZipFile(BytesIO(data)) as archive:
        return b"encryption-data" in archive.read("META-INF/manifest.xml")
    return False


def _details(data: bytes) -> dict[str, Details]:
    """By the name of the sheet."""
    if data.startswith(MAGIC):
        return xls.details_of(data)
    with ZipFile(BytesIO(data)) as archive:
        members = set(archive.namelist())
        return next((details_of(archive) for member, details_of in _ZIPPED.items() if member in members), {})


def _is_prose(region: Region, *, is_alone: bool) -> bool:
    """Whether it is a column of remarks, as on a sheet of notes, and no list."""
    rows = [*region.header, *region.body]
    if any(len(row.filled) > 1 for row in rows) or region.figure_columns():
        return False
    words = sum(len(row.filled[0].split()) for row in rows)
    return words > 4 * len(rows) or (len(rows) < 4 and not is_alone)


def _rows(sheet: CalamineSheet, details: Details) -> list[Row]:
    if sheet.start is None:
        return []
    top, left = sheet.start
    values = sheet.to_python()
    grid = [[""] * left + list(map(_text, row)) for row in values]
    for (row, column), mark in details.marks.items():
        if 0 <= row - top < len(grid) and left <= column < len(grid[row - top]):
            figure, cells = values[row - top][column - left], grid[row - top]
            if isinstance(figure, int | float) and not isinstance(figure, bool):
                cells[column] = StoredNumber(marked(figure, cells[column], mark))
    for (row, column), error in details.errors.items():
        if 0 <= row - top < len(grid) and column < len(grid[row - top]):
            grid[row - top][column] = error
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges or details.merged:
        if (
            0 <= first_row - top < len(grid)
            and (last_row - first_row + 1) * (last_column - first_column + 1) <= MOST_MERGED
        ):
            _fill(grid[first_row - top : last_row - top + 1], first_column, last_column, is_first=first_column == left)
    return [Row(cells, (line, line)) for line, cells in enumerate(grid, top + 1)]


def _fill(rows: Sequence[list[str]], first: int, last: int, *, is_first: bool) -> None:
    """A merged label is repeated in its other cells. A figure is not, since it would be added up twice."""
    if not (text := "".join(rows[0][first : first + 1])):
        return
    is_label = is_first or figure_in(text) is None
    for number, cells in enumerate(rows):
        if not number or (is_label and any(cells)):
            cells[first] = text
            cells[first + 1 : last + 1] = [Spanned(text)] * len(cells[first + 1 : last + 1])


def _text(value: object) -> str:
    if isinstance(value, str):
        time = value.endswith("S") and _LONG_TIME.fullmatch(value)
        return time.expand(r"\1\2:\3:\4") if time else normalise(value).strip()
    if isinstance(value, float):
        # A spreadsheet shows 15 digits.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else StoredNumber(f"{value:.15g}")
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return str(value).lower()
