"""The keys that some records have, and what each holds, for reading a question or an operator's arguments.

Beside the records' own keys there are `year(KEY)` and `month(KEY)` of a date, and `count(KEY)` of a list.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from strut.index.catalog.document_metadata import PEOPLE, Aspects, bare, items_of, key_of
from strut.index.text.numbers_and_dates import as_date, as_number
from strut.index.text.strip_markup import plain
from strut.index.text.terms import STOP_WORDS, stem
from strut.tables.records import is_a_list, table_of
from strut.tables.table import Table

SAMPLE = 500
DOCUMENTS = "documents"

Kind = Literal["date", "number", "text"]

_KINDS: dict[str, Kind] = {"integer": "number", "real": "number", "time": "number", "date": "date"}
_DERIVED = re.compile(r"(year|month|count)\((.+)\)")
_MAIN_DATE = re.compile(r"creat|^date$|opened|publish")


@dataclass(frozen=True)
class Column:
    key: str
    cells: Sequence[str | list[str] | None]
    type: str = ""
    """Of a typed table's column. Otherwise its cells decide."""

    @cached_property
    def kind(self) -> Kind:
        if self.type:
            return _KINDS.get(self.type, "text")
        sample = [cell for cell in self.cells if cell and isinstance(cell, str)][:SAMPLE]
        if 2 * sum(self._date(cell) is not None for cell in sample) > len(sample):
            return "date"
        is_numeric = 2 * sum(as_number(cell) is not None for cell in sample) > len(sample)
        return "number" if is_numeric and not self.is_list else "text"

    @cached_property
    def is_list(self) -> bool:
        return self.type == "list" if self.type else is_a_list(self.key, self.cells)

    @cached_property
    def items(self) -> list[list[str]]:
        """For each record, the distinct values that it counts under. None if it lacks the key."""
        known: dict[str, list[str]] = {}
        return [
            list(dict.fromkeys(item for part in _parts(cell) for item in known.get(part) or self._learn(part, known)))
            for cell in self.cells
        ]

    @cached_property
    def tallies(self) -> Counter[str]:
        return Counter(item for items in self.items for item in items)

    def _learn(self, part: str, known: dict[str, list[str]]) -> list[str]:
        text = plain(part)
        if self.kind == "date":
            known[part] = [self._date(text) or text]
        elif self.is_list or "status" in self.key or PEOPLE.search(self.key):
            known[part] = [bare(self.key, item) or item for item in items_of(self.key, text)]
        else:
            known[part] = [text]
        return known[part]

    def _date(self, text: str) -> str | None:
        return as_date(text) or as_date(bare(self.key, text))


class Columns:
    def __init__(self, records: Sequence[Aspects], types: Mapping[str, str] | None = None) -> None:
        self.records = records
        self._types = types or {}
        self.filled = Counter(key for record in records for key, value in record.items() if value)
        self._columns: dict[str, Column] = {}

    def __contains__(self, key: str) -> bool:
        return source_of(key) in self.filled

    def __getitem__(self, key: str) -> Column:
        if key not in self._columns:
            derived = _DERIVED.fullmatch(key)
            cells = self._derive(*derived.groups()) if derived else [record.get(key) for record in self.records]
            self._columns[key] = Column(key, cells, self._types.get(key, ""))
        return self._columns[key]

    @cached_property
    def main_date(self) -> str | None:
        """The date that is meant when none is named."""
        dates = [key for key, _ in self.filled.most_common() if self[key].kind == "date"]
        return next(filter(_MAIN_DATE.search, dates), dates[0] if dates else None)

    def named(self, words: str) -> str | None:
        """The key that a few words stand for: `status` for "their statuses", `year(created)` for "year"."""
        if (key := key_of(words)) in self:
            return key
        stems = _stems(words)
        if (unit := next((word for word in ("year", "month") if word in stems), None)) and unit not in self:
            rest = " ".join(word for word in stems if word not in {unit, "date"})
            date = self.named(rest.replace("creation", "created")) if rest else self.main_date
            return f"{unit}({date})" if date and self[date].kind == "date" else None
        return next((key for key, _ in self.filled.most_common() if stems and _stems(key) == stems), None)

    def table(self, keys: Iterable[str]) -> Table:
        """These keys of the records, to query. Under this name, the same SQL also runs on the table of all documents."""
        sources = sorted({source_of(key) for key in keys} & self.filled.keys())
        return table_of([{key: record.get(key) for key in sources} for record in self.records], DOCUMENTS)

    def _derive(self, function: str, key: str) -> list[str | list[str] | None]:
        if function == "count":
            return [str(len(items)) if items else None for items in self[key].items]
        length = len("2020" if function == "year" else "2020-01")
        return [date[:length] if items and (date := as_date(items[0])) else None for items in self[key].items]


def derivation(key: str) -> tuple[str, str]:
    """`year` and `created` for `year(created)`. A plain key has no function."""
    return (derived[1], derived[2]) if (derived := _DERIVED.fullmatch(key)) else ("", key)


def source_of(key: str) -> str:
    return derivation(key)[1]


def _parts(cell: str | list[str] | None) -> list[str]:
    return [part for part in ([cell] if isinstance(cell, str) else cell or []) if part]


def _stems(words: str) -> list[str]:
    filler = STOP_WORDS | {"each", "per", "field", "value"}
    return [stem(word) for word in re.findall(r"[^\W_]+", words.lower()) if word not in filler]
