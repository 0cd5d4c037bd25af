"""Keep what is hidden inside a real folder hidden, whatever the user does to it while a command runs.

A mount comes off when the file under it is replaced, as git replaces `config` and `index`. So the folders around such a
mount are frozen: each is a new folder, with copies of its small files and mounts of the rest.
"""

import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp

from strut.sandbox import Mount

MOST_ENTRIES = 200
MOST_ADDED_MOUNTS = 200
MOST_BYTES_COPIED = 16 * 2**20


def with_frozen_folders(by_target: dict[Path, Mount], scratch: Path) -> dict[Path, Mount]:
    """Where a folder is writable or too full to freeze, the mount inside it is marked, so that the sandbox watches it."""
    mounts, most = dict(by_target), len(by_target) + MOST_ADDED_MOUNTS
    # The outermost come first, so that the workspace's own repository is frozen before its submodules.
    for path in sorted((path for path in mounts if not _is_real(mounts[path])), key=lambda path: len(path.parts)):
        while (outer := _around(path, mounts)) and _is_real(outer):
            inner = None if outer.writable or len(mounts) > most else _freeze(path.parent, scratch, mounts)
            if inner is None:
                mounts[path] = replace(mounts[path], can_come_off=True)
                break
            mounts |= inner
            path = path.parent
    return mounts


def _is_real(mount: Mount) -> bool:
    return mount.source == mount.target


def _around(path: Path, mounts: dict[Path, Mount]) -> Mount | None:
    return next((mounts[folder] for folder in path.parents if folder in mounts), None)


def _freeze(folder: Path, scratch: Path, mounts: dict[Path, Mount]) -> dict[Path, Mount] | None:
    """The mounts that take the folder's place."""
    try:
        entries = list(islice(folder.iterdir(), MOST_ENTRIES + 1))
    except OSError:
        return None
    if len(entries) > MOST_ENTRIES:
        return None
    (frozen := Path(mkdtemp(dir=scratch))).chmod(0o755)
    added, room = {folder: Mount(frozen, folder)}, MOST_BYTES_COPIED
    for path in {*entries, *(path for path in mounts if path.parent == folder)}:
        with suppress(FileNotFoundError, PermissionError):
            if path in mounts:
                _make_mount_point(frozen / path.name, mounts[path].source)
            elif _is_being_written(path, mounts):
                continue
            elif path.is_symlink() or (path.is_file() and path.stat().st_size <= room):
                room -= path.lstat().st_size
                shutil.copy2(path, frozen / path.name, follow_symlinks=False)
            elif path.is_dir() or path.is_file():
                _make_mount_point(frozen / path.name, path)
                added[path] = Mount(path, path)
    return added


def _is_being_written(path: Path, mounts: dict[Path, Mount]) -> bool:
    """Git writes the next `config` as `config.lock`."""
    return path.suffix == ".lock" and path.with_suffix("") in mounts


def _make_mount_point(path: Path, source: Path) -> None:
    path.mkdir() if source.is_dir() else path.touch()
