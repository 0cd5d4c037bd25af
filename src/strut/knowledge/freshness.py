"""Tell whether a file is still what was indexed, reading it only when its status leaves doubt."""

import hashlib
import os
import time
from pathlib import Path

SETTLED_NANOSECONDS = 2 * 10**9
"""A file this new could change again within one tick of a coarse clock, and keep its times."""


def signature(status: os.stat_result) -> str | None:
    if time.time_ns() - status.st_mtime_ns < SETTLED_NANOSECONDS:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_current(path: Path, known_signature: str | None, known_hash: str | None) -> bool:
    try:
        if known_signature is not None and signature(path.stat()) == known_signature:
            return True
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == known_hash
    except OSError:
        return False
