"""Rename what a command must not create: `.git` and `.strut` folders, and marker files that would lift a protection."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from strut.workspace.copy.size_limits import CACHE_TAG, LargePaths
from strut.workspace.path_rules import ENVIRONMENT_MARKERS, HOST_CONTROL_FOLDERS
from strut.workspace.scan import WorkspaceScan


def forbidden(created: Iterable[str], before: WorkspaceScan, large_paths: LargePaths) -> dict[str, str]:
    """The new names that are not allowed, each with the reason."""
    reasons = {}
    for name in created:
        folder, slash, last = name.rpartition("/")
        if last.casefold() in HOST_CONTROL_FOLDERS:
            reasons[name] = "programs outside the sandbox would run or load it"
        elif folder and last in ENVIRONMENT_MARKERS and _holds(f"{folder}/", (*before.closed, *large_paths.guarded)):
            reasons[name] = "it would expose hidden files in its folder"
        elif folder and last == CACHE_TAG and _holds(folder + slash, large_paths.guarded):
            reasons[name] = "it would mark files that are too large to undo as a cache"
    return reasons


def quarantine(root: Path, reasons: dict[str, str]) -> list[str]:
    """Rename them, so that nothing is lost. Returns a note on each."""
    notes = []
    for name in sorted(reasons, reverse=True):
        path = root / name
        new = f"{path.name}-from-sandbox-{secrets.token_hex(2)}"
        with suppress(FileNotFoundError):
            path.rename(path.with_name(new))
            notes.append(f"{name} was renamed to {new}, since {reasons[name]}.")
    return notes[::-1]


def _holds(folder: str, names: Iterable[str]) -> bool:
    return any(name.startswith(folder) for name in names)
