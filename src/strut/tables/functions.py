"""The SQL functions that people and models reach for and SQLite lacks, and those with which views read cells."""

import json
import math
import re
import sqlite3
import statistics
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from strut.index.sheets.cells import (
    figure_in,
    is_empty,
    items_in,
    moment_in,
    month_number,
    numbers_in,
    seconds_in,
    value_of,
)
from strut.index.sheets.units import known_unit
from strut.index.storage.table_store import PREFIX
from strut.index.text.numbers_and_dates import MONTHS, number_of
from strut.tables.views import BY_LENGTH_OF_TIME

_YEAR = re.compile(r"(?<!\d)(?:1\d|2[0-9])\d\d(?!\d)")
_DAY = re.compile(r"(?<![\d:])\d\d?(?![\d:])")


def fold(text: object) -> str:
    """In lower case, without accents, with one kind of dash, quote and space."""
    letters = unicodedata.normalize("NFKD", str(text)).casefold().translate(str.maketrans("–—−‐‘’“”", "----''\"\""))
    return " ".join(re.sub("[\u0300-\u036f]", "", letters).split())


def _number(value: object, place: int = 1) -> float | None:
    if not isinstance(value, str):
        return value if isinstance(value, int | float) and place == 1 else None
    numbers = numbers_in(value)
    return numbers[place - (place > 0)] if place and abs(place) <= len(numbers) else None


def _date_part(place: int, value: object) -> int | None:
    """The year, month or day of a date, or of a text that has only some of them."""
    text = str(value)
    if moment := moment_in(text, None if place else True):
        parts = moment[: len("2000-01-01")].split("-")
        return int(parts[place]) if place < len(parts) else None
    if place == 0:
        return int(year[0]) if (year := _YEAR.search(text)) else None
    month = next(filter(None, map(month_number, re.findall(r"[A-Za-z]+", text))), None)
    if place == 1:
        return month
    return int(day[0]) if month and (day := _DAY.search(text)) else None


def _split_part(text: object, separator: str, place: int) -> str:
    parts = str(text).split(separator)
    return parts[place - (place > 0)] if place and abs(place) <= len(parts) else ""


def _items(cell: str) -> str | None:
    return (
        ", ".join(item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in items_in(cell))
        or None
    )


def _unit(cell: str, decimal: str, bare_is_one: int) -> str | None:
    figure = figure_in(cell, decimal)
    return figure.unit if figure and (figure.unit or bare_is_one) else None


def _extreme(choose: Callable[..., object], *values: Any) -> object:
    return choose((value for value in values if value is not None), default=None)


SCALARS: dict[str, Callable[..., Any]] = {
    "fold": fold,
    "number": _number,
    "figure": lambda text: figure.value if (figure := figure_in(str(text))) else None,
    "version_number": lambda text: number_of("version", str(text)),
    "seconds": lambda text: seconds_in(str(text)),
    "year": partial(_date_part, 0),
    "month": partial(_date_part, 1),
    "day": partial(_date_part, 2),
    "month_name": lambda value: MONTHS[month - 1].title() if (month := _date_part(1, value)) else None,
    "quarter": lambda value: (month + 2) // 3 if (month := _date_part(1, value)) else None,
    "regexp": lambda pattern, text: re.search(pattern, str(text)) is not None,
    "split_part": _split_part,
    "len": lambda text: len(str(text)),
    f"{PREFIX}number": value_of,
    f"{PREFIX}unit": _unit,
    f"{PREFIX}usual_unit": lambda cell: None if is_empty(cell) else known_unit(cell) or cell,
    f"{PREFIX}items": _items,
    f"{PREFIX}array": lambda cell: json.dumps(items_in(cell), ensure_ascii=False),
}
"""Each gives NULL if an argument is NULL."""
_TAKING_NULLS: dict[str, Callable[..., Any]] = {
    "concat": lambda *values: "".join(str(value) for value in values if value is not None),
    "greatest": partial(_extreme, max),
    "least": partial(_extreme, min),
    f"{PREFIX}date": lambda cell, day_first: moment_in(cell, None if day_first is None else bool(day_first)),
}
_MATHEMATICS: dict[str, Callable[..., float]] = {
    "sqrt": math.sqrt,
    "power": math.pow,
    "pow": math.pow,
    "exp": math.exp,
    "ln": math.log,
    "log10": math.log10,
    "floor": math.floor,
    "ceil": math.ceil,
    "ceiling": math.ceil,
}
"""Only some builds of SQLite have these."""


def _quantile(values: Sequence[float], share: float) -> float:
    if not 0 <= share <= 1:
        raise ValueError("the share is out of range")
    ordered = sorted(values)
    below, rest = divmod(share * (len(ordered) - 1), 1)
    low = ordered[int(below)]
    return low + rest * (ordered[int(below) + 1] - low) if rest else low


def _variance(values: Sequence[float], *, of_sample: bool) -> float | None:
    mean, divisor = statistics.fmean(values), len(values) - of_sample
    return math.fsum((value - mean) ** 2 for value in values) / divisor if divisor else None


def _deviation(values: Sequence[float], *, of_sample: bool) -> float | None:
    variance = _variance(values, of_sample=of_sample)
    return None if variance is None else math.sqrt(variance)


def _correlation(one: Sequence[float], other: Sequence[float]) -> float | None:
    with suppress(statistics.StatisticsError):
        return statistics.correlation(one, other)
    return None


AGGREGATES: dict[str, Callable[..., Any]] = {
    "median": lambda values: _quantile(values, 0.5),
    "percentile": lambda values, percent: _quantile(values, percent[0] / 100),
    **dict.fromkeys(
        ["percentile_cont", "quantile", "quantile_cont"], lambda values, share: _quantile(values, share[0])
    ),
    **dict.fromkeys(["stddev", "stddev_samp", "stdev"], partial(_deviation, of_sample=True)),
    **dict.fromkeys(["variance", "var_samp"], partial(_variance, of_sample=True)),
    "stddev_pop": partial(_deviation, of_sample=False),
    **dict.fromkeys(["var_pop", "variance_pop"], partial(_variance, of_sample=False)),
    "mode": lambda values: Counter(values).most_common(1)[0][0],
    "corr": _correlation,
    "string_agg": lambda values, separator: separator[0].join(map(str, values)),
}
"""Each is given the values of each argument, in the rows where none is NULL."""


class _Aggregate:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._rows: list[tuple[Any, ...]] = []

    def step(self, *values: Any) -> None:
        if None not in values:
            self._rows.append(values)

    def inverse(self, *values: Any) -> None:
        if None not in values:
            self._rows.remove(values)

    def value(self) -> Any:
        columns = ([row[at] for row in self._rows] for at in range(len(self._rows[0]))) if self._rows else None
        return self._function(*columns) if columns else None

    finalize = value


def add_functions(connection: sqlite3.Connection) -> None:
    built_in = {name for (name,) in connection.execute("SELECT name FROM pragma_function_list")}
    missing = {name: function for name, function in _MATHEMATICS.items() if name not in built_in}
    for name, function in (SCALARS | missing).items():
        connection.create_function(name, -1, partial(_unless_null, function), deterministic=True)
    for name, function in _TAKING_NULLS.items():
        connection.create_function(name, -1, function, deterministic=True)
    for name, function in AGGREGATES.items():
        connection.create_window_function(name, -1, partial(_Aggregate, function))
    connection.create_collation(BY_LENGTH_OF_TIME, _by_length_of_time)


def _unless_null(function: Callable[..., Any], *values: Any) -> Any:
    return None if None in values else function(*values)


def _by_length_of_time(one: str, other: str) -> int:
    first, second = seconds_in(one), seconds_in(other)
    if first is None or second is None:
        return (first is None) - (second is None) or (one > other) - (one < other)
    return (first > second) - (first < second)
