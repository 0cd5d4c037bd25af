"""Find a table among the lines of a page by the alignment of its cells, where rules do not part them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from strut.index.readers.pdf.geometry import Box
from strut.index.readers.pdf.layout.fragments import Line, unwrap
from strut.index.readers.pdf.layout.reading_order import MARKER, is_prose
from strut.index.readers.pdf.tables.columns import at_rivers, columns_of, overlap, placed, spread, with_empty_columns
from strut.index.readers.pdf.tables.table import CAPTION, Column, Row, Table, is_amount, is_figure
from strut.index.readers.table_shape import Spanned, column_names

TALLEST = 300
TALLEST_HEADER_LINES = 7
MOST_LINES_WITHOUT_CELLS = 6

_NAME = re.compile(r"\W*[^\W\d].|\d{4}")
_LEADER = re.compile(r" ?(?:[.…·] ?){4,}| ?(?:\. ){1,3}\.$| \.$")


def table_span(lines: Sequence[Line], start: int, free: int) -> range:
    """The lines of the table whose first line with cells is `start`. Its header may begin as early as `free`."""
    if not _has_cells(lines[start]) or CAPTION.match(lines[start][0].text):
        return range(0)
    end = start + 1
    for at in range(start + 1, min(len(lines), start + TALLEST)):
        line, above = lines[at], lines[max(start, at - 4) : at]
        if not _is_within_reach(line, above) or _is_new_header(line, above, lines[at + 1 : at + 4]):
            break
        names_rows = at == end and _names_rows(line, lines[at - 1 : at + 2])
        if _has_cells(line) or (len(line) > 1 and _is_under(line, lines[end - 1])):
            end = at + 1
        elif at - end >= MOST_LINES_WITHOUT_CELLS or (
            _runs_across(line, lines[max(start, end - 3) : end]) and not names_rows
        ):
            break
    end -= end - start > 2 and _stands_apart(lines[start:end])
    if not _is_aligned(lines[start:end]):
        return range(0)
    while end < len(lines) and _wraps(lines[end], lines[end - 1], lines[start:end]):
        end += 1
    while start > free and _heads(lines[start - 1], lines[start], lines[start:end]):
        start -= 1
    return range(start, end)


def table_of(lines: Sequence[Line], rules: Sequence[Box]) -> Table:
    return _Block([_tidy(line) for line in at_rivers(lines)], rules).table()


def _has_cells(line: Line) -> bool:
    """A bullet or a clause's number, and the text after it, are not cells. Nor are the words of a stretched line."""
    if len(line) > 1 and MARKER.fullmatch(line[0].text) and not is_figure(line[-1].text):
        return len(line) > 2
    return len(line) > 1


def _step(above: Line, below: Line) -> float:
    return below[0].baseline - above[0].baseline


def _is_within_reach(line: Line, above: Sequence[Line]) -> bool:
    """The gap between a header and the first figures may be wider than any other."""
    is_first_row = len(line) > 2 and _has_amounts(line) and not any(map(_has_amounts, above))
    is_near = 0 < _step(above[-1], line) < (5 if is_first_row else 3.4) * line[0].size
    return is_near and not line[0].table and not CAPTION.match(line[0].text)


def _is_under(line: Line, above: Line) -> bool:
    return all(sum(overlap(cell, (other.left, other.right)) > 0 for other in above) == 1 for cell in line)


def _runs_across(line: Line, rows: Sequence[Line]) -> bool:
    """Whether it is running text. A short label may lie over two columns, and so may the name of several."""
    widest = max(rows, key=len)
    crossed = [cell for cell in widest if overlap(line[-1], (cell.left, cell.right)) > 0]
    is_flush = line[0].left < widest[0].right
    is_long = line[-1].right - line[-1].left > 25 * line[-1].size
    return is_flush and (is_long or (len(crossed) > 1 and (is_prose(line[-1]) or len(widest) == 2)))


def _names_rows(line: Line, around: Sequence[Line]) -> bool:
    """Whether a line across the columns is set as closely as a row, between two rows."""
    is_close = all(0 < _step(*pair) < (3 if line[0].bold else 1.8) * line[0].size for pair in pairwise(around))
    return is_close and len(around[-1]) > 2 and line[-1].text[-1] != "." and not line[0].text[0].islower()


def _stands_apart(lines: Sequence[Line]) -> bool:
    """Whether the last line only happens to have cells: it is further off, has fewer, and is no total."""
    *steps, last = (_step(*pair) for pair in pairwise(lines))
    return last > 1.25 * max(steps) and len(lines[-1]) < len(lines[-2]) and not _has_amounts(lines[-1])


def _is_aligned(lines: Sequence[Line]) -> bool:
    rows = [line for line in lines if len(line) > 1]
    if len(rows) < 2 or len(columns := columns_of(rows)) < 2:
        return False
    fits = [row for row in rows if all(sum(overlap(cell, column) > 0 for column in columns) == 1 for cell in row)]
    shared = [column for column in columns if sum(overlap(cell, column) > 0 for row in fits for cell in row) > 1]
    edges = [
        [(cell.left, cell.centre, cell.right) for row in fits for cell in row if overlap(cell, column) > 0]
        for column in shared
    ]
    straight = sum(any(_agree(edge, rows[0][0].size) for edge in zip(*column, strict=True)) for column in edges[1:])
    is_filled = sum(map(len, rows)) > 0.3 * len(columns) * len(rows)
    is_straight = straight > 0 or any(is_figure(cell.text) for row in fits for cell in row[1:])
    return len(fits) > max(1, 0.4 * len(rows)) and len(shared) > max(1, len(columns) / 2) and is_straight and is_filled


def _agree(positions: Sequence[float], size: float) -> bool:
    middle = sorted(positions)[len(positions) // 2]
    return sum(abs(position - middle) < 0.3 * size for position in positions) > max(1, len(positions) / 2)


def _wraps(line: Line, above: Line, table: Sequence[Line]) -> bool:
    """Whether it is the end of a cell in the last row."""
    is_close = not line[0].table and 0 < _step(above, line) < 1.35 * line[0].size
    is_inside = line[0].left > table[0][0].right or line[0].text[:1].islower()
    return is_close and is_inside and len(line) == 1 and _is_under(line, max(table[-4:], key=len))


def _heads(line: Line, below: Line, table: Sequence[Line]) -> bool:
    """Whether it is a name above the other names of the columns."""
    if line[0].table:
        return False
    is_close = 0 < _step(line, below) < 1.9 * line[0].size
    is_inside = line[0].left > max(table, key=len)[0].right and line[0].size < 1.15 * below[0].size
    is_remark = is_prose(line[0]) or line[0].text[-1] == "." or line[0].text[0] in "(["
    return is_close and is_inside and not (is_remark or CAPTION.match(line[0].text))


def _tidy(line: Line) -> Line:
    """Without leaders, and with a currency's sign, which accounts set at the cell's far edge, beside its figure."""
    cells: Line = []
    for cell in line:
        if cells and (
            cells[-1].text in set("$€£¥") or (cell.text in {"%", ")"} and any(map(str.isdigit, cells[-1].text)))
        ):
            sign = cells.pop()
            cell = replace(cell if cell.text[0] not in "%)" else sign, text=sign.text + cell.text, words=())
        if text := _LEADER.sub("", cell.text):
            cells.append(cell if text == cell.text else replace(cell, text=text, words=()))
    return cells or line


def _has_amounts(line: Line) -> bool:
    return any(is_amount(cell.text) for cell in line[1:])


def _has_label(lines: Sequence[Line], at: int, edge: float) -> bool:
    """A label of two lines is above and below its figures."""
    around = [*lines[max(at - 1, 0) : at], *lines[at + 1 : at + 2]]
    is_between = len(around) == 2 and all(len(line) == 1 and line[0].left < edge for line in around)
    return lines[at][0].left < edge or (is_between and _step(*around) < 1.5 * around[0][0].size)


def _is_new_header(names: Line, above: Sequence[Line], below: Sequence[Line]) -> bool:
    """Tables may follow each other closely, and one that is too wide is set in blocks, each with its own header."""
    if len(names) < 2 or any(is_amount(cell.text) for cell in names):
        return False
    figures = [(cell.left, cell.right) for line in below for cell in line[1:] if is_amount(cell.text)]
    named = {
        name.text for name in names if _NAME.match(name.text) and any(overlap(name, place) > 0 for place in figures)
    }
    is_wrap = len(names) < len(above[-1]) and _step(above[-1], names) < 1.4 * names[0].size and len(named) < 3
    return len(named) > 1 and not is_wrap and any(map(_has_amounts, above))


class _Block:
    def __init__(self, lines: Sequence[Line], rules: Sequence[Box]) -> None:
        self._lines = lines
        left, right = min(line[0].left for line in lines), max(line[-1].right for line in lines)
        level = [rule for rule in rules if rule.width > rule.height and rule.right > left and rule.left < right]
        self._rules_under = [
            [rule for rule in level if above[0].middle < rule.top < below[0].middle] for above, below in pairwise(lines)
        ]
        self._is_ruled = [
            sum(rule.width for rule in under) > 0.85 * (right - left) and min(under).left < left + 10
            for under in self._rules_under
        ]
        self._height = self._header_height(min(line[0].right for line in lines if line[0].left < left + 15))
        body = [line for line in lines[self._height :] if len(line) > 1]
        self._columns: Sequence[Column] = columns_of(body, lines[: self._height]) or [(left, right)]
        if self._height == 1:
            self._columns = with_empty_columns(self._columns, lines[0], rules)

    def table(self) -> Table:
        if self._height and not self._has_inner_header():
            rows = list(self._body(self._height))
            header = Row(
                self._header(), all(cell.bold for cell in self._lines[self._height - 1]), (0, self._height - 1)
            )
            is_marked = self._height > 1 or (self._is_ruled[0] and not all(self._is_ruled[:3]) and len(rows) > 1)
            if (table := Table(self._columns, [header, *rows], marked_height=int(is_marked))).header:
                return table
        return Table(self._columns, list(self._body(0)), marked_height=None)

    def _has_inner_header(self) -> bool:
        """Whether a lower line of the header is drawn in the middle of the first row: it heads a table in a cell."""
        top, *lower = ([cell.drawn for cell in line] for line in self._lines[: self._height])
        body = [cell.drawn for line in self._lines[self._height : self._height + 2] for cell in line]
        return any(len(line) > 1 and max(top) < min(body) < min(line) < max(body) for line in lower)

    def _header_height(self, edge: float) -> int:
        """The lines that may be a header: those above a rule or above the first figures, or those in bold."""
        top = self._lines[: TALLEST_HEADER_LINES + 1]
        if any(cell.text.endswith(":") for line in top[:2] for cell in line[:-1]):
            return 0
        figures = next((at for at, line in enumerate(top) if _has_amounts(line) and _has_label(top, at, edge)), None)
        if (ruled := self._height_by_rule(figures)) or figures == 0:
            return ruled
        bold = next((at for at, line in enumerate(top) if not all(cell.bold for cell in line)), 0)
        height = figures or bold or 1
        while height > 1 and len(top[height - 1]) == 1 and top[height - 1][0].left < edge:
            height -= 1
        full = sum(len(line) == max(map(len, self._lines)) for line in top[:height])
        is_wrapped = any(cell.text[0] == "(" or cell.text[0].islower() for line in top[1:height] for cell in line)
        return min(height if full <= 1 or bold >= height or is_wrapped else 1, len(self._lines) - 1)

    def _height_by_rule(self, figures: int | None) -> int:
        """`figures` is the first line that has some. Above a lone rule, whole numbers may name the columns."""
        first = next((at for at, line in enumerate(self._lines) if len(line) > 1), 0)
        ruled = [
            at + 1 for at, is_ruled in enumerate(self._is_ruled[:TALLEST_HEADER_LINES]) if is_ruled and at >= first
        ]
        if figures is None:
            return ruled[0] if ruled and (sum(self._is_ruled) < 3 or self._lines[0][0].bold) else 0
        is_lone = not any(self._is_ruled[figures + 1 : figures + 3]) and len(self._lines) > figures + 2
        is_names = not any(re.search(r"\d[.,]\d", cell.text) for cell in self._lines[figures])
        if figures + 1 in ruled and is_lone and is_names and figures not in ruled:
            return figures + 1
        height = next((at for at in ruled if at <= figures), 0)
        is_divided = height + 1 == figures and len(self._lines[height]) > len(self._lines[height - 1])
        return figures if height and is_divided and figures in ruled else height

    def _header(self) -> list[str]:
        """From the bottom line up, since a name over several columns is known by the names below it."""
        levels: list[list[str]] = []
        for at in reversed(range(self._height)):
            line, below = self._lines[at], column_names(levels)
            is_lowest = not levels
            levels.insert(
                0,
                placed(line, self._columns) if is_lowest else spread(line, self._columns, self._rules_under[at], below),
            )
        return [unwrap(filter(None, column)) for column in zip(*levels, strict=True)]

    def _body(self, start: int) -> Iterator[Row]:
        """Cells that wrap are put together again."""
        groups: list[tuple[int, list[list[str]]]] = []
        for at in range(start, len(self._lines)):
            cells = placed(self._lines[at], self._columns)
            if groups and self._continues(at, cells, groups[-1][1]):
                groups[-1][1].append(cells)
            else:
                groups.append((at, [cells]))
        for at, parts in groups:
            cells = [unwrap(filter(None, column)) for column in zip(*parts, strict=True)]
            first, bold = self._lines[at][0], all(cell.bold for cell in self._lines[at])
            is_wide = sum(overlap(first, column) > 0 for column in self._columns) > 1
            if sum(map(bool, cells)) == 1 and (is_wide or (cells[0] and (bold or cells[0][-1] == ":"))):
                text = max(cells)
                cells = [text, *[Spanned(text)] * (len(cells) - 1)]
            yield Row(cells, bold, (at, at + len(parts) - 1))

    def _continues(self, at: int, cells: Sequence[str], above: Sequence[Sequence[str]]) -> bool:
        """Whether the line belongs to the row above it. Two figures in a column, or two labels, are two rows."""
        row = [" ".join(filter(None, column)) for column in zip(*above, strict=True)]
        stacked = [(upper, lower) for upper, lower in zip(row, cells, strict=True) if upper and lower]
        if self._is_ruled[at - 1] or any(
            is_figure(upper) and is_figure(lower) and lower[0] != "(" for upper, lower in stacked
        ):
            return False
        line, step = self._lines[at], _step(self._lines[at - 1], self._lines[at])
        if step > 1.5 * line[0].size or any(":" in upper and lower.endswith(":") for upper, lower in stacked):
            return False
        if step < 0.8 * line[0].size:
            return True
        if not cells[0]:
            return (len(stacked) == sum(map(bool, cells)) and not any(map(is_amount, cells))) or _are_in_brackets(cells)
        is_lone_label = not any(row[1:]) and not row[0].endswith(":") and not self._lines[at - 1][0].bold
        is_lone_label = is_lone_label and abs(line[0].left - self._lines[at - 1][0].left) < 2.5 * line[0].size
        is_partial = is_lone_label or not any(map(is_figure, cells[1:]))
        runs_on = (
            (cells[0][0].islower() and not row[0][:1].islower())
            or cells[0][0] == "("
            or row[0].endswith((",", " and", " of", "-"))
        )
        return is_partial and (runs_on or self._is_within_row(step, is_lone_label=is_lone_label))

    def _is_within_row(self, step: float, *, is_lone_label: bool) -> bool:
        """Whether rows are parted by rules or by space, and this step is not."""
        steps = [_step(*pair) for pair in pairwise(self._lines[self._height :]) if len(pair[1]) > 1]
        ruled = sum(self._is_ruled[self._height :])
        return (ruled > 1 and 3 * ruled >= len(steps) and not is_lone_label) or step < 0.85 * median(steps or [0])


def _are_in_brackets(cells: Sequence[str]) -> bool:
    return all(cell[0] == "(" for cell in cells if cell)
