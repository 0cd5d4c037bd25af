"""Put the text of a page in reading order by its position, since the file may store it in any order."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from strut.index.readers.pdf.geometry import Box
from strut.index.readers.pdf.layout.fragments import Fragment, Line, rows_of
from strut.index.readers.pdf.tables.table import CAPTION, is_figure
from strut.index.readers.pdf.text.scripts import reads_right_to_left

PROSE_WORDS = 4
MOST_SPLITS = 3
SMALLEST_GUTTER = 5
MOST_CHANGES = 3
"""Between the columns, as the page is drawn. A header and a footer may add one each."""
MARKER = re.compile(
    r"\W{1,2}|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivxIVX]{1,5})[.)]|\d{1,2}(?:\.\d{1,2})+|\[\w+\]|[⁰¹²³⁴-⁹]+|o"
)
"""A bullet, or the number of a clause or a note."""


def reading_order(fragments: Sequence[Fragment], rules: Sequence[Box], splits: int = MOST_SPLITS) -> list[Line]:
    """Down each column in turn. Whatever spans the columns, such as a title or a wide table, starts a new band."""
    rows = rows_of(fragments)
    gutter = (_gutter(rows) or _drawn_gutter(fragments) or _gutter_at_caption(rows)) if splits else None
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
        for column in _with_rest(*columns[::step]):
            lines += reading_order(column, rules, splits - 1)
    return lines


def _with_rest(first: Sequence[Fragment], second: Sequence[Fragment]) -> list[Sequence[Fragment]]:
    """The two columns, and then the short lines below them, which the page draws after the second."""
    last = max((piece.drawn for piece in second), default=0)
    bottom = max((piece.baseline for piece in second), default=0)
    end = next((at for at, piece in enumerate(first) if piece.drawn > last), 0)
    is_ended = end > 0 and first[end - 1].text.endswith((".", "!", "?"))
    is_rest = is_ended and all(piece.drawn > last and piece.baseline > bottom + 1 for piece in first[end:])
    return [first[:end], second, first[end:]] if is_rest else [first, second]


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


def wraps(above: Fragment, below: Fragment) -> bool:
    """Whether a sentence runs on from the one line to the other."""
    is_next = 0 < below.baseline - above.baseline < 2.6 * above.size and abs(below.size - above.size) < 0.1 * above.size
    return is_next and is_prose(above) and above.text[-1] not in ".!?:" and not below.text[:1].isupper()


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


def _drawn_gutter(fragments: Sequence[Fragment]) -> float | None:
    """Where prose faces tables and not prose, the columns show by the page drawing all of one and then the other."""
    if (x := _edge_of_prose(fragments)) is None:
        return None
    first, second = [piece for piece in fragments if piece.right <= x], [piece for piece in fragments if piece.left > x]
    ordered = sorted([*first, *second], key=lambda piece: piece.drawn)
    changes = sum((one.left > x) != (other.left > x) for one, other in pairwise(ordered))
    is_known = ordered[-1].drawn > 0 and 2 * len(ordered) > len(fragments)
    has_columns = _is_drawn_by_rows(first) and _is_drawn_by_rows(second)
    return x if is_known and has_columns and changes <= MOST_CHANGES and not _are_values(second, first) else None


def _edge_of_prose(fragments: Sequence[Fragment]) -> float | None:
    """An x near the middle, with prose on one side, and prose or a caption on the other."""
    if not (prose := list(filter(is_prose, fragments))):
        return None
    start, end = min(piece.left for piece in prose), max(piece.right for piece in prose)
    seconds = [piece.left for piece in prose if 0.35 < (piece.left - start) / (end - start) < 0.65]
    if seconds and any(piece.right <= min(seconds) - SMALLEST_GUTTER for piece in prose):
        return min(seconds) - SMALLEST_GUTTER
    captions = [piece for piece in fragments if CAPTION.match(piece.text)]
    if any(caption.left > end for caption in captions):
        return end + SMALLEST_GUTTER
    return start - SMALLEST_GUTTER if any(caption.right < start for caption in captions) else None


def _gutter_at_caption(rows: Sequence[Line]) -> float | None:
    """Text flows around a table whose caption is beside a line of it."""
    for at, row in enumerate(rows):
        if len(row) == 2 and CAPTION.match(row[0].text) and is_prose(row[1]) and row[1].text[0].islower():
            return row[1].left - 1
        if len(row) == 2 and CAPTION.match(row[1].text) and is_prose(row[0]):
            return min(piece.left for near in rows[at : at + 8] for piece in near if piece.left > row[0].right - 1) - 1
    return None


def _is_drawn_by_rows(fragments: Sequence[Fragment]) -> bool:
    """`fragments` may be in any order. A table that is drawn a column at a time is not."""
    drawn = [piece.drawn for row in rows_of(fragments) for piece in row]
    return sum(after <= before for before, after in pairwise(drawn)) <= MOST_CHANGES * len(drawn) / 20


def _are_values(second: Sequence[Fragment], first: Sequence[Fragment]) -> bool:
    """Whether they belong to the labels on their left, as in a form that was printed first and filled in later."""
    rows, labels = rows_of(second), rows_of(first)
    if 2 * sum(len(row) == 1 and is_prose(row[0]) and row[0].text[0].islower() for row in labels) > len(labels):
        return False
    begins_with_figures = 2 * sum(is_figure(row[0].text) and not _is_numbered_heading(row) for row in rows) > len(rows)
    heights = {round(row[0].baseline / 4) + step for row in labels for step in (-1, 0, 1) if len(row) == 1}
    is_level = all(len(row) == 1 and round(row[0].baseline / 4) in heights for row in rows)
    return begins_with_figures or (is_level and not any(row[0].text[:1].islower() for row in rows))


def _is_numbered_heading(row: Line) -> bool:
    return len(row) == 2 and row[1].bold and MARKER.fullmatch(row[0].text) is not None and not is_figure(row[1].text)


def _are_drawn_apart(band: Sequence[Line], gutter: float, rows: Sequence[Line]) -> bool:
    """Whether the page draws one side of these rows, then other text, and only then their other side."""
    first, second = ([cell for row in band for cell in row if (cell.centre < gutter) == side] for side in (True, False))
    last, following = max((cell.drawn for cell in first), default=0), min((cell.drawn for cell in second), default=0)
    is_parted = any(last < cell.drawn < following for row in rows for cell in row)
    return is_parted and _is_drawn_by_rows(first) and _is_drawn_by_rows(second) and not _are_values(second, first)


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


def _has_justified_line(rows: Sequence[Line], at: int) -> bool:
    """Then the figures beside it are those of a chart or a table in the other column."""
    near = [cell for row in rows[max(at - 4, 0) : at + 5] for cell in (row[0], row[-1]) if is_prose(cell)]
    return any(
        abs(line.left - other.left) + abs(line.right - other.right) < 1 and (wraps(other, line) or wraps(line, other))
        for line in filter(is_prose, (rows[at][0], rows[at][-1]))
        for other in near
    )


def _spanning(rows: Sequence[Line], gutter: float, rules: Sequence[Box]) -> list[bool]:
    """Rows that cross the gutter, and the rows of a wide table, which may happen to have a gap there."""
    spans = [
        any(cell.left < gutter - cell.size / 2 and cell.right > gutter + cell.size / 2 for cell in row) for row in rows
    ]
    is_text = [
        not spans[at] and ((bool(_running_text(row)) and not _has_only_figures(row)) or _has_justified_line(rows, at))
        for at, row in enumerate(rows)
    ]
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
            is_side_by_side = is_side_by_side or _are_drawn_apart(rows[wide[0] : wide[-1] + 1], gutter, rows)
            first = max((at for at in run[: run.index(wide[0])][-3:] if spans[at]), default=wide[0])
            spans[first : wide[-1] + 1] = [spans[at] or not is_side_by_side for at in range(first, wide[-1] + 1)]
    # A short caption stays with its wide table, though it would fit in a column.
    around = zip([False, *spans], rows, [*spans[1:], False], spans, strict=False)
    return [
        own or ((above or below) and len(row) == 1 and bool(CAPTION.match(row[0].text)))
        for above, row, below, own in around
    ]
