"""Tell whether a URL on GitHub, GitLab or the like leads to a file of the repository that a corpus is in."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from strut.base.git import GitError, repository_of, run_git

_FILE_URL = re.compile(
    r"https?://(?:raw\.githubusercontent\.com/[\w.-]+/(?P<raw>[\w.-]+)(?:/refs/heads)?"
    r"|[\w.:-]+(?:/[\w.~-]+){1,8}?/(?P<name>[\w.][\w.-]*)(?:/-)?/(?:blob|tree|raw|blame|src(?:/branch|/commit|/tag)?))"
    r"/(?P<rest>[^\s/]+/[^\s#?<>()\[\]\"'`|]+)"
)
_IN_EVERY_REPOSITORY = {"readme", "index", "changelog", "license", "contributing", "security", "code_of_conduct"}


class FileUrl(NamedTuple):
    repository: str
    rest: str
    """The branch or commit, which may have slashes of its own, and then the file's path."""

    def __str__(self) -> str:
        return f"{self.repository}/{self.rest}"

    @classmethod
    def parse(cls, written: str) -> "FileUrl":
        repository, _, rest = written.partition("/")
        return cls(repository, rest)

    def leads_to(self, root: Path, file: str) -> bool:
        """A folder's URL leads to its README. Only the repository's name is compared, so that a fork's links hold."""
        path = root / file
        targets = [path, *([path.parent] if path.stem.lower() in {"readme", "index"} else [])]
        top, names = _repository(root)
        if top and names:
            return self.repository in names and any(self._ends_with(target, top) for target in targets)
        # A downloaded copy has no remotes, so its folders' names and the file's path must tell.
        is_named_so = any(re.fullmatch(rf"{re.escape(self.repository)}(?:-.*)?", part.lower()) for part in root.parts)
        in_repository = PurePosixPath(self.rest.partition("/")[2])
        return (
            is_named_so or in_repository.stem.lower() not in _IN_EVERY_REPOSITORY or len(in_repository.parts) > 2
        ) and any(self._ends_with(target, root) or f"{target}".endswith(f"/{in_repository}") for target in targets)

    def _ends_with(self, path: Path, top: Path) -> bool:
        return path.is_relative_to(top) and self.rest.endswith(f"/{path.relative_to(top).as_posix()}")


def file_urls(text: str) -> set[FileUrl]:
    return {
        FileUrl((match["raw"] or match["name"]).lower(), unquote(match["rest"]).rstrip("/.,;:!*_"))
        for match in _FILE_URL.finditer(text)
    }


@lru_cache(maxsize=64)
def _repository(root: Path) -> tuple[Path | None, frozenset[str]]:
    """The top of the working tree, and the names that its remotes have for it."""
    urls = b""
    if top := repository_of(root):
        with suppress(GitError):
            urls = run_git(top, "config", "--local", "--get-regexp", r"^remote\..*\.url$", allowed=(0, 1))
    lines = urls.decode(errors="replace").lower().splitlines()
    return top, frozenset(re.split("[/:]", line.rstrip("/"))[-1].removesuffix(".git") for line in lines)
