"""Find the files of a corpus: each real file once, with a reason for everything that is left out."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from strut.base.git import GitError, git_program, is_repository, repository_of
from strut.base.ignores import INSTALLED, Ignores
from strut.base.limited_process import MEGABYTE
from strut.base.safe_text import encodable
from strut.base.secrets import is_secret
from strut.index.corpora import Corpus
from strut.index.readers import format_of
from strut.index.readers.ocr.extra import UNREAD_PICTURE
from strut.index.results import Skipped

DEEPEST = 64
ALWAYS_SKIPPED = frozenset(
    {".git", ".hg", ".svn", ".strut", ".gitignore", ".gitattributes", ".gitkeep", ".DS_Store", "__pycache__"}
)
"""Skipped without a report, since nobody expects them to be read."""
OLD_COPIES = re.compile(
    r"(?:^|/)(?:\.trash(?:es|-\d+)?|\$recycle\.bin|[#.@]recycle|\.ipynb_checkpoints|\.virtual_documents|\.obsidian|\.history"
    r"|\.stversions|\.dropbox\.cache|logseq/(?:bak|version-files))$",
    re.IGNORECASE,
)
"""Folders where programs keep deleted files, earlier versions and their own settings."""
UNREADABLE, TOO_LARGE = "unreadable: ", "larger than the limit"
IGNORED, OTHER_KIND = "ignored by ", "not a kind of file that Strut reads"
NO_GIT = "git is not installed, so only .gitignore files and .git/info/exclude were applied"


@dataclass(frozen=True)
class CorpusFile:
    name: str
    """The path from the corpus's root, with forward slashes."""
    path: Path
    status: os.stat_result


def walk(corpus: Corpus) -> Iterator[CorpusFile | Skipped]:
    return _Walk(corpus).members()


def is_unread(item: Skipped) -> bool:
    """Whether it was skipped because it could not be read, and not because nobody wants it read."""
    return item.reason.startswith((UNREADABLE, TOO_LARGE, UNREAD_PICTURE))


def is_unwanted(item: Skipped) -> bool:
    """Whether it would be skipped whatever it holds."""
    return item.reason.startswith((IGNORED, OTHER_KIND))


class _Walk:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._include = GitIgnoreSpec.from_lines(corpus.include) if corpus.include else None
        self._exclude = GitIgnoreSpec.from_lines(corpus.exclude)

    def members(self) -> Iterator[CorpusFile | Skipped]:
        for path in self._corpus.paths:
            if os.path.lexists(path):
                yield from self._visit(path, Ignores(path), "")

    def _visit(self, path: Path, ignores: Ignores, within: str) -> Iterator[CorpusFile | Skipped]:
        """`within` is its path from the folder that the user named, each part after a slash."""
        depth = within.count("/")
        name = path.relative_to(self._corpus.root).as_posix()
        try:
            status = path.lstat()
            is_folder = stat.S_ISDIR(status.st_mode)
            if depth and self._filtered(name, is_folder=is_folder):
                return
            if depth and (source := ignores.source(f"{within[1:]}/" if is_folder else within[1:])):
                yield Skipped(encodable(name), f"{IGNORED}{source}")
            elif reason := self._reason_to_skip(path, status, depth):
                yield Skipped(encodable(name), reason)
            elif is_folder:
                yield from self._enter(path, name, ignores, within)
            else:
                yield CorpusFile(name, path, status)
        except OSError as error:
            yield Skipped(encodable(name), f"{UNREADABLE}{error.strerror}")

    def _enter(self, folder: Path, name: str, ignores: Ignores, within: str) -> Iterator[CorpusFile | Skipped]:
        """Where git fails, nothing is read: a repository inside is skipped, and the corpus's own stops the walk."""
        is_top = is_repository(folder) if within else repository_of(folder) is not None
        if is_top and not git_program():
            yield Skipped(encodable(f"{name}/.git".removeprefix("./")), NO_GIT)
        entries: list[CorpusFile | Skipped] = []
        try:
            for child in sorted(folder.iterdir()):
                if child.name not in ALWAYS_SKIPPED:
                    entries += self._visit(child, ignores, f"{within}/{child.name}")
        except GitError as error:
            if not (within and is_top):
                raise
            entries = [Skipped(encodable(name), f"git can't read this repository: {error.cause}")]
        yield from entries

    def _filtered(self, name: str, *, is_folder: bool) -> bool:
        if is_folder:
            return self._exclude.match_file(f"{name}/")
        return self._exclude.match_file(name) or (self._include is not None and not self._include.match_file(name))

    def _reason_to_skip(self, path: Path, status: os.stat_result, depth: int) -> str | None:
        if encodable(path.name) != path.name:
            return "its name is not valid UTF-8"
        if is_secret(path):
            return "may hold secrets"
        if stat.S_ISLNK(status.st_mode):
            return self._reason_for_link(path)
        if not stat.S_ISDIR(status.st_mode):
            return _reason_to_skip_file(path, status)
        if depth > DEEPEST:
            return f"more than {DEEPEST} folders deep"
        if depth and (path.name in INSTALLED or (path / "pyvenv.cfg").exists()):
            return "installed packages or a cache"
        if depth and OLD_COPIES.search(path.as_posix()):
            return "a program's trash, old copies or settings"
        return None

    def _reason_for_link(self, link: Path) -> str:
        if not link.exists():
            return "a link that leads nowhere"
        if link.resolve().is_relative_to(self._corpus.root):
            return "a link to something else in the folder"
        return "a link out of the folder"


def _reason_to_skip_file(path: Path, status: os.stat_result) -> str | None:
    if not stat.S_ISREG(status.st_mode):
        return "not a regular file"
    if (format_ := format_of(path)) is None or path.name.startswith(("._", "~$")):
        return OTHER_KIND
    if status.st_size > format_.megabytes * MEGABYTE:
        return f"{TOO_LARGE} of {format_.megabytes:,} MB"
    return format_.obstacle
