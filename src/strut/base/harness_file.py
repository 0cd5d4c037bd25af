"""A workspace's own harness entries, in `.strut/harness.toml`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from strut.base.errors import InputError, Refused, StorageError
from strut.base.folders import STATE, write_atomically
from strut.base.harness import FILE, Value
from strut.base.nesting_limits import load_toml
from strut.base.trust import Trust

VERSION = 1


def promoted(workspace: Path) -> dict[str, Value]:
    if not ((file := workspace / STATE / FILE).is_file() and Trust(workspace).accepts(file)):
        return {}
    try:
        stored = load_toml(file.read_text("utf-8-sig"))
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
    if (file := workspace / STATE / FILE).is_file() and not Trust(workspace).accepts(file):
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
    write_atomically(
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
