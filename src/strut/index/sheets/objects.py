"""Make a sheet of JSON objects: a column for each key, and for each key of a nested object."""

import json
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from strut.base.decoding import normalise
from strut.index.documents import Lines
from strut.index.sheets.sheet import BETWEEN, MOST_COLUMNS, Block, Sheet, StoredNumber, distinct_names, trimmed

FREE_CELLS, CELLS_PER_VALUE = 100_000, 30
"""Records that share few keys would make a table that is nearly all empty cells."""
DEEPEST = 3
LONGEST_PARENT = 100
MOST_NESTED_KEYS = 100
"""An object with more keys than this is a lookup table, and stays in one cell."""


class ObjectColumns:
    def __init__(self) -> None:
        self._keys: dict[str, int] = {}
        self._lists: set[int] = set()
        self._numbers: set[int] = set()
        self._blocks: list[Block] = []
        self._is_cut = False
        self._most_keys = MOST_COLUMNS

    def add(self, records: Sequence[Mapping[str, Any]], lines: Sequence[Lines] | range) -> None:
        """A `range` gives each record one line."""
        self.add_columns(self._columns(records, "", DEEPEST), lines)

    def add_columns(self, columns: Iterable[tuple[str, str | Sequence[Any]]], lines: Sequence[Lines] | range) -> None:
        """Each key comes with its values, or with its cells already joined."""
        texts: dict[int, str] = {}
        for key, values in columns:
            if key not in self._keys and len(self._keys) >= self._most_keys:
                self._is_cut = True
            else:
                at = self._keys.setdefault(key, len(self._keys))
                texts[at] = self._joined(at, values)
        if not lines:
            return
        empty = BETWEEN * (len(lines) - 1)
        sides = (lines, lines) if isinstance(lines, range) else (array("q", side) for side in zip(*lines, strict=True))
        self._blocks.append(Block([texts.get(at, empty) for at in range(len(self._keys))], *sides))

    def sheet(self, **more: Any) -> Sheet:
        notes = (
            [f"The records have too many different keys, so only {len(self._keys):,} are columns."]
            if self._is_cut
            else []
        )
        header = distinct_names([normalise(key) for key in self._keys])
        return Sheet(header, self._blocks, lists=self._lists, numbers=self._numbers, notes=notes, **more)

    def _columns(
        self, records: Sequence[Mapping[str, Any]], prefix: str, depth: int
    ) -> Iterator[tuple[str, list[Any]]]:
        keys = list(records[0])
        if len(set[str]().union(*records)) > len(keys):
            keys = list(dict.fromkeys(chain.from_iterable(records)))
        most = min(MOST_COLUMNS, (FREE_CELLS + CELLS_PER_VALUE * sum(map(len, records))) // len(records))
        if len(keys) > most:
            self._is_cut, self._most_keys = True, most
            keys = [key for key, _ in Counter(chain.from_iterable(records)).most_common(most)]
        for key in keys:
            values = _values(records, key)
            if depth and len(key) <= LONGEST_PARENT and dict in map(type, values):
                nested = [value if isinstance(value, dict) else {} for value in values]
                if len(set(chain.from_iterable(nested))) <= MOST_NESTED_KEYS:
                    yield from self._columns(nested, f"{prefix}{key}.", depth - 1)
                    values = [None if isinstance(value, dict) else value for value in values]
                    if values.count(None) == len(values):
                        continue
            yield prefix + key, values

    def _joined(self, column: int, values: str | Sequence[Any]) -> str:
        kinds = {type(values)} if isinstance(values, str) else set(map(type, values))
        if kinds & {float, StoredNumber}:
            self._numbers.add(column)
        if isinstance(values, str):
            return _cleaned(str(values))
        if list in kinds:
            self._lists.add(column)
        if kinds <= {int, float}:
            return BETWEEN.join(map(str, values))
        cells = values if kinds <= {str, StoredNumber} else list(map(_as_cell, values))
        text = BETWEEN.join(cells)
        return _cleaned(text if text.count(BETWEEN) == len(cells) - 1 else BETWEEN.join(map(normalise, cells)))


def flat_keys(record: Mapping[str, Any]) -> list[str]:
    """The columns that it gives, in order. None if a cell would hold an array or an object."""
    columns = list(ObjectColumns()._columns([record], "", DEEPEST))
    return [] if any(isinstance(value, list | dict) for _, (value,) in columns) else [key for key, _ in columns]


def _cleaned(cells: str) -> str:
    if cells.isascii() and "\r" not in cells and "\x1b" not in cells:
        return trimmed(cells)
    return BETWEEN.join(normalise(cell).strip() for cell in cells.split(BETWEEN))


def _values(records: Sequence[Mapping[str, Any]], key: str) -> list[Any]:
    try:
        return list(map(itemgetter(key), records))  # Twice as fast, and most records have every key.
    except KeyError:
        return [record.get(key) for record in records]


def _as_cell(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None or value in ([], {}) else json.dumps(value, ensure_ascii=False, default=str)
