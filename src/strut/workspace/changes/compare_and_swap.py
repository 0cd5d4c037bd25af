"""Compare-and-swap on one file: it is replaced or removed only if it still is the version that was expected.

The old file is moved away first and compared afterwards, so a save that lands after the first look is seen too, and
is put back. Names are relative to an open folder, so that no link on the way can lead elsewhere.
"""

import ctypes
import errno
import fcntl
import hashlib
import os
import signal
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from strut.workspace.changes.versions import NOTHING, Version, read

CHANGED = "it has changed since"
BEING_WRITTEN = "another program has it open for writing"
NO_FOLDER = "its folder is gone, or is now a link"

_NO_REPLACE, _EXCHANGE = 1, 2
_renameat2 = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)


@contextmanager
def parent_of(root: Path, name: str) -> Iterator[tuple[int, str]]:
    """The open folder that holds `name`, and the last part of the name."""
    *parts, last = name.split("/")
    folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in parts:
            try:
                outer, folder = folder, os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            except OSError as error:
                if error.errno in {errno.ENOENT, errno.ENOTDIR, errno.ELOOP}:
                    raise NotADirectoryError(errno.ENOTDIR, NO_FOLDER) from None
                raise
            os.close(outer)
        yield folder, last
    finally:
        os.close(folder)


@lru_cache(1)
def draft_name(name: str) -> str:
    """Where a file's new version waits, and its old one goes. It is always the same, so it can be found after a crash."""
    return f".strut-{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}"


def write(folder: int | None, name: str, mode: int | None, data: bytes, *, modified: int | None = None) -> None:
    """Create a file or a link. With no mode it has a new file's. With no time it is new work, and is synced to the disk."""
    if mode and stat.S_ISLNK(mode):
        os.symlink(data, name, dir_fd=folder)
    else:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with open(os.open(name, flags, 0o600 if mode else 0o666, dir_fd=folder), "wb") as file:  # noqa: PTH123
            file.write(data)
            file.flush()
            if mode:
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
            if modified is None:
                os.fsync(file.fileno())
    if modified is not None:
        os.utime(name, ns=(modified, modified), dir_fd=folder, follow_symlinks=False)


def replace(folder: int, name: str, expected: Version) -> None:
    """Put the draft in the place of `name`, or raise `OSError`. The caller discards what is left under the draft's name."""
    draft = draft_name(name)
    _require(folder, name, expected)
    draft_identity = _identity(folder, draft)
    if not _rename(folder, draft, name, _NO_REPLACE if expected == NOTHING else _EXCHANGE) or expected == NOTHING:
        return
    try:
        _require(folder, draft, expected)
    except OSError:
        _rename(folder, draft, name, _EXCHANGE)
        if _identity(folder, draft) != draft_identity:
            # It was saved once more meanwhile, and that is the latest version.
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        raise


def remove(folder: int, name: str, expected: Version) -> None:
    """Move a file to the draft's name, or raise `OSError`. Until it is discarded, it proves who removed the file."""
    draft = draft_name(name)
    _require(folder, name, expected)
    os.replace(name, draft, src_dir_fd=folder, dst_dir_fd=folder)
    try:
        _require(folder, draft, expected)
    except OSError:
        with suppress(FileExistsError):
            _rename(folder, draft, name, _NO_REPLACE)
        discard_draft(folder, name)
        raise


def recover(folder: int, name: str, expected: Version, new: Version) -> bool:
    """After a crash: whether a draft is left, once a version that was moved away and not yet compared is put back."""
    draft = draft_name(name)
    leftover, data = _read(folder, draft)
    if leftover not in {NOTHING, expected} and expected != NOTHING and expected.is_saved:
        now, whole = _read(folder, name)
        # The file can have the new content with no swap, and a draft that was cut short is then the start of it.
        if now.content == new.content and (now == NOTHING or not whole.startswith(data)):
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            return False
    return leftover != NOTHING


def discard_draft(folder: int, name: str) -> None:
    # On a read-only disk, even a name that is not there can't be unlinked.
    if os.access(draft := draft_name(name), os.F_OK, dir_fd=folder, follow_symlinks=False):
        os.unlink(draft, dir_fd=folder)


def _require(folder: int, name: str, expected: Version) -> None:
    """A version that is too large to save has no digest, so the caller compares its size and time."""
    if not expected.is_saved:
        return
    if stat.S_ISREG(expected.mode) and _is_being_written(folder, name):
        raise OSError(errno.EBUSY, BEING_WRITTEN)
    if _read(folder, name)[0] != expected:
        raise OSError(errno.EEXIST, CHANGED)


def _read(folder: int, name: str) -> tuple[Version, bytes]:
    try:
        return read(name, folder)
    except FileNotFoundError:
        return NOTHING, b""


def _is_being_written(folder: int, name: str) -> bool:
    """A database or a log would go on being written after it was replaced. Linux refuses a read lease on such a file."""
    if sys.platform != "linux":
        return False
    file = None
    try:
        file = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        # A lease that is broken sends a signal, and the usual one would end this process.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return error.errno == errno.EAGAIN
    finally:
        if file is not None:
            os.close(file)
    return False


def _identity(folder: int, name: str) -> tuple[int, int, int]:
    status = os.lstat(name, dir_fd=folder)
    return status.st_ino, status.st_size, status.st_mtime_ns


def _rename(folder: int, source: str, target: str, how: int) -> bool:
    """Returns whether the system could do it that way. If not, the target is plainly replaced."""
    if _renameat2:
        if not _renameat2(folder, os.fsencode(source), folder, os.fsencode(target), how):
            return True
        if (code := ctypes.get_errno()) not in {errno.EINVAL, errno.ENOSYS}:
            raise OSError(code, CHANGED if code in {errno.EEXIST, errno.ENOENT} else os.strerror(code))
    os.replace(source, target, src_dir_fd=folder, dst_dir_fd=folder)
    return False
