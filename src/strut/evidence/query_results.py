"""A query's result as an answer gives it: headings, records, and the answer in the fewest words."""

from collections.abc import Collection, Sequence
from itertools import chain, repeat

from strut.evidence.operator_rows import Row
from strut.index.sheets.sheet import distinct_names
from strut.tables.table import Result, Value

MOST_ITEMS = 100
WIDEST_ITEM = 3
"""Of a row with more columns, the first stands for all."""


def headings_of(result: Result) -> list[str]:
    """A column that is given as written goes by its own name."""
    plain = {column.written: column.name for table in result.tables for column in table.columns}
    return list(distinct_names([plain.get(name, name) for name in result.columns]))


def records_of(result: Result, headings: Sequence[str], truths: Collection[int], sources: Sequence[Row]) -> list[Row]:
    """`truths` are the columns that hold a yes or no. Each record also has the `key_value` and `value` of `aggregate`."""
    records = []
    for values, source in zip(result.rows, chain(sources, repeat(Row())), strict=False):
        cells = [_tidied(value, is_truth=at in truths) for at, value in enumerate(values)]
        group = " / ".join("unassigned" if cell is None else str(cell) for cell in cells[:-1]) or "all"
        aggregate = {"key_value": group, "value": cells[-1]} if len(cells) <= WIDEST_ITEM else {}
        fields = aggregate | dict(zip(headings, cells, strict=True))
        records.append(source.but(fields=fields, sources=source.sources[:1]))
    return records


def short_answer_of(rows: Sequence[Row], headings: Sequence[str]) -> str | None:
    if not rows:
        return "none"
    shown = headings if len(headings) <= WIDEST_ITEM else headings[:1]
    cells = [[row.fields[heading] for heading in shown] for row in rows]
    if len(rows) == 1 < len(headings) and all(isinstance(rows[0].fields[name], int | float) for name in headings):
        return ", ".join(f"{name}: {rows[0].fields[name]}" for name in headings)
    items = list(dict.fromkeys(filter(None, map(_item, cells))))
    return ", ".join([*items[:MOST_ITEMS], *(["…"] if items[MOST_ITEMS:] else [])]) or None


def _item(cells: Sequence[object]) -> str:
    first, *rest = [" ".join(str(cell).split()) for cell in cells if cell is not None] or [""]
    return f"{first}: {' / '.join(rest)}" if rest else first


def _tidied(value: Value, *, is_truth: bool) -> Value:
    """Without the noise of binary fractions."""
    if is_truth and value is not None:
        return "yes" if value else "no"
    if not isinstance(value, float):
        return value
    rounded = round(value, 6) if abs(value) >= 1 else float(f"{value:.6g}")
    return int(rounded) if rounded.is_integer() else rounded
