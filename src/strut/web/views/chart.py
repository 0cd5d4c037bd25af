"""Choose the chart that fits a table: a line over time, bars for categories, or dots for two measures.

Every mark is one row's own figure. Nothing is summed or averaged here.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from strut.web.views.grid import Grid, is_number, written

MOST_BARS = 24
MOST_SERIES = 6
MOST_LABELS = 2
MOST_POINTS = 1000

_DATE = re.compile(r"(\d{4})(?:-(\d\d)|[- ]?Q([1-4]))?")
_YEAR = timedelta(days=365.2425)

Rows = Sequence[Sequence[Any]]


class Point(NamedTuple):
    x: float
    y: float
    label: str
    value: str


def chart_of(grid: Grid, order: Sequence[int], measure: int | None = None) -> dict[str, Any] | None:
    """It `fits` if it sums the table up. One that does not is shown only on request."""
    measures = [at for at, kind in enumerate(grid.kinds) if kind == "number"]
    labels = [at for at in range(len(grid.columns)) if at not in measures]
    across = None if labels or len(measures) < 2 else measures.pop(0)
    if not (grid.is_chartable and measures and (labels or across is not None)):
        return None
    chosen = measure if measure is not None and measure in measures else measures[0]
    rows = [row for row in map(grid.rows.__getitem__, order) if is_number(row[chosen])]
    if len(rows) < 2:
        return None
    drawn = _line(grid, rows, labels, chosen) if across is None else _dots(grid, rows, across, chosen)
    drawn = drawn or _bars(grid, rows, labels, chosen)
    # A list of documents is there to be opened, and figures that are all the same show nothing.
    is_telling = len({row[chosen] for row in rows}) > 1 and not (grid.places and len(labels) > MOST_LABELS)
    about = {"measure": chosen, "measures": measures, "title": grid.columns[chosen]}
    return drawn | about | {"fits": is_telling and drawn.get("fits", True)}


def _line(grid: Grid, rows: Rows, labels: Sequence[int], measure: int) -> dict[str, Any] | None:
    time = next((at for at in labels if all(_as_time(row[at]) is not None for row in rows)), None)
    if time is None:
        return None
    for split in (None, *(at for at in labels if at != time)):
        names = ["" if split is None else written(row[split], "text") for row in rows]
        times = {(name, row[time]) for name, row in zip(names, rows, strict=True)}
        if len(set(names)) > MOST_SERIES or len(times) < len(rows) or len(rows) <= 2 * len(set(names)):
            continue
        series: dict[str, list[Point]] = {}
        for name, row in zip(names, rows, strict=True):
            series.setdefault(name, []).append(_point(grid, _as_time(row[time]) or 0, row[time], row, measure))
        lines = [{"name": name, "points": _thinned(sorted(series[name]))} for name in sorted(series)]
        is_thinned = any(len(points) > MOST_POINTS for points in series.values())
        note = "Drawn from the highest and lowest figures of each stretch." if is_thinned else ""
        return {"kind": "line", "across": grid.columns[time], "series": lines, "note": note}
    return None


def _dots(grid: Grid, rows: Rows, across: int, measure: int) -> dict[str, Any] | None:
    rows = [row for row in rows if is_number(row[across])]
    some = rows[:: len(rows) // MOST_POINTS + 1]
    points = sorted(_point(grid, row[across], written(row[across], "number"), row, measure) for row in some)
    note = f"{len(some):,} of {len(rows):,} rows, evenly spaced." if len(some) < len(rows) else ""
    series = [{"name": "", "points": points}]
    return {"kind": "dots", "across": grid.columns[across], "series": series, "note": note} if points else None


def _bars(grid: Grid, rows: Rows, labels: Sequence[int], measure: int) -> dict[str, Any]:
    def names(columns: Sequence[int]) -> list[str]:
        return [" · ".join(written(row[at], "text") or "(none)" for at in columns) for row in rows[:MOST_BARS]]

    words_first = sorted(labels, key=lambda at: grid.kinds[at] != "text")
    options = [*([at] for at in words_first), words_first[:2]]
    naming = next((option for option in options if len(set(names(option))) == len(names(option))), None)
    used = naming or words_first[:1]
    points = [_point(grid, at, name, rows[at], measure) for at, name in enumerate(names(used))]
    return {
        "kind": "bars",
        "across": " and ".join(grid.columns[at] for at in used),
        "series": [{"name": "", "points": points}],
        "note": f"The first {MOST_BARS} of {len(rows):,} rows." if len(rows) > MOST_BARS else "",
        "fits": naming is not None and (len(rows) <= MOST_BARS or len(grid.columns) == 2),
    }


def _point(grid: Grid, x: float, label: object, row: Sequence[Any], measure: int) -> Point:
    return Point(x, row[measure], str(label), grid.shown(row[measure], measure))


def _as_time(value: object) -> float | None:
    """In years."""
    if match := _DATE.fullmatch(text := str(value)):
        months = int(match[2]) - 1 if match[2] else 3 * (int(match[3]) - 1) if match[3] else 0
        return int(match[1]) + months / 12 if 1800 <= int(match[1]) < 2200 and months < 12 else None
    with suppress(ValueError):
        if text[4:5] == "-":
            return 1970 + (datetime.fromisoformat(text).replace(tzinfo=None) - datetime(1970, 1, 1)) / _YEAR
    return None


def _thinned(points: list[Point]) -> list[Point]:
    """A long line keeps its ends, its peaks and its troughs."""
    if len(points) <= MOST_POINTS:
        return points
    size = 2 * len(points) // MOST_POINTS + 1
    stretches = (points[start : start + size] for start in range(0, len(points), size))
    kept = {pick(stretch, key=lambda point: point.y) for stretch in stretches for pick in (min, max)}
    return sorted(kept | {points[0], points[-1]})
