"""Read JSON. An array of objects is a table. Any other file is configuration, and has a table too if it is mostly one."""

import json
import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.base.limited_process import MEGABYTE
from strut.index.documents import Lines, Problem
from strut.index.readers import CODE, Part
from strut.index.sheets.objects import ObjectColumns
from strut.index.sheets.sheet import BLOCK_ROWS, Sheet

DEEPEST = 2
"""How many objects may lie around an array, as in `{"data": {"orders": [...]}}`."""

_BETWEEN_VALUES = re.compile(r"(?:[\s,:]+|//.*|```\w*|/\*[\s\S]*?\*/)*+")
_STARTS_RECORDS = re.compile(r"\[\s*\{")
_decode_at = json.JSONDecoder(strict=False).raw_decode


def read(data: bytes, path: PurePath) -> Iterator[Part]:
    text, sheets = decode(data), []
    try:
        sheets = tables_in(text)
    except (ValueError, RecursionError) as error:
        if _STARTS_RECORDS.match(text, _skip(text, 0)):
            yield Problem(f"its records can't be read as a table: {error}")
    if sheets and not sheets[0].name:
        yield from sheets
        return
    try:
        if len(data) > CODE.megabytes * MEGABYTE:
            raise Unreadable(f"larger than the limit of {CODE.megabytes} MB for JSON that is no table")
        yield from CODE.read(data, path)
        yield from (replace(sheet, is_in_text=True) for sheet in sheets)
    except Unreadable:
        if not sheets:
            raise
        yield from sheets


def tables_in(text: str) -> list[Sheet]:
    """An array inside an object is named after its key. Comments and a comma at an array's end are passed over."""
    scanner, start = _Scanner(text), _skip(text, 0)
    if not text.startswith(("[", "{"), start):
        return []
    end = scanner.value(start, "", DEEPEST)
    if text.startswith("{", start) and _skip(text, end) < len(text):
        scanner = _Scanner(text)
        scanner.records(start, "")
    elif _skip(text, end) < len(text):
        raise json.JSONDecodeError("More follows the array", text, _skip(text, end))
    return scanner.sheets if 2 * scanner.covered > end - start else []


class _Scanner:
    """Goes through the text once, and parses one record at a time. Each method returns where its value ends."""

    def __init__(self, text: str) -> None:
        self.sheets: list[Sheet] = []
        self.covered = 0
        self._text = text
        self._line, self._counted = 1, 0

    def value(self, start: int, name: str, depth: int) -> int:
        text = self._text
        if text.startswith("[", start):
            end = self.records(start + 1, name)
            if not text.startswith("]", end):
                raise json.JSONDecodeError("The array is not closed", text, end)
            return end + 1
        if not (depth and text.startswith("{", start)):
            return int(_decode_at(text, start)[1])
        position = _skip(text, start + 1)
        while not text.startswith("}", position):
            key, position = _decode_at(text, position)
            position = _skip(text, self.value(_skip(text, position), str(key) or "data", depth - 1))
        return position + 1

    def records(self, start: int, name: str) -> int:
        text, columns, starts, others = self._text, ObjectColumns(), array("q"), 0
        records: list[dict[str, Any]] = []
        lines: list[Lines] = []
        position = _skip(text, start)
        while position < len(text) and text[position] != "]":
            record, end = _decode_at(text, position)
            if isinstance(record, dict):
                starts.append(position)
                records.append(record)
                lines.append((self._line_at(position), self._line_at(end)))
            others += not isinstance(record, dict) and record is not None
            position = _skip(text, end)
            if len(records) == BLOCK_ROWS:
                columns.add(records, lines)
                records, lines = [], []
        if records:
            columns.add(records, lines)
        if (
            starts
            and not others
            and (sheet := columns.sheet(name=name, originals=(_decode_at(text, at)[0] for at in starts))).header
        ):
            self.sheets.append(sheet)
            self.covered += position - start
        return position

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return self._line


def _skip(text: str, position: int) -> int:
    match = _BETWEEN_VALUES.match(text, position)
    return match.end() if match else position
