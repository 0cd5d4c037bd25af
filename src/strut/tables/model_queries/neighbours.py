"""Find how a table's rows follow one another in time, for a question that compares each with the one before."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from strut.tables.model_queries.expectations import Expectations
from strut.tables.samples import ColumnSample, TableSample
from strut.tables.table import quoted

PERIODS = ("year", "quarter", "month", "week", "day")

_ANY_PERIOD = "|".join(PERIODS)
_PERIOD_BEFORE = re.compile(
    rf"\b(?:previous|preceding|prior) ({_ANY_PERIOD})\b|\b({_ANY_PERIOD}) (?:before\b|(?:on|over) \2\b)"
)
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}

Time = tuple[int | str, ...]


def pairing_of(sample: TableSample, expected: Expectations) -> str | None:
    """The condition on which `a` is the row before `b`. `None` if the rows do not follow one another."""
    times = _times(sample, _period(expected))
    if times is None:
        return "b.rowid = a.rowid + 1"
    series = None if _are_distinct(times) else _series(sample, times)
    if not sample.is_whole or not (series or _are_distinct(times)):
        return None
    runs: dict[str, list[Time]] = {}
    for at, time in enumerate(times):
        runs.setdefault(str(series.cells[at]) if series else "", []).append(time)
    name = quoted(series.column.name) if series else ""
    steps = {_step(run) for run in runs.values() if len(run) > 1}
    if steps not in ({1}, {-1}):
        has_years = any(own.column.name == "year" and own.column.type == "integer" for own in sample.columns)
        is_yearly = has_years and times == _times(sample, "year")
        return "b.year = a.year + 1" + (f" AND b.{name} = a.{name}" if series else "") if is_yearly else None
    if not series:
        return f"b.rowid = a.rowid {'+' if steps == {1} else '-'} 1"
    nearest, side = ("MIN", ">") if steps == {1} else ("MAX", "<")
    table = quoted(sample.table.name)
    return f"b.rowid = (SELECT {nearest}(rowid) FROM {table} WHERE {name} = a.{name} AND rowid {side} a.rowid)"


def repeated_period(expected: Expectations) -> str | None:
    """The period that the question steps by, if several rows are in the same one."""
    period = _period(expected)
    times = _times(expected.samples[0], period) if period and len(expected.samples) == 1 else None
    return period if expected.compares_neighbours and times and not _are_distinct(times) else None


def _period(expected: Expectations) -> str | None:
    match = _PERIOD_BEFORE.search(" ".join(expected.words))
    return (match[1] or match[2]) if match else None


def _times(sample: TableSample, period: str | None) -> list[Time] | None:
    """Each row's time, no more exact than the period. `None` if no column tells it."""
    by_name = {own.column.name: own for own in sample.columns if own.column.type != "date"}
    wanted = PERIODS[: PERIODS.index(period) + 1] if period else PERIODS
    named = [by_name[name] for name in wanted if name in by_name]
    dates = next((own for own in sample.columns if own.column.type == "date"), None)
    if dates and period not in by_name:
        return [_start(str(cell or ""), period) for cell in dates.cells]
    return list(zip(*(map(_position, own.cells) for own in named), strict=True)) if named else None


def _start(moment: str, period: str | None) -> Time:
    """`moment` is in ISO form, and may lack its day."""
    with suppress(ValueError):
        if period == "week":
            return tuple(date.fromisoformat(moment[:10]).isocalendar()[:2])
        if period == "quarter":
            return int(moment[:4]), (int(moment[5:7]) - 1) // 3
    return (moment[: {"year": 4, "month": 7, "day": 10}.get(period or "")],)


def _position(cell: object) -> int | str:
    text = str(cell or "")
    if match := re.fullmatch(r"\D*(\d{1,9})", text):
        return int(match[1])
    return _MONTHS.get(text[:3].lower(), text) if text.isalpha() else text


def _step(times: Sequence[Time]) -> int:
    """1 if they rise, -1 if they fall, and 0 if neither. Names such as "Monday" are taken in the file's order."""
    if any(isinstance(part, str) and part[:1].isalpha() for time in times for part in time):
        return 1
    keys = [[f"{part:>12}" if isinstance(part, int) else part for part in time] for time in times]
    return 1 if keys == sorted(keys) else -1 if keys == sorted(keys, reverse=True) else 0


def _are_distinct(values: Sequence[object]) -> bool:
    return len(set(values)) == len(values)


def _series(sample: TableSample, times: Sequence[Time]) -> ColumnSample | None:
    """The column that tells apart the rows of one time, such as their store. Most of its values must recur."""
    columns = (own for own in sample.columns if own.column.type == "text" or own.column.name.endswith(("id", *PERIODS)))
    for own in columns:
        if 2 * len(own.counts) <= len(times) and _are_distinct(list(zip(map(str, own.cells), times, strict=True))):
            return own
    return None
