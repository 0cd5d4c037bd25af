"""Split CSV text into rows. A quote that is never closed costs no row, and regular rows are split in bulk."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from strut.index.documents import Problem
from strut.index.readers.records import LONGEST_RECORD
from strut.index.sheets.rows import Row

DELIMITERS = ",;\t|"
SAMPLE_ROWS = 50
PIECE = 200_000
"""Characters to split at once."""
MOST_QUOTES = 100


class Grouped(NamedTuple):
    """Rows of one width and one line each, with their cells in one list."""

    cells: list[str]
    width: int
    lines: range

    def rows(self) -> Iterator[Row]:
        for start, line in zip(range(0, len(self.cells), self.width), self.lines, strict=True):
            yield Row([cell.strip() for cell in self.cells[start : start + self.width]], (line, line))


class RowReader:
    def __init__(self, text: str) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
        self.problems: list[Problem] = []
        self._text = text
        self._offset, self._line = 0, 1
        (_, self._width), self.delimiter = max(
            ((self._regularity(mark), mark) for mark in DELIMITERS), key=lambda pair: pair[0]
        )

    @property
    def is_done(self) -> bool:
        return self._offset >= len(self._text)

    def rows(self) -> Iterator[Row]:
        """With their cells trimmed."""
        while not self.is_done:
            lines, cells = self._record()
            self._offset += sum(map(len, lines))
            self._line += len(lines)
            yield Row([cell.strip() for cell in cells], (self._line - len(lines), self._line - 1))

    def regular_rows(self) -> Grouped | None:
        """The next piece, if its rows are alike. Otherwise take them with `irregular_rows`."""
        end = self._piece_end()
        piece = self._text[self._offset : end].removesuffix("\n")
        lines = piece.count("\n") + 1
        if '"' in piece:
            try:
                rows = list(self._parser(piece.split("\n"), strict=True))
            except csv.Error:
                return None
            is_even, cells = set(map(len, rows)) == {self._width}, list(chain.from_iterable(rows))
        else:
            # Each line's end becomes a cell, which shows whether the row before it has the right width.
            cells = piece.replace("\n", f"{self.delimiter}\n{self.delimiter}").split(self.delimiter)
            ends = slice(self._width, None, self._width + 1)
            is_even = cells[ends] == ["\n"] * (lines - 1)
            del cells[ends]
        if not is_even or len(cells) != lines * self._width:
            return None
        self._offset, self._line = end, self._line + lines
        return Grouped(cells, self._width, range(self._line - lines, self._line))

    def irregular_rows(self) -> Iterator[Row]:
        end, rows = self._piece_end(), self.rows()
        while self._offset < end:
            yield next(rows)

    def _record(self) -> tuple[list[str], list[str]]:
        """The lines of the next row, and its cells."""
        lines: list[str] = []
        with suppress(csv.Error):
            cells = next(self._parser(self._lines(lines), strict=True))
            if len(lines) == 1 or not self._are_rows(lines):
                return lines, cells
        # A quote inside a quoted cell may be left as it is, if the row still ends where a cell does.
        lines = []
        with suppress(csv.Error):
            cells = next(self._parser(self._lines(lines)))
            is_row = len(lines) == 1 or (len(cells) == self._width and not self._are_rows(lines))
            if is_row and len(list(self._parser([*lines, "the next row"]))) > 1:
                return lines, cells
        line = self._text[self._offset : self._line_end(self._offset)]
        self.problems.append(Problem(f"line {self._line} has a quote that is not closed, and is read without it"))
        return [line], self._without_a_quote(line)

    def _are_rows(self, lines: Sequence[str]) -> bool:
        """Whether a cell of several lines is really rows: each has the table's width, with figures in the same places."""
        rows = [line.replace('"', "").split(self.delimiter) for line in lines if line.strip()]
        shapes = {tuple(cell.strip(" -+($€£")[:1].isdigit() for cell in row) for row in rows}
        return len(rows) > 1 and len(shapes) == 1 and len(rows[0]) == self._width > 1 and any(shapes.pop())

    def _without_a_quote(self, line: str) -> list[str]:
        for at in islice((at for at, sign in enumerate(line) if sign == '"'), MOST_QUOTES):
            with suppress(csv.Error):
                if len(cells := next(self._parser([line[:at] + line[at + 1 :]], strict=True))) == self._width:
                    return cells
        return line.replace('"', "").split(self.delimiter)

    def _lines(self, taken: list[str]) -> Iterator[str]:
        start = self._offset
        while start < len(self._text):
            taken.append(self._text[start : (start := self._line_end(start))])
            yield taken[-1]

    def _piece_end(self) -> int:
        """The last piece is never short, so that it has all that follows the table."""
        return self._line_end(self._offset + PIECE) if self._offset + 2 * PIECE < len(self._text) else len(self._text)

    def _line_end(self, start: int) -> int:
        return self._text.find("\n", start) + 1 or len(self._text)

    def _parser(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.delimiter != "\t", strict=strict)

    def _regularity(self, delimiter: str) -> tuple[int, int]:
        """The right delimiter gives many lines the same number of cells, and more than one. Returns both numbers."""
        self.delimiter = delimiter
        lines = [line for line in self._text[:PIECE].split("\n") if line.strip()]
        with suppress(csv.Error):
            # Each line is also tried alone, since a stray quote would make one row of them all.
            alone = (next(self._parser([line])) for line in lines[:SAMPLE_ROWS])
            tries = [islice(self._parser(lines), SAMPLE_ROWS), alone]
            counts = [Counter(len(cells) for cells in rows if len(cells) > 1) for rows in tries]
            return max(((count, width) for widths in counts for width, count in widths.items()), default=(0, 1))
        return 0, 1
