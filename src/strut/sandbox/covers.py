"""Notice when a mount that hides one of the user's files may have come off.

When a file is deleted or replaced by a rename, the kernel drops whatever is mounted on it in every sandbox.
"""

import asyncio
import stat
from collections.abc import Iterable
from pathlib import Path

from strut.sandbox.job import KillReason

WATCH_SECONDS = 0.025


class Covers:
    def __init__(self, paths: Iterable[Path]) -> None:
        """Before the sandbox is started."""
        self._identities = {path: _identity(path) for path in paths}

    def hide(self, paths: Iterable[Path]) -> bool:
        """Whether these are all hidden still."""
        return self._identities.keys() >= set(paths) and self.are_in_place

    @property
    def are_in_place(self) -> bool:
        return all(_identity(path) == identity for path, identity in self._identities.items())

    async def watch(self) -> KillReason:
        """Return only when one is not in place."""
        if not self._identities:
            await asyncio.Event().wait()
        while self.are_in_place:  # noqa: ASYNC110
            await asyncio.sleep(WATCH_SECONDS)
        return "uncovered"


def _identity(path: Path) -> tuple[int, int] | None:
    """A deleted file's inode is soon used again, so its time counts too."""
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_ino, 0 if stat.S_ISDIR(status.st_mode) else status.st_ctime_ns
