"""Find tables of labels and values that have a rule between their rows and none between their columns.

Contracts and forms set their terms so. A label may be anywhere beside the lines of its value, which hides the rows.
"""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.layout.fragments import Fragment, Line, fragments_of, rows_of, text_of
from strut.index.readers.pdf.tables.table import Row, Table

SHORTEST_RULE = 200
FEWEST_ROWS = 3
TALLEST_LABEL = 8
"""In lines."""
DEEPEST_INDENT = 20

_CELL = re.compile(r"\d|\w\w")


class _Entry(NamedTuple):
    box: Box
    label: list[Word]
    value: list[Word]
    gap: tuple[float, float]


def label_tables(words: Sequence[Word], rules: Sequence[Box]) -> tuple[list[Fragment], list[Word]]:
    """A fragment for each upright table, and the words that are in none."""
    stacks: defaultdict[tuple[int, int], list[Box]] = defaultdict(list)
    for rule in sorted((rule for rule in rules if rule.width > SHORTEST_RULE), key=lambda rule: rule.top):
        stacks[round(rule.left), round(rule.right)].append(rule)
    tables, rest = [], list(words)
    for stack in (stack for stack in stacks.values() if len(stack) > FEWEST_ROWS):
        for run in filter(_is_table, _runs(stack, rest)):
            tables.append(_table(run))
            taken = {id(word) for entry in run for word in (*entry.label, *entry.value)}
            rest = [word for word in rest if id(word) not in taken]
    return tables, rest


def _runs(stack: Sequence[Box], words: Sequence[Word]) -> list[list[_Entry]]:
    """Rows that follow each other and have their gap in the same place."""
    tops, bands = [rule.top for rule in stack], [list[Word]() for _ in range(len(stack) + 1)]
    for word in words:
        if not word.turns and stack[0].left < word.centre()[0] < stack[0].right:
            bands[bisect(tops, word.middle)].append(word)
    runs: list[list[_Entry]] = [[]]
    for (above, below), band in zip(pairwise(stack), bands[1:], strict=False):
        entry = _entry(Box(above.left, above.top, above.right, below.top), band) if band else None
        if entry and all(entry.gap[0] < other.gap[1] and other.gap[0] < entry.gap[1] for other in runs[-1]):
            runs[-1].append(entry)
        elif band:
            runs.append([entry] if entry else [])
    return runs


def _entry(box: Box, words: Sequence[Word]) -> _Entry | None:
    """The label ends at the first gap that runs from the row's top to its bottom."""
    ordered = sorted(words, key=lambda word: word.left)
    right, count = ordered[0].right, 1
    while count < len(ordered) and ordered[count].left - right < ordered[count].size:
        right, count = max(right, ordered[count].right), count + 1
    gap = right, ordered[count].left if count < len(ordered) else math.inf
    if ordered[0].left > box.left + DEEPEST_INDENT or right > box.left + 0.4 * box.width:
        return None
    entry = _Entry(
        box, [word for word in words if word.left < gap[1]], [word for word in words if word.left >= gap[1]], gap
    )
    return entry if _is_one_row(_lines(entry.label), _lines(entry.value)) else None


def _is_one_row(label: Sequence[Line], value: Sequence[Line]) -> bool:
    """A rule may also close a group of rows, each with a label of one line."""

    def starts_row(line: Line) -> bool:
        is_level = any(abs(line[0].baseline - other[0].baseline) < 1 for other in value)
        return is_level and line[0].size == label[0][0].size and not line[0].text[0].islower()

    return len(label) <= TALLEST_LABEL and (len(label) == 1 or not all(map(starts_row, label[1:])))


def _is_table(run: Sequence[_Entry]) -> bool:
    """Rows of one line, and further columns, are found by their alignment."""
    values = [_lines(entry.value) for entry in run if entry.value] if len(run) >= FEWEST_ROWS else []
    with_cells = sum(any(sum(bool(_CELL.search(cell.text)) for cell in line) > 1 for line in lines) for lines in values)
    return len(values) >= FEWEST_ROWS and max(map(len, values)) > 1 and 4 * with_cells <= len(values)


def _table(run: Sequence[_Entry]) -> Fragment:
    (left, top, right, _), first = run[0].box, run[0].label[0]
    middle = min(entry.gap[1] for entry in run)
    table = Table([(left, middle), (middle, right)], list(_rows(run)))
    return Fragment("", left, right, top + first.size, first.size, table=table, drawn=first.drawn)


def _rows(run: Sequence[_Entry]) -> Iterator[Row]:
    for entry in run:
        is_bold = all(word.bold for word in (*entry.label, *entry.value))
        yield Row([text_of(entry.label), text_of(entry.value)], is_bold)


def _lines(words: Sequence[Word]) -> list[Line]:
    return rows_of(fragments_of(words))
