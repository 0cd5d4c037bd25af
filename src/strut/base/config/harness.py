"""Prompts, tool descriptions and tunable numbers, as named entries of one frozen harness.

An entry is declared beside the code that uses it, and read through the harness of the current run.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, Generic, Self, TypeVar, cast

from strut.base.errors import InputError
from strut.base.folders import STATE

Value = str | int | float
V = TypeVar("V", str, int, float)

FILE = "harness.toml"
LONGEST_TEXT = 20_000

DECLARED: dict[str, "Entry[Any]"] = {}
"""The entries declared by the modules that have been imported so far."""


@dataclass(frozen=True)
class Entry(Generic[V]):
    name: str
    default: V
    within: tuple[float, float] | None = None
    """A number can be changed only if it has a range. The others are limits, or guard what the user must approve."""

    def __post_init__(self) -> None:
        if DECLARED.setdefault(self.name, self) != self:
            raise ValueError(f"harness entry {self.name} is declared twice")

    def objection(self, value: object) -> str | None:
        """The reason why the value is not allowed for this entry, or `None` if it is."""
        if isinstance(self.default, str):
            return _text_problem(self.default, value)
        if self.within is None:
            return "is fixed"
        low, high = self.within
        is_number = type(value) is int or (type(value) is float and isinstance(self.default, float))
        kind = "number" if isinstance(self.default, float) else "whole number"
        is_valid = is_number and low <= cast("float", value) <= high
        return None if is_valid else f"must be a {kind} from {low:g} to {high:g}"


@dataclass(frozen=True)
class Harness:
    """Values by entry name. An entry that is not among them has its default."""

    values: Mapping[str, Value] = field(default_factory=dict)
    read: set[str] = field(default_factory=set, compare=False)
    """The names of the entries that have been read, and so may have affected the run."""

    def __getitem__(self, entry: Entry[V]) -> V:
        self.read.add(entry.name)
        return cast(V, self.values.get(entry.name, entry.default))

    def checked(self) -> Self:
        for name in self.values.keys() & DECLARED.keys():
            if objection := DECLARED[name].objection(self.values[name]):
                raise InputError(
                    f"The harness entry {name} {objection}. Fix it in {STATE}/{FILE}, or wherever it is set."
                )
        return self

    def all_values(self) -> dict[str, Value]:
        """Every declared entry, for a run to record: it then resumes the same after the defaults change."""
        return dict(sorted(({name: entry.default for name, entry in DECLARED.items()} | dict(self.values)).items()))


def _text_problem(default: str, value: object) -> str | None:
    if not isinstance(value, str) or not value.strip() or len(value) > LONGEST_TEXT:
        return f"must be a text of at most {LONGEST_TEXT:,} characters"
    if (slots := slots_of(default)) and slots_of(value) != slots:
        return f"must have {', '.join(f'{{{slot}}}' for slot in sorted(slots))}, and nothing else in braces"
    return None


def slots_of(template: str) -> set[str] | None:
    """The names of a template's placeholders, or `None` if the text is not a valid template."""
    with suppress(ValueError):
        slots = {f"{name}{spec}{how or ''}" for _, name, spec, how in Formatter().parse(template) if name is not None}
        return slots if all(re.fullmatch(r"\w+", name) for name in slots) else None
    return None
