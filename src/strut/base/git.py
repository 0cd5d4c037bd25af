"""Run read-only git commands on an untrusted repository, without running any program that its config names.

That holds for commands that read the index, refs and objects, such as `ls-files`, `check-ignore` and `rev-parse`. Do not
run `status`, `diff` or `add` from here: they pass files through filters, which no option turns off.
"""

import os
import shutil
import stat
import subprocess
from pathlib import Path
from typing import NamedTuple

from strut.base.errors import StrutError
from strut.base.safe_text import encodable, one_line

TIMEOUT_SECONDS = 60
_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_USERS_OWN = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
"""These say where the user's settings are, and so which global excludes file applies."""
_FIXED = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_FLUSH": "1",
    # A partial clone would fetch a missing object, through a program of its choice. Older gits know only the second.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
}


class GitError(StrutError):
    """Git is missing, failed, or took too long."""

    def __init__(self, repository: Path, cause: str) -> None:
        super().__init__(encodable(f"git can't read the repository {repository}: {cause}. Fix that, then try again."))
        self.cause = encodable(cause)


def git_program() -> str | None:
    """Find git. Relative entries of PATH are skipped, since they could find a `git` inside the repository."""
    folders = [folder for folder in os.get_exec_path() if folder.startswith("/")]
    return shutil.which("git", path=os.pathsep.join(folders))


class GitFolders(NamedTuple):
    own: Path
    """With `HEAD` and the index."""
    common: Path
    """With the objects, refs and hooks. Only for a linked worktree is it another folder."""


def git_folders(repository: Path) -> GitFolders | None:
    """Where `.git` says that they are, with no link resolved."""
    try:
        own = _git_folder(repository)
        named = (own / "commondir").is_file() and _named_in(own / "commondir")
    except (OSError, ValueError):
        return None
    return GitFolders(own, named or own) if is_repository(repository) else None


def is_repository(folder: Path) -> bool:
    """Whether it is the top of a working tree. An empty `.git` is not one, nor is a `.git` file that leads nowhere."""
    try:
        names = {entry.name for entry in _git_folder(folder).iterdir()}
    except PermissionError:
        return os.path.lexists(folder / ".git")
    except (OSError, ValueError):
        return False
    return names >= {"HEAD", "objects", "refs"} or names >= {"HEAD", "commondir"}


def _git_folder(repository: Path) -> Path:
    place = repository / ".git"
    return _named_in(place) if stat.S_ISREG(place.stat().st_mode) else place


def _named_in(file: Path) -> Path:
    with file.open("rb") as opened:
        name = os.fsdecode(opened.read(8192).removeprefix(b"gitdir: ").rstrip(b"\r\n"))
    return Path(os.path.normpath(file.parent / name))


def repository_of(path: Path) -> Path | None:
    """The top of the nearest working tree that holds this absolute path."""
    return next(filter(is_repository, (path, *path.parents)), None)


def git_command(repository: Path) -> tuple[list[str], dict[str, str]]:
    """The start of a command line, and the environment, for a git that runs no hook and fetches nothing."""
    if (program := git_program()) is None:
        raise GitError(repository, "git is not installed")
    inherited = {name: value for name, value in os.environ.items() if name in _USERS_OWN or name[:4] != "GIT_"}
    return [program, *_OPTIONS], inherited | _FIXED


def start_git(repository: Path, *arguments: str, index: Path | None = None) -> subprocess.Popen[bytes]:
    """Start git at the top of a working tree, with pipes for all three streams. `index` stands in for its own."""
    command, environment = git_command(repository)
    # When it is told both places, git looks for no other repository, and does not mind who owns this one.
    places = ("-C", str(repository), "--git-dir=.git", "--work-tree=.")
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen([*command, *places, *arguments], stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    except OSError as error:
        raise GitError(repository, f"{command[0]} did not start ({error.strerror})") from error


def run_git(repository: Path, *arguments: str, allowed: tuple[int, ...] = (0,), index: Path | None = None) -> bytes:
    """What git prints at the top of a working tree. An exit status that is not `allowed` raises `GitError`."""
    with start_git(repository, *arguments, index=index) as process:
        try:
            output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise timed_out(repository) from None
        finally:
            process.kill()
    if process.returncode not in allowed:
        raise git_error(repository, errors)
    return output


def git_error(repository: Path, errors: bytes) -> GitError:
    return GitError(repository, one_line(errors.decode(errors="replace"))[-300:].rstrip(".") or "it gave no reason")


def timed_out(repository: Path) -> GitError:
    return GitError(repository, f"it gave no answer in {TIMEOUT_SECONDS} seconds")
