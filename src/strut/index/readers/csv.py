"""Read CSV and TSV as spreadsheets save them: any delimiter, a title above the header, and local number formats."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import PurePath

from strut.base.decoding import decode_lines
from strut.base.errors import Unreadable
from strut.index.documents import Document, Lines, Problem, TextLimit
from strut.index.readers.records import LONGEST_RECORD, RecordReader
from strut.index.text.numbers_and_dates import column_reader, is_ambiguous_date

SAMPLE_ROWS = 2000
MOST_EXPANSION = 300
"""A survey with long questions for column names, and digits for answers, comes to about 100."""
DELIMITERS = ",;\t|"

_NOT_DATA = re.compile(r"sep=.?|```\w*")
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?|summe|gesamt", re.IGNORECASE)
_UNIT = re.compile(r"[$€£%]|\([^()]{1,12}\)|\[[^\[\]]{1,12}\]")
_DATE_COLUMN = re.compile(r"(?:\b|_)(?:date|created|updated|modified|due)(?:\b|_)", re.IGNORECASE)
_DAY_NUMBER = re.compile(r"[34]\d{4}(?:\.\d+)?")

Row = tuple[list[str], Lines]


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    delimiter = max(DELIMITERS, key=lambda candidate: _regularity(data, candidate))
    sample = list(islice(_rows(data, delimiter), SAMPLE_ROWS))
    if not sample:
        return
    start = _header_at(sample)
    header = sample[start][0]
    names = _column_names(header)
    columns: list[list[str]] = [[] for _ in names]
    for cells, _ in sample[start + 1 :]:
        for column, cell in zip(columns, cells, strict=False):
            column.append(cell)
    _check_expansion(data, delimiter, names)
    readers = [column_reader(column, decimal_comma=delimiter == ";") for column in columns]
    for name, column, reader in zip(names, columns, readers, strict=True):
        yield from _ambiguities(name, [reader(cell) for cell in column if cell])

    records = RecordReader(path)
    for cells, lines in islice(_rows(data, delimiter), start + 1, None):
        if any(cells[len(names) :]):
            yield Problem(f"line {lines[0]} has {len(cells)} cells under {len(names)} column names")
        if _is_total(cells):
            yield Problem(f"line {lines[0]} is a total, and is left out")
        elif cells != header and not all(_UNIT.fullmatch(cell) for cell in cells if cell):
            yield records.document(_record(names, readers, cells), lines)


def _check_expansion(data: bytes, delimiter: str, names: Sequence[str]) -> None:
    """Every record is written out with its column names. This comes first, so that no table is indexed in part."""
    if max(map(len, names)) > MOST_EXPANSION:
        rows = (zip(names, cells, strict=False) for cells, _ in _rows(data, delimiter))
        TextLimit(len(data), MOST_EXPANSION).check(sum(len(name) for row in rows for name, cell in row if cell))


def _ambiguities(name: str, cells: Sequence[str]) -> Iterator[Problem]:
    if ambiguous := next(filter(is_ambiguous_date, cells), None):
        yield Problem(f"column {name}: {ambiguous} may have the day or the month first, so it is kept as text")
    if cells and _DATE_COLUMN.search(name) and all(map(_DAY_NUMBER.fullmatch, cells)):
        yield Problem(f"column {name}: {cells[0]} may be a spreadsheet's day number; save it as a date to compare it")


def _is_total(cells: Sequence[str]) -> bool:
    label, *figures = filter(None, cells)
    return _TOTAL.fullmatch(label) is not None and "" in cells and not any(map(str.isalpha, "".join(figures)))


def _rows(data: bytes, delimiter: str) -> Iterator[Row]:
    """Rows that hold anything, with their cells trimmed."""
    reader = csv.reader(decode_lines(data), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    first = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]) and not _NOT_DATA.fullmatch("".join(cells)):
                yield cells, (first, reader.line_num)
            first = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"from line {first} on: {error}") from None


def _regularity(data: bytes, delimiter: str) -> tuple[int, int]:
    """The right delimiter gives many rows the same number of cells, and more than one."""
    widths = Counter(len(cells) for cells, _ in islice(_rows(data, delimiter), 50) if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_at(rows: Sequence[Row]) -> int:
    """A title or a note above the table fills fewer cells than the rows of the table do."""
    filled = [sum(map(bool, cells)) for cells, _ in rows[:50]]
    usual = sorted(filled)[len(filled) * 3 // 4]
    return next(index for index, count in enumerate(filled) if count >= usual or count > max(2, usual * 0.6))


def _column_names(header: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return names


def _record(names: Sequence[str], readers: Sequence[Callable[[str], str]], cells: Sequence[str]) -> dict[str, object]:
    record: dict[str, object] = {name: read(cell) for name, read, cell in zip(names, readers, cells, strict=False)}
    return record | {f"column {number}": cell for number, cell in enumerate(cells[len(names) :], len(names) + 1)}
