"""Find the tables among the rows of a CSV file or a worksheet, with their titles, headers and footnotes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise, zip_longest
from textwrap import shorten
from typing import NamedTuple

from strut.base.safe_text import one_line, only_if
from strut.index.documents import Lines
from strut.index.readers.table_shape import Spanned, looks_like_header
from strut.index.sheets.cells import figure_in, is_empty, moment_in
from strut.index.sheets.sheet import Sheet, distinct_names, packed
from strut.index.sheets.units import known_unit

SAMPLE = 50
MOST_REMARKS = 12
MOST_HEADER_ROWS = 3
LONGEST_TITLE = 300

_PERIOD = re.compile(r"(?:19|20)\d\d(?:\.0)?")
_BRACKETED = re.compile(r"\([^()]{1,12}\)|\[[^\[\]]{1,12}\]")
_FOOTNOTE = re.compile(
    r"[*†#]|(?:sources?|notes?|generated|exported|printed|copyright|end of)\b|©|\(?\d+ (?:rows?|records?)\b|(?:\S+ ){7}",
    re.IGNORECASE,
)


class Row(NamedTuple):
    cells: Sequence[str]
    lines: Lines

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell and not isinstance(cell, Spanned)]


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
        return _figure_columns(self.body)

    def sheet(self, *, is_whole: bool = True) -> Sheet:
        """Unless it `is_whole`, more rows will be added, so it keeps even the columns that are empty so far."""
        names, groups = _names(self.header, self.columns.stop)
        sections = self._sections() if is_whole else {}
        rows = [row for row in self.body if row.lines not in sections]
        kept = [at for at in self.columns if not is_whole or names[at] or any(_cell(row, at) for row in rows)]
        header, cells = [names[at] for at in kept], [[_cell(row, at) for at in kept] for row in rows]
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
            notes=[
                *only_if(not self.header, "No row names the columns, so they are numbered."),
                *_about(self.footnotes),
            ],
        )

    def _sections(self) -> dict[Lines, str]:
        """Rows that only name the rows below them. A record with empty cells looks the same, but does not come first."""
        first, figures = self.columns.start, self.figure_columns()
        bands = {row.lines: row.cells[first] for row in self.body if figures and _is_band(row)}
        alone = bands | {row.lines: row.cells[first] for row in self.body if len(row.filled) == 1 and _cell(row, first)}
        if len(self.columns) < 2 or len(alone) < 2 or self.body[0].lines not in alone or self.body[-1].lines in alone:
            return {}
        is_marked = all(lines in self.after_gap or lines in bands for lines in alone)
        is_apart = not any(row.lines in alone and below.lines in alone for row, below in pairwise(self.body))
        is_wide = len(self.columns) > 2 and 3 * len(alone) <= len(self.body)
        return alone if is_apart and (is_marked or (is_wide and not any(map(_is_figure, alone.values())))) else {}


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
    figures = _figure_columns(above)
    labels = [at for at in columns if at not in figures and all(_cell(row, at) for row in above)]

    def is_remark(row: Row) -> bool:
        """Its words may be spread over several cells."""
        is_sparse = 2 * len(row.filled) <= width and not all(_cell(row, at) for at in labels)
        return len(figures) > 1 and is_sparse and not any(map(_is_figure, row.filled))

    count = next((at for at, row in enumerate(reversed(rows)) if len(row.filled) > 1 and not is_remark(row)), 0)
    for start, row in enumerate(rows[len(rows) - count :], len(rows) - count):
        is_apart = row.lines in after_gap or (len(row.cells) == 1 and width > 2) or (count > 1 and is_remark(row))
        if not _is_figure(row.filled[0]) and (is_apart or _FOOTNOTE.match(row.filled[0])):
            return rows[start:]
    return []


def _about(footnotes: Sequence[Row]) -> list[str]:
    """A footnote may say what the figures mean, and a record that was taken for one should not vanish."""
    return only_if(footnotes, f"Below the table, and no part of it: “{_summary(footnotes)}”")


def _summary(rows: Sequence[Row]) -> str:
    """Cut between words, so that what is left of a secret is still known as one."""
    return shorten(one_line(" ".join(cell for row in rows for cell in row.filled)), LONGEST_TITLE, placeholder="…")


def _is_band(row: Row) -> bool:
    """Whether it is one merged cell, or repeats one text as an export of such a cell does."""
    cells = list(filter(None, row.cells))
    return len(cells) > 1 and len(set(cells)) == 1 and not _is_figure(cells[0]) and not is_empty(cells[0])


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
    has_labels = 0 not in _figure_columns(right[1:]) or left[0].cells[0] == right[0].cells[0]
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
        start = _header_start(run, width)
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
    is_narrow = width == 2 < widest and len(rows) <= 12 and not (len(rows) > 1 and _heads_figures(rows))
    return is_labelled or is_narrow


def _header_start(rows: Sequence[Row], width: int) -> int:
    """A title or a note above the table fills fewer cells than the table's rows do."""
    counts = (len(row.filled) for row in rows)
    start = next(at for at, count in enumerate(counts) if count >= width or count > max(2, width * 0.6))
    while start + 2 < len(rows) and rows[start].filled[0].endswith(":") and not rows[start].filled[-1].endswith(":"):
        start += 1
    # Remarks may be spread over several cells, but a fuller row names the figures.
    first = next((at for at in range(start, min(start + MOST_REMARKS, len(rows))) if _is_data(rows[at:])), start)
    if (
        first >= start + MOST_HEADER_ROWS
        and len(rows[first - 1].filled) > len(rows[start].filled)
        and _names_all(rows[first - 1 :])
    ):
        return first - 1
    # The first full row may be a record that has more cells than the header.
    while start and len(rows[start - 1].filled) > 1 and _is_data(rows[start:]) and _is_data(rows[start - 1 :]):
        start -= 1
    highest = max(0, start - MOST_HEADER_ROWS + 1)
    while start > highest and _is_above_columns(rows[start - 1], rows[start:]):
        start -= 1
    return start


def _is_above_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row with few cells is a part of the header: it names groups of columns, or all but the first."""
    places = [at for at, cell in enumerate(row.cells) if cell and not isinstance(cell, Spanned)]
    first = next(at for at, cell in enumerate(below[0].cells) if cell)
    if row.filled[0].endswith(":") or not all(_PERIOD.fullmatch(cell) or not _is_figure(cell) for cell in row.filled):
        return False
    if _is_data(below):
        return places != [first]
    return places[-1] > first + 1 or (places[0] > first and len(row.cells) > 2)


def _starts_table(rows: Sequence[Row], region: Region, *, has_title: bool) -> bool:
    first = rows[0]
    if region.header and first.cells == region.header[-1].cells:
        return has_title
    if (
        len(rows) < 2
        or _is_data(rows)
        or any(_is_figure(cell) and not _PERIOD.fullmatch(cell) for cell in first.filled)
    ):
        return False
    if not region.body:
        return len(first.filled) > len(region.header[0].filled) or _heads_figures(rows)
    is_text_for_figures = any(not is_empty(_cell(first, at)) for at in region.figure_columns())
    is_other_width = len(first.filled) != _usual_width(region.header or region.body)
    is_header = looks_like_header([row.filled for row in rows[:SAMPLE]])
    return (
        _heads_figures(rows)
        or (is_text_for_figures and (has_title or is_other_width))
        or (is_header and (has_title or is_other_width))
    )


def _region(columns: range, titles: list[Row], rows: Sequence[Row]) -> Region:
    height = 0 if _is_data(rows) else 1
    while 0 < height < min(MOST_HEADER_ROWS, len(rows) - 1) and _has_names_below(rows[height - 1], rows[height:]):
        height += 1
    region = Region(columns, titles, list(rows[:height]), [])
    if height and len(rows) > height + 1 and _is_units(rows[height], rows[height + 1 :]):
        region.units = {at: cell.strip("()[]") for at, cell in enumerate(rows[height].cells) if not is_empty(cell)}
        height += 1
    if body := rows[height:]:
        _extend(region, [body])
    return region


def _has_names_below(row: Row, below: Sequence[Row]) -> bool:
    names = [cell for cell, under in zip_longest(row.cells, below[0].cells, fillvalue="") if under]
    has_groups = not all(names[1:]) or any(name == after for name, after in pairwise(names))
    if not has_groups or _is_units(below[0], below[1:]) or _is_data(below):
        return False
    is_sparse = len(row.filled) <= 0.6 * len(names) or any(isinstance(cell, Spanned) for cell in row.cells)
    return _heads_figures(below) or (is_sparse and looks_like_header([row.cells for row in below[:SAMPLE]]))


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    figures = _figure_columns(below)
    cells = [cell for cell in row.filled if not is_empty(cell)]
    is_units = all((known_unit(cell) or _BRACKETED.fullmatch(cell)) and not _is_figure(cell) for cell in cells)
    return is_units and any(_cell(row, at) in cells for at in figures) and len(cells) <= len(figures) + 1


def _heads_figures(rows: Sequence[Row]) -> bool:
    """Whether the first row has a name above most columns of figures."""
    figures = _figure_columns(rows[1:])
    return 2 * sum(_names_figures(rows, at) for at in figures) > len(figures)


def _names_all(rows: Sequence[Row]) -> bool:
    figures = _figure_columns(rows[1:])
    return (
        len(figures) > 1
        and all(_names_figures(rows, at) for at in figures)
        and len(set(rows[0].filled)) == len(rows[0].filled)
    )


def _names_figures(rows: Sequence[Row], column: int) -> bool:
    name, below = _cell(rows[0], column), [_cell(row, column) for row in rows[1:SAMPLE]]
    if is_empty(name) or not _is_figure(name):
        return not is_empty(name)
    if _PERIOD.fullmatch(name):
        return 2 * sum(_PERIOD.fullmatch(cell) is not None for cell in below) < sum(map(bool, below))
    return _is_date(name) and not any(map(_is_date, below))


def _is_data(rows: Sequence[Row]) -> bool:
    """Whether the first row is a record: it has figures wherever the rows below do."""
    if len(rows) == 1:
        return all(map(_is_figure, rows[0].filled)) and not all(map(_PERIOD.fullmatch, rows[0].filled))
    figures = sorted(at for at in _figure_columns(rows[1:]) if not is_empty(_cell(rows[0], at)))
    cells = [_cell(rows[0], at) for at in figures]
    is_numbering = len(cells) > 2 and cells in (
        [str(number + start) for number in range(len(cells))] for start in (0, 1)
    )
    return bool(figures) and not is_numbering and not any(_names_figures(rows, at) for at in figures)


def _figure_columns(rows: Sequence[Row]) -> set[int]:
    """The columns that hold mostly figures or dates."""
    columns = zip_longest(
        *(row.cells for row in rows[:SAMPLE] if len(row.filled) > 1 or len(row.cells) == 1), fillvalue=""
    )
    filled = ([cell for cell in column if not is_empty(cell)] for column in columns)
    return {at for at, cells in enumerate(filled) if 2 * sum(map(_is_figure, cells)) > len(cells)}


def _is_figure(cell: str) -> bool:
    figure = figure_in(cell, ".,")
    return (figure is not None and (not figure.unit or known_unit(figure.unit) is not None)) or _is_date(cell)


def _is_date(cell: str) -> bool:
    return len(cell) > len("2000") and bool(moment_in(cell, True) or moment_in(cell, False))


def _names(header: Sequence[Row], width: int) -> tuple[list[str], list[str]]:
    """Each column's name, and its group's. A name that several groups have takes its group's name in front."""
    levels = [_spread(row, width) for row in header[:-1]] + [
        [_cell(row, at) for at in range(width)] for row in header[-1:]
    ]
    if len(header) == 1 and any(isinstance(cell, Spanned) for cell in header[0].cells):
        levels = [_spread(header[0], width)]
    paths = [list(dict.fromkeys(level[at] for level in levels if level[at])) or [""] for at in range(width)]
    own = [path[-1] for path in paths]
    is_clear = [len(path) == 1 or (own.count(path[-1]) == 1 and not _is_figure(path[-1])) for path in paths]
    names = [path[-1] if clear else " ".join(path) for path, clear in zip(paths, is_clear, strict=True)]
    return names, [" ".join(path[:-1]) if clear else "" for path, clear in zip(paths, is_clear, strict=True)]


def _spread(row: Row, width: int) -> list[str]:
    """A group's name in each of its columns. Where no cell is marked as merged, it reaches to the next name."""
    cells = [*row.cells[:width], *[""] * (width - len(row.cells))]
    if not any(isinstance(cell, Spanned) for cell in cells):
        for at in range(1, width):
            cells[at] = cells[at] or cells[at - 1]
    return list(map(str, cells))


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) and not isinstance(row.cells[column], Spanned) else ""
