"""Where a workspace's copy is kept, and when it is deleted.

It is in the user's cache folder, where no editor, search or test runner finds it. If that is on another volume than the
workspace, the copy is in `.strut`, so that files never leave an encrypted disk.
"""

import fcntl
import hashlib
import os
import secrets
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from strut.base.config.trust import signed
from strut.base.folders import delete_folder, user_copies
from strut.base.scratch import delete_scratch

UNUSED_DAYS = 14
OWNER = "owner"
"""A file that names the workspace's state folder. It is locked while a command runs, and its time is the last use."""


@contextmanager
def using_copy(state: Path) -> Iterator[Path]:
    """The folder for the copy of the workspace that has this state folder."""
    _delete_abandoned()
    home = _in_cache(state) if _cache_is_beside(state) else _in_state(state)
    home.mkdir(stat.S_IRWXU, exist_ok=True)
    with (home / OWNER).open("wb", buffering=0) as owner:
        fcntl.flock(owner, fcntl.LOCK_EX)
        owner.write(os.fsencode(state))
        yield home


def delete_copy(state: Path) -> None:
    for home in (_in_cache(state), *state.glob("copy-*")):
        delete_folder(home)
    delete_scratch(state)
    _delete_abandoned()


def _cache_is_beside(state: Path) -> bool:
    with suppress(OSError):
        user_copies().mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
        return user_copies().stat().st_dev == state.stat().st_dev and os.access(user_copies(), os.W_OK)
    return False


def _in_state(state: Path) -> Path:
    """Its name can't be guessed, so that a clone can't bring a copy of its own, with links that lead elsewhere."""
    home = state / f"copy-{signed('copy', state.stat().st_ino)[:16] or secrets.token_hex(8)}"
    for other in set(state.glob("copy-*")) - {home}:
        delete_folder(other)
    return home


def _in_cache(state: Path) -> Path:
    return user_copies() / hashlib.sha256(os.fsencode(state)).hexdigest()[:16]


def _delete_abandoned() -> None:
    """Those whose workspace is gone, or has run no command for a while."""
    for file in user_copies().glob(f"*/{OWNER}"):
        with suppress(OSError), file.open("rb") as owner:
            fcntl.flock(owner, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_unused = time.time() - file.stat().st_mtime > UNUSED_DAYS * 86400
            if is_unused or not Path(os.fsdecode(owner.read())).is_dir():
                delete_folder(file.parent)
