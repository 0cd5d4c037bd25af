"""The details of an xlsb file, whose parts are lists of binary records."""

from collections.abc import Iterator, Mapping
from struct import unpack_from
from zipfile import ZipFile

from strut.index.readers.workbook_details.details import ERRORS, Details, marks_by_style
from strut.index.readers.workbook_details.xlsx import related_members

WORKBOOK = "xl/workbook.bin"
_STYLES = "xl/styles.bin"
_ROW, _FORMAT, _STYLE, _SHEET, _MERGED, _CELL_STYLES = 0, 44, 47, 156, 176, 617
_FIGURE_CELLS, _ERROR_CELLS = {2, 5, 9}, {3, 11}
_NO_TEXT = 0xFFFFFFFF


def details_of(archive: ZipFile) -> dict[str, Details]:
    members, marks, sheets = related_members(archive, WORKBOOK), _marks(archive), {}
    for kind, record in _records(archive.read(WORKBOOK)):
        if kind == _SHEET:
            relation, end = _text(record, 8)
            if relation in members:
                sheets[_text(record, end)[0]] = _details(archive.read(members[relation]), marks)
    return sheets


def _marks(archive: ZipFile) -> dict[int, str]:
    formats, styles = dict[int, str](), dict[int, int]()
    for kind, record in _records(archive.read(_STYLES) if _STYLES in archive.namelist() else b""):
        if kind == _FORMAT:
            formats[unpack_from("<H", record)[0]] = _text(record, 2)[0]
        elif kind == _CELL_STYLES:
            styles.clear()  # Those before are the named styles.
        elif kind == _STYLE:
            styles[len(styles)] = unpack_from("<H", record, 2)[0]
    return marks_by_style(styles, formats)


def _details(data: bytes, marks: Mapping[int, str]) -> Details:
    details, row = Details(), 0
    for kind, record in _records(data):
        if kind == _ROW:
            (row,) = unpack_from("<I", record)
        elif kind in _FIGURE_CELLS:
            column, style = unpack_from("<IH", record)
            if mark := marks.get(style):
                details.marks[row, column] = mark
        elif kind in _ERROR_CELLS:
            column, code = unpack_from("<I4xB", record)
            details.errors[row, column] = ERRORS.get(code, "#N/A")
        elif kind == _MERGED:
            top, bottom, left, right = unpack_from("<4I", record)
            details.merged.append(((top, left), (bottom, right)))
    return details


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, at = _number(data, at)
        size, at = _number(data, at)
        yield kind, data[at : (at := at + size)]


def _number(data: bytes, start: int) -> tuple[int, int]:
    """Seven bits to a byte. Also returns where it ends."""
    number, at = 0, start
    for at, byte in enumerate(data[start : start + 4], start):
        number |= (byte & 0x7F) << 7 * (at - start)
        if byte < 0x80:
            break
    return number, at + 1


def _text(record: bytes, start: int) -> tuple[str, int]:
    (length,) = unpack_from("<I", record, start)
    end = start + 4 + (0 if length == _NO_TEXT else 2 * length)
    return record[start + 4 : end].decode("utf-16-le", "replace"), end
