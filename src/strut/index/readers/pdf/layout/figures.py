"""Gather the scattered labels of a chart or a diagram, which would otherwise be read as tables and headings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from strut.index.readers.pdf.layout.parts import FIGURE_CAPTION, ITEM, NUMBERED, Part
from strut.index.readers.pdf.layout.reading_order import is_prose
from strut.index.readers.pdf.tables.table import CAPTION, Table

FEWEST_TICKS = 4
FEWEST_LABELS = 4
WIDEST_GAP = 10
"""In ems, between the labels of one figure."""

_CODE = ("Algorithm", "Listing")
_TICK = re.compile(r"[$€£]?(-?\d[\d,]{0,12}(?:\.\d+)?) ?[%kKM]?")


def with_figures(parts: Sequence[Part], body: float) -> list[Part]:
    """`body` is the size of the running text. A table or a paragraph inside a figure stays what it is."""
    kinds = {at: "chart" for at, part in enumerate(parts) if _is_uncaptioned_chart(parts, at)}
    for at, part in enumerate(parts):
        if part.kind != "margin" and FIGURE_CAPTION.match(part.text) and not part.text.startswith(_CODE):
            above = _above_caption(parts, at, body)
            labels = [place for place in above if _is_labels(parts[place])]
            if _has_axis([parts[place] for place in above]):
                kinds |= dict.fromkeys(above, "chart")
            elif _is_diagram([parts[place] for place in labels], body):
                kinds |= dict.fromkeys(labels, "diagram")
    gathered: list[Part] = []
    for kind, run in groupby(enumerate(parts), lambda pair: kinds.get(pair[0])):
        members = [part for _, part in run]
        lines = [line for part in members for line in part.lines]
        if not kind:
            gathered += members
        elif len(lines) == 1 and not members[0].table:
            gathered.append(Part("paragraph", lines))
        else:
            gathered.append(Part("chart" if kind == "chart" else "diagram", lines))
    return gathered


def _above_caption(parts: Sequence[Part], caption: int, body: float) -> range:
    """A heading at the top may be that of a section which opens with the figure."""
    start = caption
    while start and not _ends_figure(parts[start - 1], body):
        gap = parts[start].lines[0][0].baseline - parts[start - 1].lines[-1][0].baseline
        is_captioned = start > 1 and parts[start - 1].table and CAPTION.match(parts[start - 2].text)
        if (
            is_captioned
            or gap < -WIDEST_GAP * body
            or (gap > WIDEST_GAP * body and not parts[start - 1].lines[0][0].table)
        ):
            break
        start -= 1
    is_section = parts[start].kind == "heading" and parts[start].size >= body
    return range(start + is_section, caption)


def _ends_figure(part: Part, body: float) -> bool:
    text = part.text
    if part.kind == "margin" or part.is_caption:
        return True
    if part.table or part.size < 0.93 * body:
        return False
    if part.kind == "heading":
        return NUMBERED.match(text) is not None
    is_wrapped = len(part.lines) > 1 and len(part.lines[0]) == 1 and is_prose(part.lines[0][0])
    return is_wrapped or text.endswith((".", ":")) or ITEM.match(text) is not None


def _is_labels(part: Part) -> bool:
    sentences = sum(any(map(is_prose, line)) for line in part.lines)
    return 4 * sentences < len(part.lines) and not (part.table and _is_regular(part.table))


def _is_regular(table: Table) -> bool:
    filled = [bool(cell) for row in table.rows for cell in row.cells]
    is_framed = table.header and all(table.header[-1]) and all(row.cells[0] for row in table.rows)
    return len(table.rows) > 2 and sum(filled) > (0.5 if is_framed else 0.7) * len(filled)


def _is_diagram(labels: Sequence[Part], body: float) -> bool:
    """A few short lines in the size of the text may as well be the text's."""
    is_set_apart = any(part.table for part in labels) or 2 * sum(part.size != body for part in labels) > len(labels)
    return is_set_apart and sum(len(part.table.rows if part.table else part.lines) for part in labels) >= FEWEST_LABELS


def _is_uncaptioned_chart(parts: Sequence[Part], at: int) -> bool:
    table, near = parts[at].table, parts[max(at - 1, 0) : at + 2]
    if not table or _is_regular(table) or any(CAPTION.match(part.text) for part in near):
        return False
    return any(0 in ticks for ticks in _axes([parts[at]]))


def _has_axis(parts: Sequence[Part]) -> bool:
    """A table may count down too, but then it has a header, and its other cells are filled."""
    return any(_axes([part for part in parts if not (part.table and part.table.header and _is_regular(part.table))]))


def _axes(parts: Sequence[Part]) -> Iterator[list[float]]:
    """Numbers, one under another, that fall by equal steps or by equal factors."""
    columns: defaultdict[int, list[float]] = defaultdict(list)
    for cell in (cell for part in parts for line in part.lines for cell in line):
        if tick := _TICK.fullmatch(cell.text):
            columns[round(cell.right / 4)].append(float(tick[1].replace(",", "")))
    for ticks in columns.values():
        for start in range(len(ticks) - FEWEST_TICKS + 1):
            if _falls_evenly(run := ticks[start : start + FEWEST_TICKS]):
                yield run


def _falls_evenly(ticks: Sequence[float]) -> bool:
    steps = {round(above - below, 6) for above, below in pairwise(ticks)}
    factors = {round(above / below, 6) if below else 0 for above, below in pairwise(ticks)}
    return min(steps) > 0 and (len(steps) == 1 or len(factors) == 1)
