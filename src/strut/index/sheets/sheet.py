"""A table's cells as text, packed so that a million rows take little more memory than their file."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

from strut.index.documents import Lines

BETWEEN = "\0"
"""Joins a column's cells. Decoding has removed it from the text."""
BLOCK_ROWS = 4096
MOST_COLUMNS = 1024
"""Those after these are neither typed nor stored."""

_ASCII_SPACES = [character for character in map(chr, range(128)) if character.isspace()]


class StoredNumber(str):
    """A fraction that its file holds as a number and not as text, so that its point can only be a decimal mark."""

    __slots__ = ()


class Block(NamedTuple):
    """Consecutive rows, as one string for each column."""

    columns: Sequence[str]
    first_lines: Sequence[int]
    last_lines: Sequence[int]

    def text(self, column: int) -> str:
        """A block has only empty cells in the columns that first appear after it."""
        return self.columns[column] if column < len(self.columns) else BETWEEN * (len(self.first_lines) - 1)

    def cells(self, column: int) -> list[str]:
        return self.text(column).split(BETWEEN)

    def keeping(self, is_kept: Sequence[bool]) -> "Block":
        columns = [BETWEEN.join(compress(column.split(BETWEEN), is_kept)) for column in self.columns]
        first, last = (array("q", compress(lines, is_kept)) for lines in (self.first_lines, self.last_lines))
        return Block(columns, first, last)


def trimmed(text: str) -> str:
    """A block's column, with no space around its cells. Most have none, which is quicker to see than to remove."""
    enclosed = f"{BETWEEN}{text}{BETWEEN}"
    present = (space for space in _ASCII_SPACES if space in text)
    if text.isascii() and not any(BETWEEN + space in enclosed or space + BETWEEN in enclosed for space in present):
        return text
    return BETWEEN.join(map(str.strip, text.split(BETWEEN)))


@dataclass(frozen=True)
class Sheet:
    header: Sequence[str]
    """A different name for each column."""
    blocks: Sequence[Block]
    name: str = ""
    """Of its worksheet, or its key in JSON."""
    title: str = ""
    groups: Mapping[int, str] = field(default_factory=dict)
    """The name above a column's own, in a header of several rows."""
    units: Mapping[int, str] = field(default_factory=dict)
    """From a row of units below the header."""
    lists: Collection[int] = ()
    """The columns that hold JSON arrays."""
    texts: Collection[int] = ()
    """The columns that are text, whatever they look like."""
    numbers: Collection[int] = ()
    """The columns that have a `StoredNumber`."""
    notes: Sequence[str] = ()
    decimal: str = "."
    """The decimal mark to expect. It is empty if the file's form suggests neither."""
    span: tuple[str, str] | None = None
    """In a worksheet, the letters of its first and last columns."""
    pages: Sequence[int | None] = ()
    originals: Iterable[Mapping[str, object]] | None = None
    """Of JSON, the rows with their nesting. They are parsed as they are asked for."""
    is_in_text: bool = False
    """Its rows are already part of a document's text."""

    def __len__(self) -> int:
        return sum(len(block.first_lines) for block in self.blocks)

    def column(self, column: int) -> Iterator[str]:
        return (cell for block in self.blocks for cell in block.cells(column))

    def rows(self) -> Iterator[tuple[Sequence[str], Lines]]:
        for block in self.blocks:
            cells = zip(*map(block.cells, range(len(self.header))), strict=True)
            yield from zip(cells, zip(block.first_lines, block.last_lines, strict=True), strict=True)

    def place(self, line: int) -> str:
        return f"{'row' if self.span else 'line'} {line}"

    def without(self, rows: Collection[int]) -> "Sheet":
        blocks, start = [], 0
        for block in self.blocks:
            is_kept = [row not in rows for row in range(start, start + len(block.first_lines))]
            start += len(is_kept)
            if any(is_kept):
                blocks.append(block if all(is_kept) else block.keeping(is_kept))
        pages = [page for row, page in enumerate(self.pages) if row not in rows]
        originals = self.originals and (record for row, record in enumerate(self.originals) if row not in rows)
        return replace(self, blocks=blocks, pages=pages, originals=originals)


def packed(rows: Sequence[tuple[Sequence[str], Lines]], width: int) -> list[Block]:
    """Short rows are filled up, and long ones are cut."""
    blocks = []
    for start in range(0, len(rows), BLOCK_ROWS):
        cells, lines = zip(*rows[start : start + BLOCK_ROWS], strict=True)
        columns = zip(*([*row[:width], *[""] * (width - len(row))] for row in cells), strict=True)
        first, last = (array("q", side) for side in zip(*lines, strict=True))
        blocks.append(Block([BETWEEN.join(column) for column in columns], first, last))
    return blocks


def distinct_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for number, cell in enumerate(header, 1):
        name = written = " ".join(cell.split()) or f"column {number}"
        while name in names:
            repeats[written] = repeats.get(written, 1) + 1
            name = f"{written} {repeats[written]}"
        names[name] = None
    return list(names)
