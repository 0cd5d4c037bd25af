"""Put the text of a PDF page in reading order by its position, since the file may store it in any order."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

PROSE_WORDS = 4
MOST_SPLITS = 2
DIGIT_WIDTH = 0.5
CAPTION = re.compile(r"(?:Table|TABLE|Tab\.) ?(?:[A-Z]?\d+(?:\.\d+)?|[IVX]+)\b(?:[.:]| [^a-z]|$)")
_FIGURE = re.compile(r"(?<!\S)[-−]?\d+[.,]\d+(?: ?± ?\d+(?:\.\d+)?)?[%*†]?")


@dataclass
class Fragment:
    """Text on one baseline with no gap wider than a space."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool


Line = list[Fragment]
"""From left to right. A line of prose is one fragment, and a row of a table is several."""


def unwrap(lines: Iterable[str]) -> str:
    """One line of text, with the words that were hyphenated at a line's end made whole."""
    return re.sub(r"\u00ad\s*|(?<=[a-z])-\n(?=[a-z])|(?<=\w-)\n", "", "\n".join(lines)).replace("\n", " ")


def reading_order(fragments: Sequence[Fragment], splits: int = MOST_SPLITS) -> list[Line]:
    """Down each column in turn. Whatever spans the columns, such as a title or a wide table, starts a new band."""
    rows = _rows(fragments)
    gutter = _gutter([fragment for row in rows for fragment in row]) if splits else None
    if gutter is None:
        return rows
    lines: list[Line] = []
    for spans, band in groupby(zip(_spanning(rows, gutter), rows, strict=True), lambda pair: pair[0]):
        members = [fragment for _, row in band for fragment in row]
        if spans:
            lines += _rows(members)
        else:
            lines += reading_order([member for member in members if member.left < gutter], splits - 1)
            lines += reading_order([member for member in members if member.left >= gutter], splits - 1)
    return lines


def _rows(fragments: Sequence[Fragment]) -> list[Line]:
    rows: list[Line] = []
    for fragment in sorted(fragments, key=_middle):
        if rows and _middle(fragment) - _middle(rows[-1][0]) < 0.55 * max(rows[-1][0].size, fragment.size):
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    lines = (list(_joined(sorted(row, key=lambda piece: piece.left))) for row in rows)
    return [[part for piece in line for part in _figures_apart(piece)] for line in lines]


def _figures_apart(fragment: Fragment) -> Iterator[Fragment]:
    """Split trailing numbers into cells, since in a tight table they are as close together as words."""
    text = fragment.text
    cells, count, end = list(_FIGURE.finditer(text)), 0, len(text)
    while count < len(cells) and cells[-1 - count].end() == end:
        end = cells[-1 - count].start() - 1
        count += 1
    if count < 2:
        yield fragment
        return
    # Their places are estimated, so each is given only its middle, so that it does not reach into the next column.
    step = DIGIT_WIDTH * fragment.size if end > 0 else (fragment.right - fragment.left) / len(text)
    if end > 0:
        right = max(fragment.left, fragment.right - step * (len(text) - end + 2))
        yield replace(fragment, text=text[:end], right=right)
    for cell in cells[-count:]:
        middle = fragment.right - step * (len(text) - sum(cell.span()) / 2)
        yield replace(fragment, text=cell[0], left=middle - step, right=middle + step)


def _middle(fragment: Fragment) -> float:
    return (fragment.top + fragment.bottom) / 2


def _joined(row: Line) -> Iterator[Fragment]:
    current = row[0]
    for fragment in row[1:]:
        size = max(current.size, fragment.size)
        if (gap := fragment.left - current.right) < 0.7 * size:
            text = current.text + " " * (abs(gap) > 0.12 * size) + fragment.text
            main = max(current, fragment, key=lambda part: len(part.text))
            right, bold = max(current.right, fragment.right), current.bold and fragment.bold
            current = replace(main, text=text, left=current.left, right=right, bold=bold)
        else:
            yield current
            current = fragment
    yield current


def _is_prose(fragment: Fragment) -> bool:
    has_words = fragment.text.count(" ") >= PROSE_WORDS - 1 or not fragment.text.isascii()
    return has_words and fragment.right - fragment.left > 9 * fragment.size


def _gutter(fragments: Sequence[Fragment]) -> float | None:
    """Find the gap between two columns: an x that little text crosses, with lines of prose on both sides."""
    prose = list(filter(_is_prose, fragments))
    if len(prose) < 4:
        return None
    lefts, rights, tops = np.array([(piece.left, piece.right, piece.top) for piece in prose]).T
    start, width = lefts.min(), rights.max() - lefts.min()
    candidates = np.unique(np.floor(lefts[(lefts > start + 0.2 * width) & (lefts < start + 0.8 * width)]) - 1)
    best, best_score = None, 0.0
    for x in candidates:
        before, after = tops[rights <= x], tops[lefts > x]
        if len(before) and len(after):
            low, high = max(before.min(), after.min()) - 5, min(before.max(), after.max()) + 5
            beside = (tops >= low) & (tops <= high)
            pairs = min((beside & (rights <= x)).sum(), (beside & (lefts > x)).sum())
            score = pairs - (beside & (lefts <= x) & (rights > x)).sum() / 2
            if pairs >= 2 and score > best_score:
                best, best_score = float(x), score
    return best


def _without_label(row: Line) -> Line:
    """Drop the first cell if only numbers follow it: it is then the label of a table row, however long."""
    are_figures = all(_FIGURE.search(cell.text[:12]) or len(cell.text) < 4 for cell in row[1:])
    return row[1:] if are_figures and _FIGURE.search(row[1].text) else row


def _spanning(rows: Sequence[Line], gutter: float) -> list[bool]:
    """Rows that cross the gutter, and runs of rows with cells and no prose on both sides of it."""
    crossing = [
        any(cell.left < gutter - cell.size / 2 and cell.right > gutter + cell.size / 2 for cell in row) for row in rows
    ]
    cells = [
        len(row) > 2 and row[0].left < gutter < row[-1].left and not any(map(_is_prose, _without_label(row)))
        for row in rows
    ]
    either = [False, *map(any, zip(crossing, cells, strict=True)), False]
    spans = [False, *(crossing[at] or (cells[at] and (either[at] or either[at + 2])) for at in range(len(rows))), False]
    # A short caption stays with its wide table, though it would fit in a column.
    return [
        spans[at + 1] or (len(row) == 1 and CAPTION.match(row[0].text) is not None and (spans[at] or spans[at + 2]))
        for at, row in enumerate(rows)
    ]
