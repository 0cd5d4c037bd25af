"""The `best-by` reducer: a group's best row for each metric, with any ties and conflicts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from strut.base.safe_text import listed
from strut.evidence.extraction import metric_names
from strut.evidence.operator_rows import Row, as_text
from strut.index.text.numbers_and_dates import as_date
from strut.tables.columns import Columns
from strut.tables.name_variants import merged
from strut.tables.reducers import Reducer, shown

UNSTATED = "a metric not named in"


@dataclass(frozen=True)
class _Entry:
    row: Row
    name: str
    value: float
    written: str


def winners(
    group: str, rows: Sequence[Row], columns: Columns, reducer: Reducer, values: Mapping[int, float]
) -> Iterator[Row]:
    """A row for each metric in the group. `values` has the figure of each row that has one, by position."""
    names = _contenders(group, rows, reducer)
    metric_key = next((key for key in metric_names.KEYS if key in columns), "metric")
    measured = [metric_names.plain_name(" ".join(items)) for items in columns[metric_key].items]
    spellings = merged(measured, metric_key)
    alike: dict[str, list[_Entry]] = {}
    for at, value in values.items():
        # Two results whose metric is not stated may be of two metrics, unless one table or section gives both.
        place = next((source.place.rpartition("/")[2] for source in rows[at].sources if source.page), None)
        place = place or (origin.document if (origin := rows[at].origin) else "the given rows")
        unstated = f"{UNSTATED} {place}{_table(rows[at])}" if metric_key in columns else ""
        entry = _Entry(rows[at], names[at], value, columns[reducer.key].items[at][0])
        alike.setdefault(spellings[measured[at]] or unstated, []).append(entry)
    for metric, entries in sorted(alike.items(), key=lambda pair: -len(pair[1])):
        lowest = metric_names.less_is_better(metric or reducer.key) if reducer.lowest is None else reducer.lowest
        yield _winner(metric, _on_one_scale(metric, entries), reducer.key, lowest=lowest)


def _winner(metric: str, entries: Sequence[_Entry], key: str, *, lowest: bool) -> Row:
    best = (min if lowest else max)(entry.value for entry in entries)
    top = [entry for entry in entries if entry.value == best]
    names, conflicts = list(dict.fromkeys(entry.name for entry in top)), _conflicts(entries)
    first = top[0].row
    is_date = as_date(top[0].written) is not None
    extreme = (("highest", "lowest"), ("latest", "earliest"))[is_date][lowest]
    figures = f"{metric or key} {top[0].written}, the {extreme} of {len(entries):,}"
    fields = {
        **(first.fields if len(names) == 1 else {}),
        **({"title": first.document.title} if first.document and len(names) == 1 else {}),
        **({"metric": metric} if metric else {}),
        "summary": f"{listed(names)}{' tie' if len(names) > 1 else ''}: {figures}",
        "value": top[0].written if is_date else best,
        "winners": names,
        "tie": len(names) > 1,
        "conflicts": list(conflicts),
        "documents": _documents(top),
    }
    cited = [*top, *(entry for conflicting in conflicts.values() for entry in conflicting)]
    return Row(fields=fields, sources=tuple(dict.fromkeys(source for entry in cited for source in entry.row.sources)))


def _conflicts(entries: Sequence[_Entry]) -> dict[str, list[_Entry]]:
    """The names for which documents give different values, with a row for each value."""
    by_name: dict[str, list[_Entry]] = {}
    for entry in entries:
        by_name.setdefault(entry.name, []).append(entry)
    conflicts = {}
    for name, named in by_name.items():
        by_value: dict[float, list[_Entry]] = {}
        for entry in named:
            by_value.setdefault(entry.value, []).append(entry)
        if len(by_value) > 1 and len({entry.row.origin for entry in named}) > 1:
            reports = [f"{shown(value)} in {listed(_documents(by_value[value]))}" for value in sorted(by_value)[::-1]]
            conflicts[f"{name}: {', '.join(reports)}"] = [same[0] for same in by_value.values()]
    return conflicts


def _documents(entries: Sequence[_Entry]) -> list[str]:
    return list(dict.fromkeys(entry.row.origin.document for entry in entries if entry.row.origin))


def _contenders(group: str, rows: Sequence[Row], reducer: Reducer) -> list[str]:
    """Each row's name: its first field of text that is not the group's or the metric's, or else its document."""

    def names_group(value: str, field: str) -> bool:
        return len(set(merged([group, value], field).values())) == 1

    fields = dict.fromkeys(
        name for row in rows if not row.document for name, value in row.fields.items() if isinstance(value, str)
    )
    others = [name for name in fields if name not in {reducer.key, "key_value", *metric_names.KEYS}]
    others.sort(key=lambda name: (name != reducer.label, name not in {"method", "model", "name"}))
    field = next(
        (name for name in others if not all(names_group(as_text(row.fields.get(name)), name) for row in rows)), ""
    )
    names = [as_text(row.fields.get(field)) or (row.origin.document if row.origin else row.id) for row in rows]
    spellings = merged(names, field or "id")
    return [spellings[name] for name in names]


def _table(row: Row) -> str:
    match = re.match(
        r"Table \w+", "".join(heading for source in row.sources[:1] for heading in source.headings[-1:]), re.I
    )
    return f", {match[0]}" if match else ""


def _on_one_scale(metric: str, entries: Sequence[_Entry]) -> Sequence[_Entry]:
    """Turn fractions into percentages where documents mix them, such as 0.83 and 83."""
    largest: dict[object, float] = {}
    for entry in entries:
        largest[entry.row.origin] = max(entry.value, largest.get(entry.row.origin, entry.value))
    if not (metric_names.is_share(metric) and 10 < max(largest.values()) <= 100):
        return entries
    return [
        _Entry(entry.row, entry.name, round(entry.value * 100, 10), entry.written)
        if largest[entry.row.origin] <= 1 and "%" not in entry.written
        else entry
        for entry in entries
    ]
