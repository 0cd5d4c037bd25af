"""What a reader makes of a file, and what the index makes of that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal["prose", "code", "row", "label"]
"""A `label` is a heading or the like. It can be found, but states nothing that could be cited."""


class Unreadable(Exception):
    """This file is skipped. The message says why."""


class Block(NamedTuple):
    """A paragraph, list item, table row or piece of code, as offsets into its document's text."""

    start: int
    end: int
    line: int
    kind: Kind = "prose"
    headings: tuple[str, ...] = ()
    leads: tuple[str, ...] = ()
    """What introduces it below the last heading: "Cons:", the item above it, a table's header."""
    page: int | None = None


@dataclass(frozen=True)
class Document:
    text: str
    blocks: Sequence[Block]
    title: str = ""
    name: str | None = None
    """A record's own id. A file that is one document is named by its path."""
    aspects: Mapping[str, object] = field(default_factory=dict)


class Excerpt(NamedTuple):
    """One or a few whole sentences, as offsets into their chunk's text. The unit that an answer quotes."""

    start: int
    end: int
    line: int
    kind: Kind
    leads: Sequence[str]


@dataclass(frozen=True)
class Chunk:
    text: str
    lines: tuple[int, int]
    page: int | None
    headings: tuple[str, ...]
    excerpts: Sequence[Excerpt]
