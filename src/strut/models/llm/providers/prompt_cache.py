"""Save llama.cpp's state after a long system message, so that the next process need not read it again.

An agent's instructions and tools are the same for every task, and on a CPU they take longer to read than the task.
"""

import asyncio
import hashlib
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

import httpx2

from strut.base.safe_text import fingerprint
from strut.models.llm.messages import Request

FOLDER = "openings"
SHORTEST = 600
"""In characters."""
MOST_FILES = 4


class PromptCache:
    """The cache only saves time, so a failure to save or load is ignored."""

    def __init__(self, models_dir: Path) -> None:
        self.folder = models_dir / FOLDER

    def create_folder(self) -> str:
        """The folder, for its owner alone, since a system message has the project's AGENTS.md. Empty if it can't be."""
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return f"{self.folder}{os.sep}"
        return ""

    async def load(
        self, request: Request, model: str, server: httpx2.AsyncClient, read: Callable[[Request], Awaitable[object]]
    ) -> None:
        """Put this request's system message into a server that has had no request yet."""
        first = request.messages[0]
        if first.role != "system" or len(first.content) < SHORTEST:
            return
        # Chat templates put the day before the system message.
        key = fingerprint([model, date.today().isoformat(), first.content])[:32]
        with suppress(OSError, httpx2.HTTPError):
            if (file := await asyncio.to_thread(self._find, key)) and await _slot(server, "restore", file):
                return
            await read(Request.of(first.content, "", max_tokens=1))
            partial = self.folder / f"{os.getpid()}.partial"
            try:
                if await _slot(server, "save", partial):
                    await asyncio.to_thread(self._save, partial, key)
            finally:
                partial.unlink(missing_ok=True)

    def _find(self, key: str) -> Path | None:
        """llama.cpp aborts on a damaged file, so each has its hash in its name."""
        for file in self.folder.glob(f"{key}.*"):
            if file.suffix == _suffix(file):
                file.touch()
                return file
            file.unlink()
        return None

    def _save(self, partial: Path, key: str) -> None:
        partial.replace(self.folder / f"{key}{_suffix(partial)}")
        for stale in sorted(self.folder.iterdir(), key=lambda file: -file.stat().st_mtime)[MOST_FILES:]:
            stale.unlink()


def _suffix(file: Path) -> str:
    with file.open("rb") as opened:
        return f".{hashlib.file_digest(opened, 'sha256').hexdigest()[:16]}"


async def _slot(server: httpx2.AsyncClient, action: str, file: Path) -> bool:
    async with server.stream("POST", "/slots/0", params={"action": action}, json={"filename": file.name}) as response:
        return response.is_success
