"""Prompts, tool descriptions and tunable numbers, as named entries of one frozen harness.

An entry is declared beside the code that uses it, and read through the harness of the current run. A workspace's own
values are in `.strut/harness.toml`.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from string import Formatter
from typing import Any, Generic, Self, TypeVar, cast

from strut.base.errors import InputError, Refused, StorageError
from strut.base.folders import STATE, write_whole
from strut.base.trust import Trust

Value = str | int | float
V = TypeVar("V", str, int, float)

FILE = "harness.toml"
VERSION = 1
LONGEST_TEXT = 20_000

DECLARED: dict[str, "Entry[Any]"] = {}
"""By the modules that have been imported so far."""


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
        """Why it can't have this value."""
        if isinstance(self.default, str):
            return _about_text(self.default, value)
        if self.within is None:
            return "is fixed"
        low, high = self.within
        is_number = type(value) is int or (type(value) is float and isinstance(self.default, float))
        kind = "number" if isinstance(self.default, float) else "whole number"
        return (
            None if is_number and low <= cast("float", value) <= high else f"must be a {kind} from {low:g} to {high:g}"
        )


@dataclass(frozen=True)
class Harness:
    """Values by entry name. An entry that is not among them has its default."""

    values: Mapping[str, Value] = field(default_factory=dict)
    read: set[str] = field(default_factory=set, compare=False)
    """The entries that have been asked for, and so have had a part in what was done."""

    def __getitem__(self, entry: Entry[V]) -> V:
        self.read.add(entry.name)
        return cast(V, self.values.get(entry.name, entry.default))

    def checked(self) -> Self:
        for name in self.values.keys() & DECLARED.keys():
            if objection := DECLARED[name].objection(self.values[name]):
                raise InputError(
                    f"The harness entry {name} {objection}. Mend it in {STATE}/{FILE}, or wherever it is set."
                )
        return self

    def spelled_out(self) -> dict[str, Value]:
        """Every declared entry, for a run to record: it then resumes the same after the defaults change."""
        return dict(sorted(({name: entry.default for name, entry in DECLARED.items()} | dict(self.values)).items()))


def promoted(workspace: Path) -> dict[str, Value]:
    if not ((file := workspace / STATE / FILE).is_file() and Trust(workspace).counts(file)):
        return {}
    try:
        stored = tomllib.loads(file.read_text("utf-8-sig"))
        if stored.get("version", VERSION) > VERSION:
            raise StorageError(
                f"{file} has format {stored['version']}, and this Strut reads up to {VERSION}. Upgrade Strut."
            )
        if strays := stored.keys() - {"version", "revision", "entries"}:
            raise ValueError(f"{min(strays)} must stand under [entries]")
        return flattened(stored.get("entries", {}))
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file} can't be read ({error}). Mend it, or delete it to have the defaults.") from None


def require_trusted(workspace: Path) -> None:
    """One that is ignored must be neither measured without nor written over."""
    if (file := workspace / STATE / FILE).is_file() and not Trust(workspace).counts(file):
        raise Refused(
            f"{file} came from elsewhere, or has changed since it was trusted. Read it, and run `strut trust`."
        )


def promote(workspace: Path, values: Mapping[str, Value], revision: int) -> None:
    import tomlkit

    entries = {
        name: tomlkit.string(value, multiline="\n" in value and value[0] != "\n") if isinstance(value, str) else value
        for name, value in sorted(values.items())
    }
    text = tomlkit.dumps({"version": VERSION, "revision": revision, "entries": entries})
    write_whole(
        file := workspace / STATE / FILE, f"# What differs from Strut's defaults. See `strut evolve history`.\n{text}"
    )
    Trust(workspace).grant(only=file)


def flattened(table: Mapping[str, Any]) -> dict[str, Value]:
    """TOML makes tables of a name with dots, unless it is quoted."""
    nested = {
        f"{name}.{inner}": value
        for name, part in table.items()
        if isinstance(part, dict)
        for inner, value in flattened(part).items()
    }
    return {name: part for name, part in table.items() if not isinstance(part, dict)} | nested


def _about_text(default: str, value: object) -> str | None:
    if not isinstance(value, str) or not value.strip() or len(value) > LONGEST_TEXT:
        return f"must be a text of at most {LONGEST_TEXT:,} characters"
    if (slots := slots_of(default)) and slots_of(value) != slots:
        return f"must have {', '.join(f'{{{each}}}' for each in sorted(slots))}, and nothing else in braces"
    return None


def slots_of(template: str) -> set[str] | None:
    """`None` if it is no template."""
    with suppress(ValueError):
        found = {f"{name}{spec}{how or ''}" for _, name, spec, how in Formatter().parse(template) if name is not None}
        return found if all(re.fullmatch(r"\w+", name) for name in found) else None
    return None
