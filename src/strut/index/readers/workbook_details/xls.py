"""The details of an xls file of Excel 97 or later, which is one list of binary records."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from struct import unpack_from

from olefile import OleFileIO

from strut.index.readers.workbook_details.details import ERRORS, Details, marks_by_style

_STREAM = "Workbook"
_BEGIN, _END, _SHEET, _FORMAT, _STYLE = 0x809, 0x0A, 0x85, 0x41E, 0xE0
_FORMULA, _NUMBER, _SHORT_NUMBER, _SHORT_NUMBERS, _BOOLEAN_OR_ERROR = 0x06, 0x203, 0x27E, 0xBD, 0x205
_EXCEL_97 = b"\x00\x06"


def details_of(data: bytes) -> dict[str, Details]:
    with OleFileIO(BytesIO(data)) as file:
        stream = file.openstream(_STREAM).read() if file.exists(_STREAM) else b""
    if stream[4:6] != _EXCEL_97:
        return {}
    formats, styles, starts = dict[int, str](), dict[int, int](), dict[str, int]()
    for kind, record in _records(stream, 0):
        if kind == _FORMAT:
            number, length = unpack_from("<HH", record)
            formats[number] = _text(record[4:], length)
        elif kind == _STYLE:
            styles[len(styles)] = unpack_from("<H", record, 2)[0]
        elif kind == _SHEET:
            start, length = unpack_from("<I2xB", record)
            starts[_text(record[7:], length)] = start
    marks = marks_by_style(styles, formats)
    return {name: _details(_records(stream, start), marks) for name, start in starts.items()}


def _details(records: Iterator[tuple[int, bytes]], marks: Mapping[int, str]) -> Details:
    details = Details()
    for kind, record in records:
        if kind not in {_FORMULA, _NUMBER, _SHORT_NUMBER, _SHORT_NUMBERS, _BOOLEAN_OR_ERROR}:
            continue
        row, first = unpack_from("<HH", record)
        if kind == _BOOLEAN_OR_ERROR and record[7:8] == b"\x01":
            details.errors[row, first] = ERRORS.get(record[6], "#N/A")
        elif kind == _FORMULA and record[12:14] == b"\xff\xff" and record[6] == 2:
            details.errors[row, first] = ERRORS.get(record[8], "#N/A")
        for column, at in enumerate(range(4, len(record) - 2, 6) if kind == _SHORT_NUMBERS else [4], first):
            if mark := marks.get(unpack_from("<H", record, at)[0]):
                details.marks[row, column] = mark
    return details


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Of the workbook's head or of one sheet, without those of a chart inside it."""
    depth = 0
    while at + 4 <= len(stream):
        kind, size = unpack_from("<HH", stream, at)
        if (depth := depth + (kind == _BEGIN) - (kind == _END)) <= 0:
            return
        if depth == 1:
            yield kind, stream[at + 4 : at + 4 + size]
        at += 4 + size


def _text(data: bytes, length: int) -> str:
    is_wide = data[:1] == b"\x01"
    return (
        data[1 : 1 + 2 * length].decode("utf-16-le", "replace") if is_wide else data[1 : 1 + length].decode("latin-1")
    )
