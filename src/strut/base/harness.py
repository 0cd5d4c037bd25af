"""Prompts, tool descriptions and tunable numbers, as named entries of one frozen harness.

An entry is declared beside the code that uses it, and read through the harness of the current run.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar, cast

Value = str | int | float
V = TypeVar("V", str, int, float)

_DEFAULTS: dict[str, Value] = {}


@dataclass(frozen=True)
class Entry(Generic[V]):
    name: str
    default: V

    def __post_init__(self) -> None:
        if _DEFAULTS.setdefault(self.name, self.default) != self.default:
            raise ValueError(f"harness entry {self.name} is declared twice")


@dataclass(frozen=True)
class Harness:
    """Values by entry name. An entry that is not among them has its default."""

    values: Mapping[str, Value] = field(default_factory=dict)

    def __getitem__(self, entry: Entry[V]) -> V:
        return cast(V, self.values.get(entry.name, entry.default))

    def spelled_out(self) -> dict[str, Value]:
        """Every declared entry, for a run to record: it then resumes the same after the defaults change."""
        return dict(sorted({**_DEFAULTS, **self.values}.items()))
