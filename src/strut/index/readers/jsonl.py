"""Read JSON Lines as a table. A bad line is reported, and the rest are read."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from pathlib import PurePath
from typing import Any

from strut.base.decoding import decode
from strut.index.documents import Lines, Problem
from strut.index.readers.json import tables_in
from strut.index.readers.jsonl_template import columns_in
from strut.index.readers.records import LONGEST_RECORD
from strut.index.sheets.objects import ObjectColumns
from strut.index.sheets.sheet import Sheet, StoredNumber

PIECE = 500_000
"""Characters to parse at once."""

_SPREAD_OUT = re.compile(r"\s*(?:\[|\{[ \t]*\n)")


def read(data: bytes, path: PurePath) -> Iterator[Sheet | Problem]:
    text = decode(data)
    if _SPREAD_OUT.match(text):
        with suppress(ValueError, RecursionError):
            if sheets := tables_in(text):
                yield from sheets
                return
    columns, problems = ObjectColumns(), list[Problem]()
    for piece, numbers in _pieces(text):
        if joined := columns_in(piece, len(numbers)):
            columns.add_columns(joined.items(), numbers)
            continue
        records, lines = _records(piece, numbers, problems, numbers_as_text=True)
        if records:
            columns.add(records, lines)
        yield from problems
        problems.clear()
    yield columns.sheet(originals=(record for piece in _pieces(text) for record in _records(*piece, [])[0]))


def _pieces(text: str) -> Iterator[tuple[str, range]]:
    """Each with the numbers of its lines."""
    start, number = 0, 1
    while start < len(text):
        end = text.find("\n", start + PIECE) + 1 or len(text)
        numbers = range(number, number + text.count("\n", start, end - 1) + 1)
        yield text[start:end], numbers
        start, number = end, numbers.stop


def _records(
    piece: str, numbers: range, problems: list[Problem], *, numbers_as_text: bool = False
) -> tuple[list[dict[str, Any]], list[Lines] | range]:
    lines = piece.removesuffix("\n").split("\n")
    if records := _at_once(lines, numbers_as_text=numbers_as_text):
        return records, numbers
    parsed = ((at, _record(line, at, problems)) for at, line in zip(numbers, lines, strict=True))
    found = {at: record for at, record in parsed if record is not None}
    return list(found.values()), [(at, at) for at in found]


def _at_once(lines: list[str], *, numbers_as_text: bool) -> list[dict[str, Any]] | None:
    """A number that is only to become a cell need not be parsed, unless it is inside an array."""
    text = ",".join(lines)
    whole, fraction = (str, StoredNumber) if numbers_as_text and "[" not in text else (None, None)
    with suppress(ValueError, RecursionError):
        if len(text) <= LONGEST_RECORD:
            records: list[dict[str, Any]] = json.loads(f"[{text}]", strict=False, parse_int=whole, parse_float=fraction)
            if len(records) == len(lines) and all(map(isinstance, records, repeat(dict))):
                return records
    return None


def _record(line: str, number: int, problems: list[Problem]) -> dict[str, Any] | None:
    if len(line) > LONGEST_RECORD:
        problems.append(Problem(f"line {number} is longer than the limit of {LONGEST_RECORD:,} characters"))
    elif (line := line.strip().removesuffix(",")) and not line.startswith(("//", "#", "```")):
        try:
            if isinstance(record := json.loads(line, strict=False), dict):
                return record
            raise ValueError("another kind of value")
        except RecursionError:
            problems.append(Problem(f"line {number} is nested too deeply"))
        except ValueError as error:
            problems.append(Problem(f"line {number} is not a JSON object ({getattr(error, 'msg', error)})"))
    return None
