"""Find the files in a working tree that the user's git would run, or take settings from. No run may change those."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from strut.base.git import GitError, git_folders, run_git

RUN_BY_GIT = "git would run it, or take settings from it, outside the sandbox"
SECONDS_CACHED = 2
HOOKS = """
    applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit
    pre-rebase post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite post-index-change
    sendemail-validate pre-receive update proc-receive post-receive post-update push-to-checkout
""".split()

_INCLUDE = re.compile(r"include(?:if\..*)?\.path")
_PROGRAM = re.compile(
    r"core\.(?:fsmonitor|sshcommand|editor|pager|askpass)|diff\.external|sequence\.editor|pager\..*"
    r"|.*\.(?:clean|smudge|process|command|cmd|textconv|driver|helper|program)"
)
_HEAD = re.compile(rb"ref:\s*refs/|refs/|[0-9a-fA-F]{40}")


class GitPrograms:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._by_folder: dict[Path, frozenset[str]] = {}

    def covers(self, name: str, *, is_link: bool = False) -> bool:
        """A link also counts if it is on the way to such a file. Case is ignored, as many file systems do."""
        path = self._root / name
        folded, named = f"{path}/".casefold(), self._named_above(path.parent)
        is_on_the_way = is_link and any(other.startswith(folded) for other in named)
        return is_on_the_way or folded.endswith("/.gitmodules/") or any(map(folded.startswith, named))

    def _named_above(self, folder: Path) -> frozenset[str]:
        if folder not in self._by_folder:
            named = frozenset[str]() if folder == folder.parent else self._named_above(folder.parent)
            with suppress(OSError):
                changed = (folder / ".git").lstat().st_ctime_ns
                named |= _named_by(folder, (changed, time.monotonic() // SECONDS_CACHED))
            self._by_folder[folder] = named
        return self._by_folder[folder]


def makes_a_repository(name: str, data: bytes) -> bool:
    """Git takes any folder with such a `HEAD` for a bare repository, and obeys the `config` beside it."""
    return name.rpartition("/")[2].casefold() == "head" and bool(_HEAD.match(data))


@lru_cache(64)
def _named_by(repository: Path, freshness: object) -> frozenset[str]:
    """Each path ends in a slash, and covers what is below it."""
    paths = {place for path in _paths(repository) for place in _places(path)}
    return frozenset(f"{path}/".casefold() for path in paths if not repository.is_relative_to(path))


def _paths(repository: Path) -> Iterator[Path]:
    if (folders := git_folders(repository)) is None:
        return
    yield from (*folders, *folders.common.glob("hooks/*"))
    with suppress(GitError):
        fields = os.fsdecode(run_git(repository, "config", "--list", "--show-origin", "-z")).split("\0")
        for origin, setting in zip(fields[::2], fields[1::2], strict=False):
            key, _, value = setting.partition("\n")
            if key == "core.hookspath" and value:
                hooks = repository / os.path.expanduser(value)  # noqa: PTH111 - it leaves an unknown user's name as it is
                # Husky's hooks are in `.husky/_`, and run the scripts in the folder above.
                yield from (hooks.parent if hooks.name == "_" else hooks, *(hooks / hook for hook in HOOKS))
            elif _INCLUDE.fullmatch(key):
                yield (repository / origin.removeprefix("file:")).parent / os.path.expanduser(value)  # noqa: PTH111
            elif _PROGRAM.fullmatch(key):
                words = {value, *re.findall(r"""[^\s'"!;|&<>()=]+""", value)}
                named = ((word, repository / word) for word in words if word)
                yield from (path for word, path in named if path.is_file() or ("/" in word and not path.exists()))


def _places(path: Path) -> Iterator[Path]:
    """Where it leads, and each link on the way."""
    yield Path(os.path.realpath(path))
    yield from (Path(os.path.realpath(step.parent), step.name) for step in (path, *path.parents) if step.is_symlink())
