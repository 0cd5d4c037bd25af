"""A version of a file, link or folder: its mode and a hash of its content. No link is ever followed."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from strut.workspace.scan import parents

LARGEST_SAVED = 250_000_000
UNSAVED = "?"


class Version(NamedTuple):
    mode: int = 0
    digest: str = ""
    """Of a file's bytes or a link's target."""

    @classmethod
    def of(cls, mode: int, data: bytes) -> Self:
        return cls(mode, hashlib.sha256(data).hexdigest())

    @classmethod
    def parse(cls, text: str) -> Self:
        mode, _, digest = text.partition(" ")
        return cls(int(mode, 8), digest)

    def __str__(self) -> str:
        return f"{self.mode:o} {self.digest}"

    @property
    def is_saved(self) -> bool:
        return self.digest != UNSAVED

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def content(self) -> tuple[int, str]:
        """Its type and digest, without its permissions."""
        return stat.S_IFMT(self.mode), self.digest


NOTHING = Version()


class Delta(NamedTuple):
    name: str
    before: Version
    after: Version

    @property
    def is_of_folder(self) -> bool:
        return all(side == NOTHING or (side.is_folder and side.is_saved) for side in (self.before, self.after))


def read_in(root: Path, name: str) -> tuple[Version, bytes]:
    """The current version of a file under `root`, and its content. A path through a link counts as missing."""
    try:
        is_reachable = all(stat.S_ISDIR(os.lstat(f"{root}/{folder[:-1]}").st_mode) for folder in parents(name))
        return read(f"{root}/{name}") if is_reachable else (NOTHING, b"")
    except (FileNotFoundError, NotADirectoryError):
        return NOTHING, b""
    except PermissionError:
        return Version(digest=UNSAVED), b""


def read(path: str, folder: int | None = None) -> tuple[Version, bytes]:
    """`folder` is the open folder that a relative path starts from."""
    status = os.lstat(path, dir_fd=folder)
    if stat.S_ISDIR(status.st_mode):
        return Version(status.st_mode), b""
    if stat.S_ISLNK(status.st_mode):
        return Version.of(status.st_mode, target := os.readlink(os.fsencode(path), dir_fd=folder)), target
    if stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_SAVED:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        with suppress(PermissionError), open(os.open(path, flags, dir_fd=folder), "rb", buffering=0) as file:  # noqa: PTH123
            return Version.of(status.st_mode, data := file.readall()), data
    return Version(status.st_mode, UNSAVED), b""
