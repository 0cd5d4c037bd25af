"""A table of any length. The server sorts it, and the page gets a few rows at a time."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from strut.evidence.operator_rows import Row, as_text
from strut.presentation.csv_export import table_as_csv

Kind = Literal["number", "ordinal", "text"]
"""An `ordinal`, such as a year or an id, is a number that names something and measures nothing."""

LONGEST_CELL = 600
MOST_SOURCES = 6
MOST_DECIMALS = 8
"""A column with more holds quotients, such as averages, and is shown rounded."""

_ORDINAL = re.compile(r"(?:^|[\W_])(?:id|no|rank|year|quarter|month|week|zip|postcode|code|line|page)$", re.IGNORECASE)
_MEASURE = re.compile(r"(?:^|[\W_])(?:per|sum|count|total|avg|value)(?:[\W_]|$)", re.IGNORECASE)
_YEARS = range(1800, 2200)
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")
_DIGITS = re.compile(r"\d+")


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


@dataclass
class Grid:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    places: Sequence[Sequence[Any]] = ()
    """For each row, the sources or the document that it opens."""
    notes: Sequence[str] = ()
    is_chartable: bool = True
    _orders: dict[tuple[int, bool], list[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Sequence[Row], columns: Mapping[str, str]) -> "Grid":
        """With no columns, the rows are passages."""
        places = [row.sources or ([row.document] if row.document else []) for row in rows]
        if not columns:
            cells = [[row.origin.document if row.origin else None, row.wording, round(row.score, 2)] for row in rows]
            return cls(["document", "text", "score"], cells, places, is_chartable=False)
        values = ({"score": row.score} | (row.origin._asdict() if row.origin else {}) | row.fields for row in rows)
        cells = [[own.get(name) for name in columns] for own in values]
        # The values of winners come from different metrics.
        return cls(list(columns.values()), cells, places, is_chartable="winners" not in columns)

    @cached_property
    def kinds(self) -> list[Kind]:
        return [_kind(name, [row[at] for row in self.rows], at) for at, name in enumerate(self.columns)]

    @cached_property
    def decimals(self) -> list[int | None]:
        """How many each column of figures is shown with, so that they line up."""
        columns = ([row[at] for row in self.rows] if kind == "number" else [] for at, kind in enumerate(self.kinds))
        return [_decimals([cell for cell in cells if isinstance(cell, float) and cell]) for cells in columns]

    def shown(self, cell: object, column: int) -> str:
        if isinstance(cell, int | float) and (decimals := self.decimals[column]):
            return f"{Decimal(f'{cell:.15g}' if isinstance(cell, float) else cell):,.{decimals}f}"
        return written(cell, self.kinds[column])

    def order(self, sort: int | None, *, descending: bool) -> Sequence[int]:
        """Empty cells come last in either direction."""
        if sort is None or not 0 <= sort < len(self.columns):
            return range(len(self.rows))
        if (sort, descending) not in self._orders:
            cells = [row[sort] for row in self.rows]
            filled = [at for at, cell in enumerate(cells) if cell not in (None, "")]
            filled.sort(key=lambda at: _sort_key(cells[at]), reverse=descending)
            self._orders[sort, descending] = [*filled, *(at for at, cell in enumerate(cells) if cell in (None, ""))]
        return self._orders[sort, descending]

    def page(self, positions: Sequence[int]) -> dict[str, Any]:
        rows = [
            {
                "cells": [self.shown(cell, column) for column, cell in enumerate(self.rows[at])],
                "exact": [written(cell, "number") if isinstance(cell, float) else None for cell in self.rows[at]],
                "places": list(map(place_view, self.places[at][:MOST_SOURCES])) if self.places else [],
            }
            for at in positions
        ]
        columns = [{"name": name, "kind": kind} for name, kind in zip(self.columns, self.kinds, strict=True)]
        return {"columns": columns, "rows": rows, "total": len(self.rows), "notes": self.notes}

    def as_csv(self, positions: Sequence[int]) -> str:
        return table_as_csv(self.columns, (self.rows[at] for at in positions))


def written(value: object, kind: Kind) -> str:
    """As text, since JavaScript would round a large integer. Only the noise of binary fractions is rounded here."""
    if kind == "number" and isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:,.15g}"
    text = as_text(value)
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…"


def place_view(place: Any) -> dict[str, str]:
    """What the page sends back to open a source, a hit or a document."""
    return {
        "corpus": place.corpus,
        "document": place.document,
        "path": place.path,
        "chash": getattr(place, "chash", ""),
    }


def _kind(name: str, cells: Sequence[object], position: int) -> Kind:
    filled = [cell for cell in cells if cell not in (None, "")]
    if not filled or not all(map(is_number, filled)):
        return "text"
    if _MEASURE.search(name) or not all(isinstance(cell, int) for cell in filled):
        return "number"
    are_years = position == 0 and len(filled) > 1 and all(cell in _YEARS for cell in filled)
    return "ordinal" if are_years or _ORDINAL.search(name) else "number"


def _decimals(figures: Sequence[float]) -> int | None:
    """Rounding leaves the smallest figure three digits. With None, each is written as it is."""
    texts = [f"{figure:.15g}" for figure in figures]
    if not texts or any("e" in text for text in texts):
        return None
    if (most := max(len(text.partition(".")[2]) for text in texts)) <= MOST_DECIMALS:
        return most
    return max(2, 2 - math.floor(math.log10(min(map(abs, figures)))))


def _sort_key(cell: object) -> tuple[int, float, str]:
    """Numbers come before text, in which "item 2" comes before "item 10"."""
    if isinstance(cell, int | float):
        return 0, cell, ""
    if isinstance(cell, str) and _DECIMAL.fullmatch(cell):
        return 0, float(cell), cell
    return 1, 0, _DIGITS.sub(lambda digits: digits[0].zfill(12), as_text(cell).casefold())
