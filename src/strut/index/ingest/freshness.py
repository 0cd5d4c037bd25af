"""Tell whether a file has changed since it was indexed. It is read only if its size and times can't tell."""

import hashlib
import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

SETTLED_NANOSECONDS = 2 * 10**9
"""A file this new could change again within one tick of a coarse clock, and keep its times."""


def signature(status: os.stat_result) -> str | None:
    if time.time_ns() - status.st_mtime_ns < SETTLED_NANOSECONDS:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def settled_signature(path: Path, known_hash: str) -> str | None:
    """For a file that was too new when it was read: its signature now, if it has aged and is still the same."""
    with suppress(OSError):
        if (current_signature := signature(path.stat())) and _hash(path) == known_hash:
            return current_signature
    return None


def is_current(path: Path, known_signature: str | None, known_hash: str | None) -> bool:
    try:
        if (current_signature := signature(path.stat())) is None:
            return _hash(path) == known_hash
        return current_signature == known_signature or _settled_hash(path, current_signature) == known_hash
    except OSError:
        return False


@lru_cache(maxsize=1024)
def _settled_hash(path: Path, current_signature: str) -> str:
    return _hash(path)


def _hash(path: Path) -> str:
    if not path.is_file():
        raise FileNotFoundError(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
