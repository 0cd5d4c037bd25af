"""The files that a case works on, held in memory so that the case can run on another machine."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from strut.base.errors import InputError
from strut.base.secrets import is_secret
from strut.workers import Shared
from strut.workspace import WorkspaceScan

LARGEST = 500_000_000


class File(NamedTuple):
    data: bytes
    is_executable: bool = False


@dataclass(frozen=True, eq=False)
class CaseFiles(Shared):
    files: Mapping[str, File]

    @classmethod
    def of(cls, sources: Mapping[str, Path]) -> Self:
        """Read each folder or file under its given name, without secrets, links or files that git ignores."""
        paths = dict(pair for name, source in sources.items() for pair in _under(name, source))
        if sum(path.stat().st_size for path in paths.values()) > LARGEST:
            raise InputError(f"its files are larger than the limit of {LARGEST // 10**6} MB")
        return cls({name: File(path.read_bytes(), os.access(path, os.X_OK)) for name, path in paths.items()})

    @cached_property
    def digest(self) -> str:
        hashed = hashlib.sha256()
        for name, file in sorted(self.files.items()):
            hashed.update(f"{name!a} {len(file.data)} {file.is_executable} ".encode() + file.data)
        return hashed.hexdigest()


def write(files: Mapping[str, File], folder: Path) -> None:
    """The folder must contain no links."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
        path.chmod(0o755 if file.is_executable else 0o644)


def is_inside(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return bool(parts) and not name.startswith("/") and "\0" not in name and {"..", ".git", ".strut"}.isdisjoint(parts)


def _under(name: str, source: Path) -> Iterator[tuple[str, Path]]:
    if source.is_dir():
        for file in WorkspaceScan.of(source.resolve()).stamps:
            yield str(PurePosixPath(name, file)), source / file
    elif source.is_file() and not is_secret(source):
        yield name, source
    else:
        raise InputError(f"there is no folder or file {source}")
