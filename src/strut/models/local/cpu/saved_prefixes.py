"""Save the keys and values of long instructions, so that the next model process need not read them again."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from strut.models.local.cpu.attention import PAGE
from strut.models.local.cpu.prefix_cache import PrefixCache

VERSION = 1
"""Part of each file's name. Raise it when the kernels or the layout of a page change."""
SHORTEST = 128
"""In tokens."""
MOST_BYTES = 600_000_000


class SavedPrefixes:
    """The files only save time, so a failure to save or to load one is ignored.

    The tokens must fill whole pages, so that nothing of the question that followed them is saved.
    """

    def __init__(self, folder: Path, model: Path, lanes: int) -> None:
        status = model.stat()
        self._folder = folder
        self._identity = VERSION, str(model), status.st_size, status.st_mtime_ns, lanes

    def restore(self, tokens: Sequence[int], cache: PrefixCache) -> None:
        """The cache's current text must start as the tokens do."""
        if len(cache.tokens) >= len(tokens):
            return
        file = self._file(tokens)
        try:
            with file.open("rb") as opened:
                saved = np.load(opened)["pages"]  # a zip file, which has a checksum
        except (OSError, BadZipFile, ValueError, EOFError, KeyError, NotImplementedError):
            with suppress(OSError):
                file.unlink()
            return
        for page, content in zip(cache.reserve(len(tokens)), saved, strict=True):
            page[:] = content
        cache.tokens = list(tokens)

    def save(self, tokens: Sequence[int], cache: PrefixCache) -> None:
        if not SHORTEST <= len(tokens) <= len(cache.tokens):
            return
        file = self._file(tokens)
        with suppress(OSError):
            if file.exists():
                file.touch()
                return
            # For its owner alone, since instructions hold the project's AGENTS.md.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            np.savez(file, pages=cache.pages[: len(tokens) // PAGE])
            room = MOST_BYTES
            for kept in sorted(self._folder.glob("*.npz"), key=lambda kept: -kept.stat().st_mtime_ns):
                if (room := room - kept.stat().st_size) < 0:
                    kept.unlink()

    def _file(self, tokens: Sequence[int]) -> Path:
        return self._folder / f"{hashlib.sha256(repr((self._identity, tokens)).encode()).hexdigest()[:32]}.npz"
