"""The results of code queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from strut.code.syntax.symbols import Symbol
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

    @classmethod
    def of(cls, path: str, symbol: Symbol) -> Self:
        name, kind, line, column, _, last, container, text = symbol
        return cls(path, line, column, name, kind, container, last, text)

    def __str__(self) -> str:
        severity = f"{self.kind}: " if self.kind in SEVERITIES else ""
        return f"{self.path}:{self.line}:{self.column}: {severity}{self.text or self.name}"


@dataclass(frozen=True)
class CodeResults:
    source: Origin
    results: Sequence[Location]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class ProposedEdit:
    """Changes that have not been applied yet."""

    source: Origin
    changes: Sequence[Change]
    notes: Sequence[str] = ()


SEVERITIES = ("error", "warning", "information", "hint")
