"""The cells of reStructuredText's tables, which are drawn with lines, aligned by spaces, or written as lists."""

import csv
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from strut.index.readers.outline import Span
from strut.index.readers.table_shape import Spanned
from strut.index.text.strip_markup import cells, plain

_GRID_RULE = re.compile(r"\s*\+[-=+]{3,}\+\s*")
_PART_OF_A_RULE = re.compile(r"\+[-=]{2,}\+")
_SIMPLE_RULE = re.compile(r"\s*={2,}(?: +={2,})+\s*")
_UNDERLINE = re.compile(r"[-= ]*")
_WIDE = "\0"
"""Stands for the second half of a character that is two columns wide."""


class TableLines(NamedTuple):
    rows: list[tuple[list[str], Span]]
    is_headed: bool
    end: int


def drawn_table(lines: Sequence[str], first: int, last: int) -> TableLines | None:
    """The table that starts at this paragraph, if one does."""
    if _GRID_RULE.fullmatch(lines[first]) and last > first + 2:
        return _grid_table(lines, first, last)
    return _simple_table(lines, first) if _SIMPLE_RULE.fullmatch(lines[first]) else None


def listed_table(kind: str, lines: Sequence[str], first: int, end: int, options: str) -> TableLines:
    """The body of a `list-table` or a `csv-table`."""
    if kind == "csv-table":
        header = re.search(r":header: *(.*)", options)
        texts = [(header[1], first - 1)] if header else []
        texts += [(lines[at].strip(), at) for at in range(first, end) if lines[at].strip()]
        rows = [
            (list(map(plain, next(csv.reader([text], skipinitialspace=True), []))), (at, at + 1)) for text, at in texts
        ]
    else:
        starts = [at for at in range(first, end) if lines[at].lstrip().startswith("* -")]
        rows = [(cells("\n".join(lines[start:stop])), (start, stop)) for start, stop in pairwise([*starts, end])]
    return TableLines(rows, re.search(r":header-rows: *[1-9]|:header:", options) is not None, end)


def _grid_table(lines: Sequence[str], first: int, last: int) -> TableLines:
    rules = [at for at in range(first, last) if _PART_OF_A_RULE.search(lines[at])]
    edges = sorted({at for rule in rules for at, mark in enumerate(_by_column(lines[rule])) if mark == "+"})
    rows: list[tuple[list[str], Span]] = []
    for above, below in pairwise([*rules, last]):
        rule, *texts = map(_by_column, lines[above:below])
        borders = [edge for edge in edges if all(text[edge : edge + 1] in {"|", "+"} for text in texts)]
        row: list[str] = []
        for left, right in pairwise(borders if texts else []):
            words = _words(texts, left + 1, right)
            if rows and not re.fullmatch("[-=+]+", rule[left + 1 : right]) and len(row) < len(rows[-1][0]):
                words = rows[-1][0][len(row)] = (
                    f"{rows[-1][0][len(row)]} {_words([rule], left + 1, right)} {words}".strip()
                )
            row += [words, *[Spanned(words)] * sum(left < edge < right for edge in edges)]
        if texts:
            rows.append((row or [" ".join(lines[above + 1 : below])], (above + 1, below)))
    return TableLines(rows, any("=" in lines[rule] for rule in rules[1:-1]), last)


def _simple_table(lines: Sequence[str], first: int) -> TableLines:
    """It ends at a rule with a blank line after it. A line with an empty first column continues the row above."""
    lefts = [column.start() for column in re.finditer("=+", lines[first])]
    starts, is_headed, end = list[int](), False, first + 1
    while end < len(lines) and not (_SIMPLE_RULE.fullmatch(lines[end - 1]) and not lines[end].strip() and starts):
        is_new_row = _words([_by_column(lines[end])], 0, lefts[1]) or _SIMPLE_RULE.fullmatch(lines[end - 1])
        if not _UNDERLINE.fullmatch(lines[end]) and (is_new_row or not starts or lines[end - 1].strip(" -") == ""):
            starts.append(end)
            is_headed = is_headed or (len(starts) > 1 and _SIMPLE_RULE.fullmatch(lines[end - 1]) is not None)
        end += 1
    rows = []
    for start, stop in pairwise([*starts, end]):
        filled = [at for at in range(start, stop) if not _UNDERLINE.fullmatch(lines[at])]
        texts = [_by_column(lines[at]) for at in filled]
        cuts = [left for left in lefts if left == lefts[0] or not any(text[left - 1 : left].strip() for text in texts)]
        row: list[str] = []
        for left, right in pairwise([*cuts, max(*map(len, texts), lefts[-1]) + 1]):
            words = _words(texts, left, right)
            row += [words, *[Spanned(words)] * sum(left < edge < right for edge in lefts)]
        rows.append((row, (start, filled[-1] + 1)))
    return TableLines(rows, is_headed, end)


def _by_column(line: str) -> str:
    return (
        line
        if line.isascii()
        else "".join(mark + _WIDE * (unicodedata.east_asian_width(mark) in "WF") for mark in line)
    )


def _words(texts: Sequence[str], left: int, right: int) -> str:
    words = plain(" ".join(text[left:right] for text in texts).replace(_WIDE, ""))
    return "" if words in {"\\", ".."} else words  # the ways to write an empty cell
