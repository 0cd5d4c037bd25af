"""Bar chart data for an answer that has one figure per group."""

from dataclasses import dataclass

from strut.evidence.operator_output import View
from strut.evidence.operator_rows import as_text

MAX_BARS = 40


@dataclass(frozen=True)
class Bar:
    label: str
    value: str
    share: float
    """The bar's length as a fraction of the longest."""


@dataclass(frozen=True)
class Chart:
    title: str
    bars: list[Bar]


def chart_of(table: View) -> Chart | None:
    """None if the rows can't be compared, as with winners, whose values come from different metrics."""
    rows, key = table.rows or (), "value" if "value" in table.columns else "count"
    if not table.counts or len(rows) < 2 or "key_value" not in table.columns or "winners" in table.columns:
        return None
    values = [value for row in rows if isinstance(value := row.fields.get(key), int | float) and value >= 0]
    if len(values) < len(rows) or not (longest := max(values)):
        return None
    bars = [
        Bar(as_text(row.fields["key_value"]), f"{round(value, 2):,}", value / longest)
        for row, value in zip(rows[:MAX_BARS], values, strict=False)
    ]
    part = f", for the first {MAX_BARS} of {len(rows):,} groups" if len(rows) > MAX_BARS else " for each group"
    return Chart(f"{table.columns[key].capitalize()}{part}", bars)
