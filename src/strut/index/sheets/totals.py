"""Find the rows that are totals, subtotals or averages of others. A label suggests one, and its arithmetic decides."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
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
MOST_MISSES = 50
"""A label that has failed to add up this often is a name, and is not tried again."""
MOST_GROUPINGS = 7
NAMED = 5

_WORDS = (
    "(?:grand |sub[- ]?|sous-)?tota(?:ls?|le|al|lt|ux)|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|sum|summa|somme|suma|razem"
    "|gesamtergebnis|итого|всего|[合总總小][计計]|[합소]계"
)
_SUBTOTAL = r"(?<=\S )(?<!No )(?-i:Result|Ergebnis|Résultat)(?![^\0])"
"""A spreadsheet's own subtotals may be labelled "North Result"."""
_TOTAL = re.compile(rf"\W*(?:{_WORDS})\W*", re.IGNORECASE)
_HAS_TOTAL = re.compile(rf"\b(?:{_WORDS}|{_SUBTOTAL})\b", re.IGNORECASE)
_MENTIONS_TOTAL = re.compile(
    rf"\b(?:{_WORDS}|{_SUBTOTAL}|overall|all|career|combined|average|avg|mean)\b", re.IGNORECASE
)
_SUMMARY = re.compile(rf"{_WORDS}|overall|all(?: \w+)?", re.IGNORECASE)
_ONLY_TOTALS = ("sub", "grand", "zwischen", "sous")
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
    numbers = [at for at, column in enumerate(types) if column.name in NUMBERS]
    measures = [at for at in numbers if not _is_year_or_serial(types[at])] or numbers
    if len(sheet) < 2 or not measures or not (candidates := list(_candidates(sheet, types, measures))):
        return Totals(set(), [])
    sums = _Sums(sheet, types, measures, candidates)
    totals, others = _by_arithmetic(candidates, sums, len(sheet) - 1)
    has_subtotals = sum(bool(total.label) for total in totals) > 1
    wrong = [candidate for candidate in others if sums.could_be_total(candidate, has_subtotals=has_subtotals)]
    left_out = {candidate.row for candidate in totals + wrong}
    kept = [candidate for candidate in others if candidate.row not in left_out]
    notes = [f"Left out as a total of other rows: {_places(sheet, totals)}."] if totals else []
    if wrong:
        notes.append(f"Left out as a total, though the other rows do not add up to it: {_places(sheet, wrong)}.")
    if kept:
        notes.append(f"Kept as a record, since it is not the sum of other rows: {_places(sheet, kept)}.")
    return Totals(left_out, notes)


def _by_arithmetic(
    candidates: Sequence[_Candidate], sums: "_Sums", last: int
) -> tuple[list[_Candidate], list[_Candidate]]:
    """The rows that add up, and those that are called totals and don't.

    A label that mostly fails is a name, such as a supplier's, and among its many rows a few may add up by chance.
    """
    totals, others, misses = [], [], Counter[str]()
    for candidate in candidates:
        if (misses[candidate.label] < MOST_MISSES or candidate.row == last) and sums.is_total(candidate):
            totals.append(candidate)
        elif candidate.label or candidate.row != last:
            others.append(candidate)
            misses[candidate.label] += 1
    hits = Counter(total.label for total in totals)
    # With no label to go by, one row that adds up in the middle of a table is chance too.
    misses[""] += 2 * (hits[""] == 1)
    names = {
        label
        for label, count in misses.items()
        if count
        > max(2 if label else 0, hits[label] / 3 if _HAS_TOTAL.search(label) or not label else hits[label] / 20)
    }
    return (
        [total for total in totals if total.label not in names or (total.row == last and sums.ends_in_grand_total)],
        [other for other in others if other.label not in names and _HAS_TOTAL.search(other.label)],
    )


def _is_year_or_serial(column: ColumnType) -> bool:
    figures = [cell for cell in column.examples if cell[:1].isdigit()]
    is_years = all(map(_YEAR.fullmatch, figures)) and not all(cell.endswith("0") for cell in figures)
    return len(figures) > 1 and (is_years or figures == ["1", "2", "3"])


def _candidates(sheet: Sheet, types: Sequence[ColumnType], measures: Sequence[int]) -> Iterator[_Candidate]:
    """The rows with a telling label or with none, and the last. A long table that has subtotals has one near an end."""
    labels = [at for at, column in enumerate(types) if at not in measures and 2 * column.filled > len(sheet)]
    last, start, ends = len(sheet) - 1, 0, [sheet.blocks[0], sheet.blocks[-1]]
    marked = [at for at in range(len(types)) if any(_MENTIONS_TOTAL.search(block.text(at)) for block in ends)]
    words = {(at, word.lower()) for at in marked for block in ends for word in _HAS_TOTAL.findall(block.text(at))}
    for block in sheet.blocks:
        if block in ends or any(word in block.text(at).lower() for at, word in words):
            for row, (cells, line) in enumerate(_rows(block, len(types)), start):
                short = (cells[at] for at in marked if len(cells[at]) <= LONGEST_LABEL)
                label = min(filter(_MENTIONS_TOTAL.search, short), key=len, default="")
                is_bare = bool(labels) and not any(map(cells.__getitem__, labels))
                if label or is_bare or (row == last and len(sheet.blocks) == 1):
                    yield _Candidate(row, line, cells, label)
        start += len(block.first_lines)


def _rows(block: Block, width: int) -> Iterator[tuple[Sequence[str], int]]:
    return zip(zip(*map(block.cells, range(width)), strict=True), block.first_lines, strict=True)


class _Sums:
    """Running sums of the measures, without the totals that have been found. Candidates are tested in order."""

    def __init__(
        self, sheet: Sheet, types: Sequence[ColumnType], measures: Sequence[int], candidates: Sequence[_Candidate]
    ) -> None:
        self._sheet, self._types, self._measures, self._rows = sheet, types, measures, len(sheet)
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
        self.ends_in_grand_total = False
        self._groups: dict[tuple[int, ...], dict[tuple[str, ...], tuple[int, list[float]]]] = {}

    def is_total(self, candidate: _Candidate) -> bool:
        row, own = candidate.row, self._between(candidate.row, candidate.row + 1)
        count, above = row - len(self._left_out), _less(self._before[row], self._removed)
        has_own_cells = bool(self._own_cells(candidate))
        starts = [*reversed(self._starts[-NESTED:]), self._starts[0]]
        ends = [end for end in (self._next[row], self._rows) if end > row + 2] if candidate.label else []
        ranges = chain(
            ((count - start, _less(above, sums)) for start, sums in starts),
            ((end - row - 1, self._between(row + 1, end)) for end in ends),
        )
        fits = partial(self._fits, candidate, own)
        if not any(fits(*covered, has_own_cells=has_own_cells) for covered in ranges) and not (
            _SUMMARY.fullmatch(candidate.label) and fits(*self._alike(candidate))
        ):
            return False
        if row == self._rows - 1:
            self.ends_in_grand_total = fits(count, above, has_own_cells=has_own_cells)
        self._left_out.add(row)
        self._removed = [removed + value for removed, value in zip(self._removed, own, strict=True)]
        self._starts.append((count, above))
        return True

    def could_be_total(self, candidate: _Candidate, *, has_subtotals: bool) -> bool:
        """Whether a row that is called a total has nothing of a record, and lacks what all have or is too large for one."""
        row, own = candidate.row, self._between(candidate.row, candidate.row + 1)
        if not any(own):
            return all(is_empty(cell) or _TOTAL.fullmatch(cell) for cell in candidate.cells)
        others = _less(_less(self._before[self._rows], self._removed), own)
        is_large = [abs(value) >= 0.6 * abs(rest) for value, rest in zip(own, others, strict=True) if value]
        is_at_end = row == 0 or all(later in self._left_out for later in range(row + 1, self._rows))
        # A total of only the rows that a filter shows is no larger than a record.
        is_incomplete = any(
            column.filled == self._rows - 1 > 2 and at not in self._measures and not candidate.cells[at]
            for at, column in enumerate(self._types)
        )
        is_unlike = is_incomplete or 2 * sum(is_large) >= len(is_large)
        is_alone = _TOTAL.fullmatch(candidate.label) and is_at_end and is_unlike
        is_explicit = _TOTAL.fullmatch(candidate.label) and candidate.label.lower().startswith(_ONLY_TOTALS)
        return bool(is_explicit or ((is_alone or has_subtotals) and not self._own_cells(candidate)))

    def _fits(
        self,
        candidate: _Candidate,
        own: Sequence[float],
        rows: int,
        sums: Sequence[float],
        *,
        has_own_cells: bool = False,
    ) -> bool:
        is_average, is_called_total = _AVERAGE.search(candidate.label), _HAS_TOTAL.search(candidate.label)
        # One row is evidence of its total only where the table ends, or has other totals.
        is_one_enough = is_called_total and (candidate.row == self._rows - 1 or len(self._labelled) > 1)
        if rows < (1 if is_one_enough else 2):
            return False
        margin = ROUNDING if is_average or is_called_total else 1e-9
        pairs = [
            (value, total / rows if is_average else total) for value, total in zip(own, sums, strict=True) if value
        ]
        equal = sum(abs(value - total) <= margin * abs(value) for value, total in pairs)
        if is_called_total and not has_own_cells:
            return equal > 0
        if _TOTAL.fullmatch(candidate.label) or (is_called_total and rows > 1):
            return equal > 0 and 2 * equal >= len(pairs)
        return 2 * equal > len(pairs) and (not has_own_cells or (equal > 1 and rows > (1 if candidate.label else 3)))

    def _own_cells(self, candidate: _Candidate) -> dict[int, str]:
        """What it has, besides its label, in the columns that describe nearly every record."""
        described = (at for at, column in enumerate(self._types) if column.filled >= 0.8 * (self._rows - 1))
        cells = {at: candidate.cells[at] for at in described if at not in self._measures}
        return {at: cell for at, cell in cells.items() if not is_empty(cell) and not _MENTIONS_TOTAL.search(cell)}

    def _alike(self, candidate: _Candidate) -> tuple[int, Sequence[float]]:
        """The number and the sums of the records that share its other cells, as a year's do with that year's total."""
        own = self._own_cells(candidate)
        if own and tuple(own) not in self._groups and len(self._groups) < MOST_GROUPINGS:
            groups, labelled = self._groups.setdefault(tuple(own), {}), set(self._labelled)
            keys = zip(*map(self._sheet.column, own), strict=True)
            figures = zip(*(self._types[at].numbers(self._sheet.column(at)) for at in self._measures), strict=True)
            for row, (key, values) in enumerate(zip(keys, figures, strict=True)):
                if row not in labelled:
                    count, sums = groups.get(key) or (0, [0.0] * len(values))
                    groups[key] = count + 1, [total + (value or 0) for total, value in zip(sums, values, strict=True)]
        count, sums = self._groups.get(tuple(own), {}).get(tuple(own.values()), (0, []))
        return count if count > 1 else 0, sums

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
