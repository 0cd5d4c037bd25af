"""Find a table among the lines of a PDF by the alignment of its cells, whether or not it is ruled."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from strut.index.readers.pdf_layout import Fragment, Line, unwrap

Column = tuple[float, float]
TALLEST = 200


def table_height(lines: Sequence[Line], start: int) -> int:
    """How many lines from `start` make a table, or 0."""
    if not _has_cells(lines[start]):
        return 0
    end = start + 1
    for at in range(start + 1, min(len(lines), start + TALLEST)):
        line = lines[at]
        if not 0 < line[0].top - lines[at - 1][0].top < 3.2 * line[0].size:
            break
        if _has_cells(line):
            end = at + 1
        elif at - end > 1 or sum(_overlap(line[0], (cell.left, cell.right)) > 0 for cell in lines[end - 1]) > 1:
            break
    rows = [line for line in lines[start:end] if len(line) > 1]
    columns = _columns(rows)
    aligned = sum(all(sum(_overlap(cell, column) > 0 for column in columns) == 1 for cell in row) for row in rows)
    return end - start if len(rows) > 1 and len(columns) > 1 and aligned > max(1, len(rows) / 2) else 0


def blocks_of(lines: Sequence[Line]) -> Iterator[tuple[int, Sequence[Line]]]:
    """A table of figures that is too wide is set in blocks, one under another, each with its own header."""
    figures = [any(_is_figure(cell.text) for cell in line[1:]) for line in lines]
    starts = [0]
    for at in range(1, len(lines)):
        is_header = not figures[at] and sum(cell.text[0].isalpha() and len(cell.text) > 3 for cell in lines[at]) > 2
        is_among_figures = figures[at - 1] and sum(figures[at : at + 4]) > 1
        if is_header and is_among_figures and lines[at][0].left > lines[at - 1][0].right:
            starts.append(at)
    yield from ((start, lines[start:end]) for start, end in pairwise([*starts, len(lines)]))


def cells_of(lines: Sequence[Line]) -> list[tuple[int, list[str]]]:
    """Each row with the index of its first line, the header first. Cells that wrap are put together again."""
    columns = _columns([line for line in lines if len(line) > 1])
    height = _header_height(lines)
    steps = [below[0].top - above[0].top for above, below in pairwise(lines[height:])]
    # Where some lines are closer than others, the close ones are within a row.
    wrapping = 1.1 * min(steps) if steps and min(steps) < 0.85 * max(steps) else 0
    rows = [(0, [_placed(line, columns, spread=at < height - 1) for at, line in enumerate(lines[:height])])]
    for at, line in enumerate(lines[height:], height):
        cells = _placed(line, columns)
        is_close = at > height and steps[at - height - 1] < wrapping
        if len(rows) > 1 and (is_close or not cells[0]) and not any(map(_is_figure, cells)):
            rows[-1][1].append(cells)
        else:
            rows.append((at, [cells]))
    return [(at, [unwrap(filter(None, parts)) for parts in zip(*row_lines, strict=True)]) for at, row_lines in rows]


def has_header(lines: Sequence[Line]) -> bool:
    return not all(_is_figure(cell.text) for cell in lines[0])


def _has_cells(line: Line) -> bool:
    """A bullet or a section's number, and the text after it, are not cells."""
    return len(line) > 2 or (len(line) == 2 and not (len(line[0].text) < 5 and not line[0].text.isalnum()))


def _is_figure(text: str) -> bool:
    return sum(map(str.isdigit, text)) > sum(map(str.isalpha, text))


def _header_height(lines: Sequence[Line]) -> int:
    """The number of header lines: those above the first line of numbers, unless they look like ordinary rows."""
    height = next((at for at, line in enumerate(lines[:4]) if any(_is_figure(cell.text) for cell in line[1:])), 1)
    above, widest = lines[:height], max(map(len, lines))
    is_sparse = sum(len(line) == widest for line in above) <= 1
    is_bold = all(cell.bold for line in above for cell in line)
    runs_on = is_bold or any(cell.text[0] == "(" for line in above[1:] for cell in line)
    return max(1, height) if is_sparse or runs_on else 1


def _overlap(cell: Fragment, column: Column) -> float:
    return min(cell.right, column[1]) - max(cell.left, column[0])


def _columns(rows: Sequence[Line]) -> list[Column]:
    """The left and right edge of each column, taken from the rows with the most cells."""
    widths = Counter(map(len, rows))
    full = max((width for width, count in widths.items() if count > 1), default=max(widths))
    columns: list[Column] = []
    for left, right in sorted((cell.left, cell.right) for row in rows if len(row) >= full for cell in row):
        if columns and left < columns[-1][1]:
            columns[-1] = (columns[-1][0], max(right, columns[-1][1]))
        else:
            columns.append((left, right))
    return columns


def _placed(line: Line, columns: Sequence[Column], *, spread: bool = False) -> list[str]:
    """The text in each column. With `spread`, a heading over several columns is given to each."""
    cells = [""] * len(columns)
    for cell in line:
        nearest = max(range(len(columns)), key=lambda index: _overlap(cell, columns[index]))
        for index, column in enumerate(columns):
            if index == nearest or (spread and _overlap(cell, column) > 0):
                cells[index] = f"{cells[index]} {cell.text}".strip()
    return cells
