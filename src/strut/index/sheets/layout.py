"""Find the tables among the rows of a CSV file or a worksheet, with their titles, headers and footnotes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from textwrap import shorten
from typing import NamedTuple

from strut.base.safe_text import one_line, only_if
from strut.index.documents import Lines
from strut.index.readers.table_shape import looks_like_header
from strut.index.sheets.cells import is_empty
from strut.index.sheets.headers import (
    MOST_HEADER_ROWS,
    YEAR,
    has_names_below,
    header_names,
    header_start,
    heads_figures,
    is_data,
    is_units_row,
)
from strut.index.sheets.rows import SAMPLE, Row, cell_at, figure_columns, is_band, is_figure
from strut.index.sheets.sheet import Sheet, StoredNumber, distinct_names, packed

LONGEST_TITLE = 300
_FOOTNOTE = re.compile(
    r"[*†#]|(?:sources?|notes?|generated|exported|printed|copyright|end of)\b|©|\(?\d+ (?:rows?|records?)\b|(?:\S+ ){7}",
    re.IGNORECASE,
)


@dataclass
class Region:
    """One table. Its rows still have every column of the file."""

    columns: range
    titles: list[Row]
    header: list[Row]
    body: list[Row]
    units: dict[int, str] = field(default_factory=dict)
    after_gap: set[Lines] = field(default_factory=set)
    """The rows that follow an empty one."""
    footnotes: Sequence[Row] = ()

    def figure_columns(self) -> set[int]:
        return figure_columns(self.body)

    def sheet(self, *, is_whole: bool = True) -> Sheet:
        """Unless it `is_whole`, more rows will be added, so it keeps even the columns that are empty so far."""
        names, groups = header_names(self.header, self.columns.stop)
        sections = self._sections() if is_whole else {}
        rows = [row for row in self.body if row.lines not in sections]
        kept = [at for at in self.columns if not is_whole or names[at] or any(cell_at(row, at) for row in rows)]
        header, cells = [names[at] for at in kept], [[cell_at(row, at) for at in kept] for row in rows]
        if sections:
            header.append("section")
            section, in_sections = "", iter(cells)
            for row in self.body:
                if row.lines in sections:
                    section = sections[row.lines]
                else:
                    next(in_sections).append(section)
        return Sheet(
            distinct_names(header),
            packed([(own, row.lines) for own, row in zip(cells, rows, strict=True)], len(header)),
            title=_summary(self.titles),
            groups={to: groups[at] for to, at in enumerate(kept) if groups[at]},
            units={to: self.units[at] for to, at in enumerate(kept) if at in self.units},
            numbers={at for at in range(len(kept)) if any(isinstance(own[at], StoredNumber) for own in cells)},
            notes=[
                *only_if(not self.header, "No row names the columns, so they are numbered."),
                *_about(self.footnotes),
            ],
        )

    def _sections(self) -> dict[Lines, str]:
        """Rows that only name the rows below them. A record with empty cells looks the same, but does not come first."""
        first, figures = self.columns.start, self.figure_columns()
        bands = {row.lines: row.cells[first] for row in self.body if figures and is_band(row)}
        alone = bands | {
            row.lines: row.cells[first] for row in self.body if len(row.filled) == 1 and cell_at(row, first)
        }
        if len(self.columns) < 2 or len(alone) < 2 or self.body[0].lines not in alone or self.body[-1].lines in alone:
            return {}
        is_marked = all(lines in self.after_gap or lines in bands for lines in alone)
        is_apart = not any(row.lines in alone and below.lines in alone for row, below in pairwise(self.body))
        is_wide = len(self.columns) > 2 and 3 * len(alone) <= len(self.body)
        return alone if is_apart and (is_marked or (is_wide and not any(map(is_figure, alone.values())))) else {}


class Layout(NamedTuple):
    regions: list[Region]
    loose: list[Row]
    """Titles, notes and whatever else is in no table."""


def find_layout(rows: Sequence[Row], *, is_whole: bool = True) -> Layout:
    """Empty rows are among the `rows`. Unless they are the `is_whole` file, the last table goes on after them."""
    layout = Layout([], [])
    width = max((len(row.cells) for row in rows), default=0)
    for columns in _side_by_side(rows, width) if is_whole else [range(width)]:
        part = rows
        if len(columns) < width:
            part = [
                Row([""] * columns.start + list(row.cells[columns.start : columns.stop]), row.lines) for row in rows
            ]
        regions = list(_stacked(part, columns, layout.loose))
        for region in regions if is_whole else regions[:-1]:
            region.footnotes = footnotes_of(region.body, columns, region.after_gap)
            del region.body[len(region.body) - len(region.footnotes) :]
            layout.loose.extend(region.footnotes)
        layout.regions.extend(regions)
    return layout


def footnotes_of(rows: Sequence[Row], columns: range, after_gap: set[Lines]) -> Sequence[Row]:
    """The last rows, if they are unlike records, and read as notes or stand apart."""
    width, above = len(columns), rows[: len(rows) // 2 + 1][:SAMPLE]
    figures = figure_columns(above)
    labels = [at for at in columns if at not in figures and all(cell_at(row, at) for row in above)]

    def is_remark(row: Row) -> bool:
        """Its words may be spread over several cells."""
        is_sparse = 2 * len(row.filled) <= width and not all(cell_at(row, at) for at in labels)
        return len(figures) > 1 and is_sparse and not any(map(is_figure, row.filled))

    count = next((at for at, row in enumerate(reversed(rows)) if len(row.filled) > 1 and not is_remark(row)), 0)
    for start, row in enumerate(rows[len(rows) - count :], len(rows) - count):
        is_apart = row.lines in after_gap or (len(row.cells) == 1 and width > 2) or (count > 1 and is_remark(row))
        if not is_figure(row.filled[0]) and (is_apart or _FOOTNOTE.match(row.filled[0])):
            return rows[start:]
    return []


def _about(footnotes: Sequence[Row]) -> list[str]:
    """A footnote may say what the figures mean, and a record that was taken for one should not vanish."""
    return only_if(footnotes, f"Below the table, and no part of it: “{_summary(footnotes)}”")


def _summary(rows: Sequence[Row]) -> str:
    """Cut between words, so that what is left of a secret is still known as one."""
    return shorten(one_line(" ".join(cell for row in rows for cell in row.filled)), LONGEST_TITLE, placeholder="…")


def _side_by_side(rows: Sequence[Row], width: int) -> list[range]:
    """An empty column parts two tables if they differ in height or repeat a name. Otherwise it is only a space."""
    used = {at for row in rows for at, cell in enumerate(row.cells) if cell}
    runs = [list(run) for is_used, run in groupby(range(width), used.__contains__) if is_used]
    if len(runs) < 2:
        return [range(runs[0][0], runs[0][-1] + 1)] if runs else []
    parts = [range(runs[0][0], runs[0][-1] + 1)]
    for run in runs[1:]:
        right = range(run[0], run[-1] + 1)
        left_rows, right_rows = (_wide_rows(rows, columns) for columns in (parts[-1], right))
        if left_rows and len(right_rows) > 1 and _are_apart(left_rows, right_rows):
            parts.append(right)
        else:
            parts[-1] = range(parts[-1].start, right.stop)
    return parts


def _wide_rows(rows: Sequence[Row], columns: range) -> list[Row]:
    parts = (Row(row.cells[columns.start : columns.stop], row.lines) for row in rows)
    return [row for row in parts if len(row.filled) > 1]


def _are_apart(left: Sequence[Row], right: Sequence[Row]) -> bool:
    has_labels = 0 not in figure_columns(right[1:]) or left[0].cells[0] == right[0].cells[0]
    differ = (left[0].lines, left[-1].lines) != (right[0].lines, right[-1].lines)
    return has_labels and (differ or not set(left[0].filled).isdisjoint(right[0].filled))


def _stacked(rows: Sequence[Row], columns: range, loose: list[Row]) -> Iterator[Region]:
    """The rows after an empty one start another table only if they have a header of their own."""
    runs = [list(run) for is_filled, run in groupby(rows, lambda row: any(row.cells)) if is_filled]
    widths = [_usual_width(run) for run in runs]
    widest = max(widths, default=0)
    region: Region | None = None
    waiting: list[list[Row]] = []
    for number, (run, width) in enumerate(zip(runs, widths, strict=True)):
        is_details = region is None and widest > 1 and number + 1 < len(runs) and _is_details(run, width, widest)
        if (width == 1 and widest > 1) or is_details:
            waiting.append(run)
            continue
        start = header_start(run, width)
        titles = [row for above in waiting for row in above] + run[:start]
        if region is None or _starts_table(run[start:], region, has_title=bool(titles)):
            if region:
                yield region
            region = _region(columns, titles, run[start:])
            loose += titles
        else:
            _extend(region, [*waiting, run])
        waiting = []
    if region:
        _extend(region, waiting)
        yield region
    else:
        loose += (row for run in waiting for row in run)


def _extend(region: Region, runs: Sequence[Sequence[Row]]) -> None:
    names = [row.cells for row in region.header]
    for run in runs:
        region.after_gap.add(run[0].lines)
        region.body += (row for row in run if row.cells not in names)


def _usual_width(rows: Sequence[Row]) -> int:
    counts = sorted(len(row.filled) for row in rows[:SAMPLE])
    # The header may be the only full row.
    return max(counts[len(counts) * 3 // 4], len(rows[0].filled))


def _is_details(rows: Sequence[Row], width: int, widest: int) -> bool:
    """Whether the rows are labels and values above the table, such as who exported it and when."""
    is_labelled = all(len(row.filled) == 1 or row.filled[0].endswith(":") for row in rows)
    is_narrow = width == 2 < widest and len(rows) <= 12 and not (len(rows) > 1 and heads_figures(rows))
    return is_labelled or is_narrow


def _starts_table(rows: Sequence[Row], region: Region, *, has_title: bool) -> bool:
    first = rows[0]
    if region.header and first.cells == region.header[-1].cells:
        return has_title
    if len(rows) < 2 or is_data(rows) or any(is_figure(cell) and not YEAR.fullmatch(cell) for cell in first.filled):
        return False
    if not region.body:
        return len(first.filled) > len(region.header[0].filled) or heads_figures(rows)
    is_text_for_figures = any(not is_empty(cell_at(first, at)) for at in region.figure_columns())
    is_other_width = len(first.filled) != _usual_width(region.header or region.body)
    is_header = looks_like_header([row.filled for row in rows[:SAMPLE]])
    return (
        heads_figures(rows)
        or (is_text_for_figures and (has_title or is_other_width))
        or (is_header and (has_title or is_other_width))
    )


def _region(columns: range, titles: list[Row], rows: Sequence[Row]) -> Region:
    height = 0 if is_data(rows) else 1
    while 0 < height < min(MOST_HEADER_ROWS, len(rows) - 1) and has_names_below(rows[height - 1], rows[height:]):
        height += 1
    region = Region(columns, titles, list(rows[:height]), [])
    if height and len(rows) > height + 1 and is_units_row(rows[height], rows[height + 1 :]):
        region.units = {at: cell.strip("()[]") for at, cell in enumerate(rows[height].cells) if not is_empty(cell)}
        height += 1
    if body := rows[height:]:
        _extend(region, [body])
    return region
