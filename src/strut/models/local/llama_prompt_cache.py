"""Save llama.cpp's state after a long system message, so that the next process need not read it again.

An agent's instructions and tools are the same for every task, and on a CPU they take longer to read than the task.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

import httpx2

from strut.base.safe_text import fingerprint
from strut.models.llm.messages import Request
from strut.models.local.engine import EngineOptions

SHORTEST = 600
"""In characters."""
MOST_FILES = 4


class PromptCache:
    """The cache only saves time, so a failure to save or load is ignored."""

    def __init__(self, options: EngineOptions, address: str, key: str) -> None:
        """`address` is the Unix socket of llama.cpp's server."""
        status = options.path.stat()
        self._model = f"{options.path} {status.st_size} {status.st_mtime_ns}"
        self._folder = options.cache_folder
        self._server = httpx2.Client(
            transport=httpx2.HTTPTransport(uds=address, verify=False),
            base_url="http://localhost",
            headers={"Authorization": f"Bearer {key}"},
            trust_env=False,
            timeout=60,
        )
        self._loaded: set[str] = set()

    def create_folder(self) -> str:
        """The folder, for its owner alone, since a system message has the project's AGENTS.md. Empty if it can't be."""
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return f"{self._folder}{os.sep}"
        return ""

    def load(self, request: Request, read: Callable[[Request], object]) -> None:
        """Put this request's system message into the server, unless the server has had it before."""
        first = request.messages[0]
        # Chat templates put the day before the system message.
        key = fingerprint([self._model, date.today().isoformat(), first.content])[:32]
        if first.role != "system" or len(first.content) < SHORTEST or key in self._loaded:
            return
        self._loaded.add(key)
        with suppress(OSError, httpx2.HTTPError):
            if (file := self._find(key)) and self._slot("restore", file):
                return
            read(Request.of(first.content, "", max_tokens=1))
            partial = self._folder / f"{os.getpid()}.partial"
            try:
                if self._slot("save", partial):
                    self._save(partial, key)
            finally:
                partial.unlink(missing_ok=True)

    def _slot(self, action: str, file: Path) -> bool:
        return self._server.post("/slots/0", params={"action": action}, json={"filename": file.name}).is_success

    def _find(self, key: str) -> Path | None:
        """llama.cpp aborts on a damaged file, so each has its hash in its name."""
        for file in self._folder.glob(f"{key}.*"):
            if file.suffix == _suffix(file):
                file.touch()
                return file
            file.unlink()
        return None

    def _save(self, partial: Path, key: str) -> None:
        partial.replace(self._folder / f"{key}{_suffix(partial)}")
        for stale in sorted(self._folder.iterdir(), key=lambda file: -file.stat().st_mtime)[MOST_FILES:]:
            stale.unlink()


def _suffix(file: Path) -> str:
    with file.open("rb") as opened:
        return f".{hashlib.file_digest(opened, 'sha256').hexdigest()[:16]}"
