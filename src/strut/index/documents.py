"""The data types of indexing: documents and their blocks, and the chunks and excerpts made from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from strut.base.errors import Unreadable

Kind = Literal["prose", "code", "row", "label"]
"""A `label` is a heading or the like. It can be found, but states nothing that could be cited."""
Cut = Literal["", "start", "end", "both"]
"""Where a text begins or ends in mid-sentence: one too long for a chunk, or one that runs over a page."""
Lines = tuple[int, int]
"""The first and the last, counted from 1."""
FREE_CHARACTERS = 250_000


def cut_at(*, start: bool, end: bool) -> Cut:
    if start:
        return "both" if end else "start"
    return "end" if end else ""


class TextLimit(NamedTuple):
    """How much text a file may yield. Compression and repeated headers can make it far more than the file's size."""

    size: int
    times: int

    def check(self, characters: float) -> None:
        if characters > FREE_CHARACTERS + self.times * self.size:
            raise Unreadable(f"its text expands past the limit of {self.times} times the file's size")


class Problem(NamedTuple):
    """A part of a file that was left out or is in doubt, while the rest is read."""

    reason: str


class Block(NamedTuple):
    """A paragraph, list item, table row or piece of code, as offsets into its document's text."""

    start: int
    end: int
    lines: Lines
    kind: Kind = "prose"
    headings: tuple[str, ...] = ()
    leads: tuple[str, ...] = ()
    """What introduces it below the last heading: "Cons:", the item above it, a table's header."""
    page: int | None = None
    cut: Cut = ""
    part: str = ""
    """Its place in words, where a line or a page would not lead to it: "slide 3", "message 2, attachment a.pdf"."""
    recognised: bool = False
    """It was read from a picture."""


class GridRow(NamedTuple):
    cells: Sequence[str]
    """As plain text. A merged cell is repeated in every place that it covers."""
    lines: Lines
    page: int | None = None


class Grid(NamedTuple):
    """A table inside a document, cell by cell, so that it can be queried. Its rows are blocks of the text as well."""

    caption: str
    headings: tuple[str, ...]
    header: Sequence[str]
    """Empty if the table has no column names."""
    rows: Sequence[GridRow]


@dataclass(frozen=True)
class Document:
    text: str
    blocks: Sequence[Block]
    title: str = ""
    name: str | None = None
    """A record's address. A file that is one document is named by its path."""
    fields: Mapping[str, object] = field(default_factory=dict)
    """Metadata that the format itself holds, such as front matter."""
    hyperlinks: Sequence[str] = ()
    imports: Sequence[Sequence[str]] = ()
    grids: Sequence[Grid] = ()


class Excerpt(NamedTuple):
    """One or a few whole sentences, as offsets into their chunk's text. The unit that an answer quotes."""

    start: int
    end: int
    lines: Lines
    kind: Kind
    leads: Sequence[str]
    cut: Cut = ""
    part: str = ""
    recognised: bool = False
    indent: str = ""
    """Of code that opens a chunk, whose text starts at the first character."""


@dataclass(frozen=True)
class Chunk:
    text: str
    lines: Lines
    page: int | None
    headings: tuple[str, ...]
    excerpts: Sequence[Excerpt]
