"""What the word before the cursor could become."""

import os
import re
from contextlib import suppress
from pathlib import Path

from strut.tool_gateway.policy import PROFILES
from strut.tui.commands import COMMANDS
from strut.tui.session import Session

_LAST_WORD = re.compile(r"(?:\\.|[^\s\\])*\Z")


def completions(before: str, session: Session) -> tuple[str, list[str]]:
    """The word, and the longer words that start with it."""
    word, standing = next(_LAST_WORD.finditer(before[-1000:]))[0], session.standing
    if before == word and word.startswith("/"):
        options = [f"/{name} " for name in COMMANDS]
    elif before == f"/profile {word}":
        options = list(PROFILES)
    elif before == f"/model {word}":
        options = ["none", *(each.spec for each in ([standing.model, *standing.others] if standing else []))]
    else:
        options = _paths(word, session.service.workspace)
    return word, [each for each in dict.fromkeys(options) if each.startswith(word)]


def _paths(word: str, workspace: Path) -> list[str]:
    folder, slash, start = word.replace("\\ ", " ").rpartition("/")
    with (
        suppress(OSError, ValueError, RuntimeError),
        os.scandir(workspace / Path(folder + slash).expanduser()) as entries,
    ):
        return sorted(
            f"{folder}{slash}{each.name}{'/' * each.is_dir()}".replace(" ", "\\ ")
            for each in entries
            if each.name.startswith(start) and each.name.isprintable() and (start or not each.name.startswith("."))
        )
    return []
