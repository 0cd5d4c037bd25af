"""The files and folders that the user wants forgotten."""

import math
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from strut.base.folders import STATE
from strut.index.corpora import Corpus
from strut.index.ingest.parse import read_documents
from strut.index.readers import format_of

LARGEST_READ = 50_000_000
"""In bytes. The text of a larger file counts as unknown."""


class Targets:
    """`paths` are absolute, and need not exist. `moved_from` has the known earlier locations of the workspace."""

    def __init__(
        self, paths: Iterable[Path], workspace: Path, corpora: Collection[Corpus] = (), moved_from: Collection[str] = ()
    ) -> None:
        self.paths = sorted(set(paths))
        self.workspace = workspace
        self._corpora = corpora
        self._moved_from = [_as_folder(folder) for folder in moved_from]
        self._prefixes = tuple(map(_as_folder, self.paths))
        self._homes = tuple(map(_as_folder, [workspace, *(corpus.root for corpus in corpora)]))
        inside = (path.relative_to(workspace) for path in self.paths if path.is_relative_to(workspace))
        self._endings = [_as_folder("/" / path) for path in inside]

    def plus(self, paths: Iterable[str]) -> "Targets":
        return Targets([*self.paths, *map(Path, paths)], self.workspace, self._corpora, self._moved_from)

    def covers(self, path: str) -> bool:
        """Whether a stored path, absolute or relative to the workspace, is one of them or lies in one."""
        full = _as_folder(os.path.normpath(f"{self.workspace}/{path}" if not path.startswith("/") else path))
        if full.startswith(self._prefixes):
            return True
        earlier = [full[len(folder) - 1 :] for folder in self._moved_from if full.startswith(folder)]
        if earlier and not full.startswith(self._homes[0]):
            return any(name.startswith(ending) for name in earlier for ending in self._endings)
        # A path in no known folder may also have been stored before the workspace was moved or copied.
        return not full.startswith(self._homes) and any(ending in full for ending in self._endings)

    def overlaps(self, path: Path) -> bool:
        """Whether it lies in one of them, or one of them lies in it."""
        return any(path.is_relative_to(target) or target.is_relative_to(path) for target in self.paths)

    @cached_property
    def unchanged_since(self) -> float:
        """Since this time their text has been what `texts` gives. Infinity if some of it can't be read."""
        try:
            statuses = [path.lstat() for path in self._entries()]
        except OSError:
            return math.inf
        return max(status.st_ctime if status.st_size <= LARGEST_READ else math.inf for status in statuses)

    def texts(self) -> Iterator[str]:
        """The current text of the files."""
        for path in self._entries():
            yield from texts_of(path)

    def _entries(self) -> Iterator[Path]:
        for path in self.paths:
            yield path
            for top, folders, files in os.walk(path):
                folders[:] = [name for name in folders if name not in {".git", STATE}]
                yield from (Path(top, name) for name in (*folders, *files))


def texts_of(path: Path) -> Iterator[str]:
    """A file's text as a command would print it, and as the index would read it. Nothing if it can't be read."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := path.lstat()).st_mode) and status.st_size <= LARGEST_READ:
            if b"\0" not in (data := path.read_bytes()):
                yield data.decode(errors="replace")
            if (format_ := format_of(path)) and format_.family != "code":
                yield from (document.text for document in read_documents(path.name, data, []))


def _as_folder(path: str | Path) -> str:
    return f"{str(path).rstrip('/')}/"
