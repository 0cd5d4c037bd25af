"""The part of a document that is shown at one time. Positions count from 1."""

from collections.abc import Sequence
from dataclasses import dataclass

from strut.index.documents import Lines

Span = tuple[int, int]
Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the page."""


@dataclass(frozen=True)
class TextLines:
    lines: Sequence[str]
    first: int
    total: int
    cited: Lines | None


@dataclass(frozen=True)
class ShownPassage:
    text: str
    place: str
    """Its slide, page, message or section, if the format has those."""
    section: Sequence[str]
    cited: Span | None


@dataclass(frozen=True)
class Passages:
    """The text as it was extracted."""

    passages: Sequence[ShownPassage]
    first: int
    total: int


@dataclass(frozen=True)
class SheetRows:
    name: str
    header: Sequence[str]
    first_column: str
    """Its letter, in a workbook."""
    rows: Sequence[tuple[int, Sequence[str]]]
    """Each with its line in the file."""
    first: int
    total: int
    cited: Lines | None


@dataclass(frozen=True)
class PdfPage:
    png: bytes
    width: int
    height: int
    text: str
    first: int
    total: int
    is_cited: bool
    boxes: Sequence[Box]
    """Around the cited words. A scan has none."""


Content = TextLines | Passages | SheetRows | PdfPage


@dataclass(frozen=True)
class OpenedDocument:
    corpus: str
    document: str
    path: str
    title: str
    format: str
    content: Content
    quote: str = ""
    note: str = ""
    """Why it is not shown in its own form, or not as it is now."""
    is_past: bool = False
    """The content is a cited passage that the file no longer has."""


def window(around: int, total: int, size: int) -> range:
    """Up to `size` positions, with `around` near their middle."""
    first = max(1, min(around - size // 2, total - size + 1))
    return range(first, min(first + size, total + 1))
