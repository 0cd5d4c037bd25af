"""What a question about code gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from strut.workspace import Change

Origin = Literal["lsp", "syntax"]


@dataclass(frozen=True)
class Location:
    """Lines and characters count from 1. `path` is absolute only outside the workspace."""

    path: str
    line: int
    column: int
    name: str
    kind: str = ""
    """Of a symbol, such as `class`, or of a diagnostic, such as `error`."""
    container: str = ""
    end_line: int | None = None
    text: str = ""
    """The line itself, or what is said about it."""

    def __str__(self) -> str:
        is_message = self.kind in SEVERITIES
        return f"{self.path}:{self.line}:{self.column}: {f'{self.kind}: ' * is_message}{self.text or self.name}"


@dataclass(frozen=True)
class CodeResults:
    source: Origin
    results: Sequence[Location]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class ProposedEdit:
    """Changes that are not yet made."""

    source: Origin
    changes: Sequence[Change]
    notes: Sequence[str] = ()


SEVERITIES = ("error", "warning", "information", "hint")
