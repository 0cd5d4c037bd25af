"""Find the files of a corpus: each real file once, with a reason for everything that is left out."""

import os
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from strut.base.ignores import INSTALLED, Ignore, ignores_in, is_ignored
from strut.base.secrets import is_secret
from strut.base.text import encodable
from strut.knowledge.corpora import Corpus
from strut.knowledge.readers import MEGABYTE, format_of
from strut.knowledge.results import Skipped

DEEPEST = 64
MACHINERY = frozenset(
    {".git", ".hg", ".svn", ".strut", ".gitignore", ".gitattributes", ".gitkeep", ".DS_Store", "__pycache__"}
)
"""Passed over in silence: nobody expects these to be read."""


@dataclass(frozen=True)
class Found:
    name: str
    """The path from the corpus's root, with forward slashes."""
    path: Path
    status: os.stat_result


def walk(corpus: Corpus) -> Iterator[Found | Skipped]:
    return _Walk(corpus).members()


class _Walk:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._include = GitIgnoreSpec.from_lines(corpus.include) if corpus.include else None
        self._exclude = GitIgnoreSpec.from_lines(corpus.exclude)

    def members(self) -> Iterator[Found | Skipped]:
        for path in self._corpus.paths:
            if os.path.lexists(path):
                yield from self._visit(path, _inherited_ignores(path), depth=0)

    def _visit(self, path: Path, ignores: Sequence[Ignore], depth: int) -> Iterator[Found | Skipped]:
        name = path.relative_to(self._corpus.root).as_posix()
        try:
            status = path.lstat()
            is_folder = stat.S_ISDIR(status.st_mode)
            if depth and self._filtered(name, is_folder=is_folder):
                return
            if depth and is_ignored(path, ignores, is_folder=is_folder):
                yield Skipped(encodable(name), "ignored by .gitignore")
            elif reason := self._objection(path, status, depth):
                yield Skipped(encodable(name), reason)
            elif is_folder:
                ignores = [*ignores, *ignores_in(path)]
                for child in sorted(path.iterdir()):
                    if child.name not in MACHINERY:
                        yield from self._visit(child, ignores, depth + 1)
            else:
                yield Found(name, path, status)
        except OSError as error:
            yield Skipped(encodable(name), f"unreadable: {error.strerror}")

    def _filtered(self, name: str, *, is_folder: bool) -> bool:
        if is_folder:
            return self._exclude.match_file(f"{name}/")
        return self._exclude.match_file(name) or (self._include is not None and not self._include.match_file(name))

    def _objection(self, path: Path, status: os.stat_result, depth: int) -> str | None:
        if encodable(path.name) != path.name:
            return "its name is not valid UTF-8"
        if is_secret(path):
            return "may hold secrets"
        if stat.S_ISLNK(status.st_mode):
            return self._about_link(path)
        if not stat.S_ISDIR(status.st_mode):
            return _about_file(path, status)
        if depth > DEEPEST:
            return f"more than {DEEPEST} folders deep"
        if depth and (path.name in INSTALLED or (path / "pyvenv.cfg").exists()):
            return "installed packages or a cache"
        return None

    def _about_link(self, link: Path) -> str:
        if not link.exists():
            return "a link that leads nowhere"
        if link.resolve().is_relative_to(self._corpus.root):
            return "a link to something else in the folder"
        return "a link out of the folder"


def _about_file(path: Path, status: os.stat_result) -> str | None:
    if not stat.S_ISREG(status.st_mode):
        return "not a regular file"
    if (format_ := format_of(path)) is None or path.name.startswith(("._", "~$")):
        return "not a kind of file that Strut reads"
    if status.st_size > format_.megabytes * MEGABYTE:
        return f"larger than the limit of {format_.megabytes:,} MB"
    return None


def _inherited_ignores(path: Path) -> list[Ignore]:
    """The rules of the enclosing repository, unless they ignore the very path that the user named."""
    top = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    if top is None or (path / ".git").exists():
        return []
    ignores = [rule for folder in reversed(path.parents) if folder.is_relative_to(top) for rule in ignores_in(folder)]
    return [] if is_ignored(path, ignores, is_folder=path.is_dir()) else ignores
