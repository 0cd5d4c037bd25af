"""What indexing, searching and citing return. The public fields are those of the commands' JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from strut.base.folders import place
from strut.base.safe_text import counted
from strut.index.documents import Excerpt
from strut.index.readers.ocr.extra import UNREAD_PICTURE


class Origin(NamedTuple):
    """Which document something is from. Records of two files may share a name, so the path is part of it."""

    corpus: str
    document: str
    path: str
    title: str


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


class Unread(NamedTuple):
    """A file that could not be read, or a part of which could not."""

    corpus: str
    file: str
    reason: str
    is_whole: bool

    @property
    def is_picture(self) -> bool:
        """Without the `ocr` extra a scan can't be told from a logo, so it is named but puts no count in doubt."""
        return self.reason == UNREAD_PICTURE


@dataclass(frozen=True)
class Indexed:
    """Counts of documents by what happened to them, and of the chunks that the corpus now has."""

    corpus: str
    added: int
    updated: int
    removed: int
    unchanged: int
    chunks: int
    skipped: Sequence[Skipped]


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A chunk and its location. It is `stale` if its file has changed or been deleted since it was indexed."""

    chash: str
    text: str
    corpus: str
    document: str
    path: str
    title: str
    section: Sequence[str]
    lines: tuple[int, int]
    page: int | None
    stale: bool
    part: str = ""
    """Its place in words, where a line or a page would not lead to it."""
    recognised: bool = False
    """Some of it was read from a picture."""

    @property
    def place(self) -> str:
        return place(self.path, self.lines[0], self.page, self.part, self.recognised)


@dataclass(frozen=True, kw_only=True)
class Hit(Passage):
    score: float
    """From 0 to 1, against the other hits of the same query."""
    excerpts: Sequence[Excerpt] = field(repr=False, metadata={"json": None})


@dataclass(frozen=True)
class CatalogEntry:
    """A document in the catalog."""

    corpus: str
    document: str
    path: str
    title: str
    aspects: Mapping[str, str | list[str]]


@dataclass(frozen=True, order=True)
class Link:
    """From the document that requires, cites or supersedes, to the other. It is `by` the `user`, or `derived`."""

    type: str
    source_corpus: str = field(metadata={"json": "from_corpus"})
    source: str = field(metadata={"json": "from"})
    target_corpus: str = field(metadata={"json": "to_corpus"})
    target: str = field(metadata={"json": "to"})
    by: str


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    type: str
    label: str
    """Its header as written."""
    unit: str | None
    notes: Sequence[str]


@dataclass(frozen=True)
class TableInfo:
    """A table of several files has no `document` or `corpus`, and names their own tables as its `members`."""

    name: str
    document: str | None
    rows: int
    columns: Sequence[ColumnInfo]
    corpus: str | None
    title: str
    members: Sequence[str]
    notes: Sequence[str]


@dataclass(frozen=True)
class QueryResult:
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float | None]]
    notes: Sequence[str]
    """What was left out of the figures or the rows, and why."""


def still_to_embed(chunks: int) -> str:
    return (
        f"Still to embed: {counted(chunks, 'passage')}, which only their keywords can find for now. "
        "Later questions continue the work, and the command “strut index” finishes it."
    )
