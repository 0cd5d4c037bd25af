"""Temporary folders for what a sandbox mounts.

They are in the user's cache folder, since the virtual machine of Colima sees only the home folder, and Docker's snap
has a `/tmp` of its own.
"""

import fcntl
import os
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from strut.base.folders import delete_folder, user_scratch

SECONDS_TO_LOCK = 10


@contextmanager
def scratch_folder(beside: Path | None = None) -> Iterator[Path]:
    """An empty folder. It is locked while in use, so that one which a crash left behind can be told and deleted.

    One that is to hold the user's files names their state folder, and is on its volume, which may be encrypted.
    """
    try:
        (parent := user_scratch()).mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
        if beside and parent.stat().st_dev != beside.stat().st_dev:
            (parent := beside / parent.name).mkdir(stat.S_IRWXU, exist_ok=True)
        _delete_abandoned(parent, SECONDS_TO_LOCK)
        folder = Path(tempfile.mkdtemp(dir=parent))
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="strut-"))
    with _locked(folder, fcntl.LOCK_EX):
        try:
            yield folder
        finally:
            with suppress(OSError):
                delete_folder(folder)


def delete_scratch(state: Path) -> None:
    """Delete what crashes have left."""
    for parent in (user_scratch(), state / user_scratch().name):
        _delete_abandoned(parent, 0)


def _delete_abandoned(parent: Path, older_than_seconds: float) -> None:
    for folder in parent.glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime >= older_than_seconds:
                with _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    delete_folder(folder)


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(handle, how)
        yield
    finally:
        os.close(handle)
