"""Tab completion of commands, profiles, models and paths."""

import os
import re
from contextlib import suppress
from pathlib import Path

from strut.tool_gateway.policy import PROFILES
from strut.tui.commands import COMMANDS
from strut.tui.session import Session

MOST_FOUND = 40

_LAST_WORD = re.compile(r"(?:\\.|[^\s\\])*\Z")


def completions(before: str, session: Session) -> tuple[str, list[str]]:
    """The word before the cursor, and its possible completions."""
    word, status = next(_LAST_WORD.finditer(before[-1000:]))[0], session.status
    if before == word and word.startswith("/"):
        options = [f"/{name} " for name in COMMANDS]
    elif before == f"/profile {word}":
        options = list(PROFILES)
    elif before == f"/model {word}":
        options = ["none", *(option.spec for option in ([status.model, *status.others] if status else []))]
    elif word.startswith("@"):
        return word, [
            f"@{path}" for path in _paths(word[1:], session.service.workspace) or _anywhere(word[1:], session)
        ]
    else:
        options = _paths(word, session.service.workspace)
    return word, [option for option in dict.fromkeys(options) if option.startswith(word)]


def _anywhere(word: str, session: Session) -> list[str]:
    """The files in any folder whose names start with the word, or else whose paths have it."""
    wanted = word.replace("\\ ", " ").casefold()
    found = [name for name in session.files if wanted in name.casefold() and name.isprintable()]
    starting = [name for name in found if name.rpartition("/")[2].casefold().startswith(wanted)]
    return [name.replace(" ", "\\ ") for name in sorted(starting or found, key=len)[:MOST_FOUND]]


def _paths(word: str, workspace: Path) -> list[str]:
    folder, slash, start = word.replace("\\ ", " ").rpartition("/")
    with (
        suppress(OSError, ValueError, RuntimeError),
        os.scandir(workspace / Path(folder + slash).expanduser()) as entries,
    ):
        return sorted(
            f"{folder}{slash}{entry.name}{'/' if entry.is_dir() else ''}".replace(" ", "\\ ")
            for entry in entries
            if entry.name.startswith(start) and entry.name.isprintable() and (start or not entry.name.startswith("."))
        )
    return []
