"""Read and write `.strut/harness.toml`, the workspace's overrides of harness entries."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from strut.base.config.harness import FILE, Value
from strut.base.config.trust import Trust
from strut.base.errors import InputError, Refused, StorageError
from strut.base.folders import STATE, write_atomically
from strut.base.nesting_limits import load_toml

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
        if unknown_keys := stored.keys() - {"version", "revision", "entries"}:
            raise ValueError(f"{min(unknown_keys)} must be under [entries]")
        return flattened(stored.get("entries", {}))
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file} can't be read ({error}). Fix it, or delete it to use the defaults.") from None


def require_trusted(workspace: Path) -> None:
    """Refuse an untrusted file: evaluations would ignore it, and a promotion would overwrite it."""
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
    file = workspace / STATE / FILE
    write_atomically(file, f"# What differs from Strut's defaults. See `strut evolve history`.\n{text}")
    Trust(workspace).grant(only=file)


def flattened(table: Mapping[str, Any]) -> dict[str, Value]:
    """Join nested tables into dotted names, since TOML reads an unquoted `a.b` as a table."""
    nested = {name: flattened(part) for name, part in table.items() if isinstance(part, dict)}
    dotted = {f"{name}.{inner}": value for name, part in nested.items() for inner, value in part.items()}
    return {name: part for name, part in table.items() if name not in nested} | dotted
