"""What a command must not create: a folder that the host would obey, or a mark that would lift a guard for the next."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from strut.workspace.copy.size_limits import CACHE_TAG, LargePaths
from strut.workspace.path_rules import ENVIRONMENT_MARKERS, HOST_CONTROL_FOLDERS
from strut.workspace.scan import WorkspaceScan


def forbidden(created: Iterable[str], before: WorkspaceScan, cover: LargePaths) -> dict[str, str]:
    """Those of the new names, each with its reason."""
    reasons = {}
    for name in created:
        folder, slash, last = name.rpartition("/")
        if last.casefold() in HOST_CONTROL_FOLDERS:
            reasons[name] = "the host would obey it"
        elif folder and last in ENVIRONMENT_MARKERS and _holds(f"{folder}/", (*before.closed, *cover.guarded)):
            reasons[name] = "it would uncover what is in its folder"
        elif folder and last == CACHE_TAG and _holds(folder + slash, cover.guarded):
            reasons[name] = "it would have what can't be undone pass for a cache"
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
