"""Find the rows that are totals, subtotals or averages of others. A label suggests one, and its arithmetic decides."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import NamedTuple

from strut.base.safe_text import counted, listed, one_line
from strut.index.sheets.cells import is_empty
from strut.index.sheets.column_types import NUMBERS, ColumnType
from strut.index.sheets.sheet import Block, Sheet

ROUNDING = 0.005
"""The share by which a labelled total may differ from the sum of rounded figures."""
NESTED = 30
"""How many subtotals a total may cover, unless it covers all."""
NAMED = 5

_WORDS = (
    "(?:grand |sub[- ]?|sous-)?tota(?:ls?|le|al|lt|ux)|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|sum|summa|somme|suma|razem"
    "|итого|всего|[合总總小][计計]|[합소]계"
)
_TOTAL = re.compile(rf"\W*(?:{_WORDS})\W*", re.IGNORECASE)
_MENTIONS_TOTAL = re.compile(rf"\b(?:{_WORDS}|overall|all|career|combined|average|avg|mean)\b", re.IGNORECASE)
_AVERAGE = re.compile(r"\b(?:average|avg|mean)\b", re.IGNORECASE)
_YEAR = re.compile(r"1[6-9]\d\d|20\d\d")
LONGEST_LABEL = 50


class _Candidate(NamedTuple):
    row: int
    line: int
    cells: Sequence[str]
    label: str


class Totals(NamedTuple):
    rows: set[int]
    notes: list[str]


def find_totals(sheet: Sheet, types: Sequence[ColumnType]) -> Totals:
    measures = [at for at, column in enumerate(types) if column.name in NUMBERS and not _has_years(column)]
    if len(sheet) < 2 or not measures or not (candidates := list(_candidates(sheet, types, measures))):
        return Totals(set(), [])
    sums = _Sums(sheet, types, measures, candidates)
    totals = [candidate for candidate in candidates if sums.is_total(candidate)]
    others = [item for item in candidates if _TOTAL.fullmatch(item.label) and not sums.is_left_out(item.row)]
    if len(others) > max(2, len(totals)):
        # It is a name, such as a supplier's, and among many rows a few will add up by chance.
        totals, others = [item for item in totals if item.row == len(sheet) - 1 and sums.covers_all(item)], []
    wrong = [candidate for candidate in others if sums.could_be_total(candidate)]
    kept = [candidate for candidate in others if candidate not in wrong]
    notes = [f"Left out as a total of other rows: {_places(sheet, totals)}."] if totals else []
    if wrong:
        notes.append(f"Left out as a total, though the other rows do not add up to it: {_places(sheet, wrong)}.")
    if kept:
        notes.append(f"Kept as a record, since it is not the sum of other rows: {_places(sheet, kept)}.")
    return Totals({candidate.row for candidate in totals + wrong}, notes)


def _has_years(column: ColumnType) -> bool:
    years = sum(_YEAR.fullmatch(cell) is not None for cell in column.examples)
    figures = [cell for cell in column.examples if cell[:1].isdigit()]
    return years == len(figures) > 1 and not all(cell.endswith("0") for cell in figures)


def _candidates(sheet: Sheet, types: Sequence[ColumnType], measures: Sequence[int]) -> Iterator[_Candidate]:
    """The rows with a telling label or with none, and the last. A long table that has subtotals has one at an end."""
    labels = [at for at, column in enumerate(types) if at not in measures and 2 * column.filled > len(sheet)]

    def among(block: Block, start: int) -> list[_Candidate]:
        marked = [at for at in range(len(types)) if _MENTIONS_TOTAL.search(block.text(at))]
        columns = [block.cells(at) for at in range(len(types))]
        found = []
        for offset, cells in enumerate(zip(*columns, strict=True)):
            short = (cells[at] for at in marked if len(cells[at]) <= LONGEST_LABEL)
            label = min(filter(_MENTIONS_TOTAL.search, short), key=len, default="")
            is_bare = bool(labels) and not any(map(cells.__getitem__, labels))
            if label or is_bare or (start + offset == rows - 1 and len(sheet.blocks) == 1):
                found.append(_Candidate(start + offset, block.first_lines[offset], cells, label))
        return found

    rows = len(sheet)
    starts = [0, *accumulate(len(block.first_lines) for block in sheet.blocks)]
    if len(sheet.blocks) <= 2 or among(sheet.blocks[0], 0):
        yield from chain.from_iterable(map(among, sheet.blocks, starts))
    else:
        yield from among(sheet.blocks[-1], starts[-2])


class _Sums:
    """Running sums of the measures, without the totals that have been found. Candidates are tested in order."""

    def __init__(
        self, sheet: Sheet, types: Sequence[ColumnType], measures: Sequence[int], candidates: Sequence[_Candidate]
    ) -> None:
        self._types, self._measures, self._rows = types, measures, len(sheet)
        self._labelled = [candidate.row for candidate in candidates if candidate.label]
        self._next = dict(zip(self._labelled, [*self._labelled[1:], self._rows], strict=False))
        marks = {0, self._rows, *(candidate.row + step for candidate in candidates for step in (0, 1))}
        self._before: dict[int, list[float]] = {row: [] for row in marks}
        for at in measures:
            running = accumulate((value or 0 for value in types[at].numbers(sheet.column(at))), initial=0.0)
            done = 0
            for row in sorted(marks):
                self._before[row].append(next(islice(running, row - done, None)))
                done = row + 1
        self._left_out: set[int] = set()
        self._removed = [0.0] * len(measures)
        self._starts = [(0, [0.0] * len(measures))]
        """For the top and each total so far: the rows before it, and their sums."""
        self._is_grand: set[int] = set()

    def is_left_out(self, row: int) -> bool:
        return row in self._left_out

    def covers_all(self, candidate: _Candidate) -> bool:
        return candidate.row in self._is_grand

    def is_total(self, candidate: _Candidate) -> bool:
        row, own = candidate.row, self._between(candidate.row, candidate.row + 1)
        count, above = row - len(self._left_out), _less(self._before[row], self._removed)
        ranges = [(count - start, _less(above, sums)) for start, sums in self._starts[:1] + self._starts[-NESTED:]]
        if candidate.label:
            ranges += [(end - row - 1, self._between(row + 1, end)) for end in (self._next[row], self._rows)]
        fits = [self._fits(candidate, own, *covered) for covered in ranges]
        if not any(fits):
            return False
        if fits[0]:
            self._is_grand.add(row)
        self._left_out.add(row)
        self._removed = [removed + value for removed, value in zip(self._removed, own, strict=True)]
        self._starts.append((count, above))
        return True

    def could_be_total(self, candidate: _Candidate) -> bool:
        """Whether a row that is called a total has nothing of a record, and figures too large for one."""
        row, own = candidate.row, self._between(candidate.row, candidate.row + 1)
        if not any(own):
            return all(is_empty(cell) or _TOTAL.fullmatch(cell) for cell in candidate.cells)
        others = _less(_less(self._before[self._rows], self._removed), own)
        is_large = [abs(value) >= 0.6 * abs(rest) for value, rest in zip(own, others, strict=True) if value]
        is_at_end = row == 0 or all(later in self._left_out for later in range(row + 1, self._rows))
        is_subtotal = candidate.label.lower().startswith(("sub", "grand", "zwischen", "sous"))
        return is_subtotal or (is_at_end and not self._own_cells(candidate) and 2 * sum(is_large) >= len(is_large))

    def _fits(self, candidate: _Candidate, own: Sequence[float], rows: int, sums: Sequence[float]) -> bool:
        if rows < 1:
            return False
        if _AVERAGE.search(candidate.label):
            sums = [total / rows for total in sums]
        margin = ROUNDING if candidate.label else 1e-9
        equal = sum(
            value != 0 and abs(value - total) <= margin * abs(value) for value, total in zip(own, sums, strict=True)
        )
        own_cells = self._own_cells(candidate)
        if _TOTAL.fullmatch(candidate.label) or (candidate.label and not own_cells):
            return equal > (0 if rows > 1 or not own_cells else 1) and (rows > 1 or self._is_last_of_group(candidate))
        if not own_cells:
            return equal > 0 and rows > 1 and 2 * equal >= sum(map(bool, own))
        return equal > 1 and rows > (1 if candidate.label else 3) and 2 * equal > sum(map(bool, own))

    def _is_last_of_group(self, candidate: _Candidate) -> bool:
        """One row is evidence of its total only where the table ends, or has other totals."""
        return candidate.row == self._rows - 1 or len(self._labelled) > 1

    def _own_cells(self, candidate: _Candidate) -> list[str]:
        """What it has, besides its label, in the columns that describe nearly every record."""
        described = (at for at, column in enumerate(self._types) if column.filled >= 0.8 * (self._rows - 1))
        cells = (candidate.cells[at] for at in described if at not in self._measures)
        return [cell for cell in cells if not is_empty(cell) and not _MENTIONS_TOTAL.search(cell)]

    def _between(self, start: int, end: int) -> list[float]:
        return [round(value, 6) for value in _less(self._before[end], self._before[start])]


def _less(sums: Sequence[float], others: Sequence[float]) -> list[float]:
    return [total - other for total, other in zip(sums, others, strict=True)]


def _places(sheet: Sheet, candidates: Sequence[_Candidate]) -> str:
    places = [
        f"“{one_line(candidate.label)}” ({sheet.place(candidate.line)})"
        if candidate.label
        else sheet.place(candidate.line)
        for candidate in candidates[:NAMED]
    ]
    return listed(places + [counted(len(candidates) - NAMED, "more row")] * (len(candidates) > NAMED))
