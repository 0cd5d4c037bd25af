"""A chart's data, as Word and PowerPoint keep it beside the chart."""

import re
from contextlib import suppress
from datetime import date, timedelta
from xml.etree.ElementTree import Element

from strut.index.documents import Lines
from strut.index.readers.content import Table, text_table
from strut.index.readers.package import integer

DAY_ZERO = date(1899, 12, 30)


def chart_table(chart: Element, lines: Lines) -> Table | None:
    """A row for each category and a column for each series. `None` if the file keeps no values."""
    names: list[str] = []
    rows: dict[tuple[int, str], dict[int, str]] = {}
    for column, series in enumerate(chart.iter("ser")):
        names.append(" ".join(value.text or "" for value in series.iterfind("tx//v")) or f"Series {column + 1}")
        categories = _categories(series.find("cat")) or _points(series.find("xVal"))
        for at, number in (_points(series.find("val")) or _points(series.find("yVal"))).items():
            rows.setdefault((at, categories.get(at, "")), {})[column] = number
    if not rows:
        return None
    axes = [_title(axis) for kind in ("catAx", "dateAx", "valAx") for axis in chart.iter(kind)]
    has_categories = chart.find(".//catAx") is not None or chart.find(".//dateAx") is not None
    corner = axes.pop(0) if has_categories else ""
    body = [[label, *(values.get(at, "") for at in range(len(names)))] for (_, label), values in sorted(rows.items())]
    caption = ", ".join(filter(None, [*map(_title, chart.iterfind("chart")), *axes]))
    header = [corner or "Category", *names]
    return text_table([(row, lines) for row in [header, *body]], f"[Chart] {caption}".strip(), headed=True)


def _title(owner: Element) -> str:
    paragraphs = ("".join(text.text or "" for text in part.iter("t")) for part in owner.iterfind("title/tx//p"))
    return " ".join([*paragraphs, *(cached.text or "" for cached in owner.iterfind("title/tx//v"))]).strip()


def _categories(source: Element | None) -> dict[int, str]:
    """An outer level, such as a year above its quarters, is stated only where it begins."""
    inner, *outer = (
        [_points(level) for level in source.iter("lvl")] or [_points(source)] if source is not None else [{}]
    )
    for level in outer:
        above = ""
        for at in sorted(inner):
            above = level.get(at, above)
            inner[at] = f"{above} {inner[at]}"
    return inner


def _points(source: Element | None) -> dict[int, str]:
    if source is None:
        return {}
    code = source.findtext(".//formatCode")
    return {integer(point.get("idx")): _shown(point.findtext("v", ""), code) for point in source.iter("pt")}


def _shown(stored: str, format_code: str | None) -> str:
    """Only numbers have a format. A date is stored as a count of days, and a percentage as a fraction."""
    if format_code is None:
        return stored
    code = re.sub(r'"[^"]*"|\[[^\]]*\]|\\.', "", format_code[:100]).lower()
    with suppress(ValueError, OverflowError):
        number = float(stored)
        if re.search("yy|d|mmm", code):
            return (DAY_ZERO + timedelta(number)).isoformat()
        return f"{number * 100:.12g}%" if "%" in code else f"{number:.15g}"
    return stored
