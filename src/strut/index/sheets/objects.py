"""Make a sheet of JSON objects: a column for each key, and for each key of a nested object."""

import json
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from strut.base.decoding import normalise
from strut.index.documents import Lines
from strut.index.sheets.sheet import BETWEEN, Block, Sheet, distinct_names

MOST_KEYS = 1024
DEEPEST = 3
LONGEST_PARENT = 100
MOST_NESTED_KEYS = 100
"""An object with more keys than this is a lookup table, and stays in one cell."""


class ObjectColumns:
    def __init__(self) -> None:
        self._keys: dict[str, int] = {}
        self._lists: set[int] = set()
        self._blocks: list[Block] = []
        self._is_cut = False

    def add(self, records: Sequence[Mapping[str, Any]], lines: Sequence[Lines] | range) -> None:
        """A `range` gives each record one line."""
        self.add_columns(self._columns(records, "", DEEPEST), lines)

    def add_columns(self, columns: Iterable[tuple[str, Sequence[Any]]], lines: Sequence[Lines] | range) -> None:
        texts: dict[int, str] = {}
        for key, values in columns:
            if key not in self._keys and len(self._keys) == MOST_KEYS:
                self._is_cut = True
            else:
                at = self._keys.setdefault(key, len(self._keys))
                texts[at] = self._joined(at, values)
        if not lines:
            return
        empty = BETWEEN * (len(lines) - 1)
        first, last = (lines, lines) if isinstance(lines, range) else zip(*lines, strict=True)
        self._blocks.append(
            Block([texts.get(at, empty) for at in range(len(self._keys))], array("q", first), array("q", last))
        )

    def sheet(self, **more: Any) -> Sheet:
        notes = [f"Only the first {MOST_KEYS:,} keys are columns."] if self._is_cut else []
        header = distinct_names([normalise(key) for key in self._keys])
        return Sheet(header, self._blocks, lists=self._lists, notes=notes, **more)

    def _columns(
        self, records: Sequence[Mapping[str, Any]], prefix: str, depth: int
    ) -> Iterator[tuple[str, list[Any]]]:
        keys = list(records[0])
        if len(set[str]().union(*records)) > len(keys):
            keys = list(dict.fromkeys(chain.from_iterable(records)))
        self._is_cut |= len(keys) > MOST_KEYS
        for key in keys[:MOST_KEYS]:
            values = [record.get(key) for record in records]
            if depth and len(key) <= LONGEST_PARENT and dict in map(type, values):
                nested = [value if isinstance(value, dict) else {} for value in values]
                if len(set(chain.from_iterable(nested))) <= MOST_NESTED_KEYS:
                    yield from self._columns(nested, f"{prefix}{key}.", depth - 1)
                    values = [None if isinstance(value, dict) else value for value in values]
                    if values.count(None) == len(values):
                        continue
            yield prefix + key, values

    def _joined(self, column: int, values: Sequence[Any]) -> str:
        kinds = set(map(type, values))
        if list in kinds:
            self._lists.add(column)
        if kinds <= {int, float}:
            return BETWEEN.join(map(str, values))
        cells = values if kinds == {str} else list(map(_as_cell, values))
        text = BETWEEN.join(map(str.strip, cells))
        if text.isascii() and text.count(BETWEEN) == len(cells) - 1 and "\r" not in text and "\x1b" not in text:
            return text
        return BETWEEN.join(normalise(cell).strip() for cell in cells)


def _as_cell(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None or value in ([], {}) else json.dumps(value, ensure_ascii=False, default=str)
