"""Put the text of a page in reading order by its position, since the file may store it in any order."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from strut.index.readers.pdf.fragments import Fragment, Line, rows_of
from strut.index.readers.pdf.geometry import Box
from strut.index.readers.pdf.scripts import reads_right_to_left
from strut.index.readers.pdf.table import CAPTION, is_figure

PROSE_WORDS = 4
MOST_SPLITS = 3
MARKER = re.compile(
    r"\W{1,2}|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivxIVX]{1,5})[.)]|\d{1,2}(?:\.\d{1,2})+|\[\w+\]|[⁰¹²³⁴-⁹]+|o"
)
"""A bullet, or the number of a clause or a note."""


def reading_order(fragments: Sequence[Fragment], rules: Sequence[Box], splits: int = MOST_SPLITS) -> list[Line]:
    """Down each column in turn. Whatever spans the columns, such as a title or a wide table, starts a new band."""
    rows = rows_of(fragments)
    gutter = _gutter(rows) if splits else None
    if gutter is None:
        return rows
    step = -1 if reads_right_to_left("".join(fragment.text for fragment in fragments)) else 1
    lines: list[Line] = []
    for spans, band in groupby(zip(_spanning(rows, gutter, rules), rows, strict=True), lambda pair: pair[0]):
        members = [fragment for _, row in band for fragment in row]
        if spans:
            lines += rows_of(members)
            continue
        columns = [[member for member in members if (member.centre < gutter) == is_left] for is_left in (True, False)]
        for column in columns[::step]:
            lines += reading_order(column, rules, splits - 1)
    return lines


def with_markers(fragments: Sequence[Fragment]) -> list[Fragment]:
    """Join each marker that hangs in a margin to its text, where the row holds nothing else."""
    joined: list[Fragment] = []
    for row in rows_of(fragments):
        is_text = all(is_prose(fragment) or MARKER.fullmatch(fragment.text) for fragment in row[:-1])
        joined.append(row[0])
        for before, fragment in pairwise(row):
            hangs = MARKER.fullmatch(before.text) and fragment.left - before.right < 4 * fragment.size
            if is_text and hangs and is_prose(fragment):
                fragment = replace(fragment, text=f"{joined.pop().text} {fragment.text}", left=before.left, words=())
            joined.append(fragment)
    return joined


def is_prose(fragment: Fragment) -> bool:
    has_words = fragment.text.count(" ") >= PROSE_WORDS - 1 or not fragment.text.isascii()
    return has_words and fragment.right - fragment.left > 9 * fragment.size and "...." not in fragment.text


def _gutter(rows: Sequence[Line]) -> float | None:
    """Find the gap between two columns: an x that little text crosses, with lines of prose on both sides."""
    prose = [fragment for row in rows for fragment in _running_text(row)]
    if len(prose) < 4:
        return None
    lefts, rights, tops = np.array([(piece.left, piece.right, piece.baseline) for piece in prose]).T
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


def _running_text(row: Line) -> Line:
    """A long cell is no prose. It has short ones on both sides, or is one of several among them."""
    prose = list(filter(is_prose, row))
    is_at_edge = len(prose) == 1 and any(prose[0] is end for end in (row[0], row[-1]))
    return prose if is_at_edge or len(row) <= 2 * len(prose) else []


def _has_only_figures(row: Line) -> bool:
    """After its label, which may be as long as prose."""
    return (
        len(row) > 2 and is_figure(row[1].text) and all(is_figure(cell.text) or len(cell.text) < 6 for cell in row[1:])
    )


def _spanning(rows: Sequence[Line], gutter: float, rules: Sequence[Box]) -> list[bool]:
    """Rows that cross the gutter, and the rows of a wide table, which may happen to have a gap there."""
    spans = [
        any(cell.left < gutter - cell.size / 2 and cell.right > gutter + cell.size / 2 for cell in row) for row in rows
    ]
    is_text = [bool(_running_text(row)) and not _has_only_figures(row) and not spans[at] for at, row in enumerate(rows)]
    for has_text, group in groupby(range(len(rows)), is_text.__getitem__):
        run = list(group)
        wide = [at for at in run if len(rows[at]) > 2 and rows[at][0].left < gutter < rows[at][-1].left]
        if not has_text and wide and (len(wide) > 1 or any(spans[at] for at in run)):
            near = [
                rule for rule in rules if rows[wide[0]][0].baseline - 30 < rule.top < rows[wide[-1]][0].baseline + 15
            ]
            level = [rule for rule in near if rule.width > 50]
            is_side_by_side = len(level) > 3 and not any(
                rule.left < gutter - 5 and gutter + 5 < rule.right for rule in level
            )
            first = max((at for at in run[: run.index(wide[0])][-3:] if spans[at]), default=wide[0])
            spans[first : wide[-1] + 1] = [spans[at] or not is_side_by_side for at in range(first, wide[-1] + 1)]
    # A short caption stays with its wide table, though it would fit in a column.
    around = zip([False, *spans], rows, [*spans[1:], False], spans, strict=False)
    return [
        own or ((above or below) and len(row) == 1 and bool(CAPTION.match(row[0].text)))
        for above, row, below, own in around
    ]
