"""Run read-only git commands on an untrusted repository, without running any program that its config names.

That holds for commands that read the index, refs and objects, such as `ls-files`, `check-ignore` and `rev-parse`. Do not
run `status`, `diff` or `add` from here: they pass files through filters, which no option turns off.
"""

import os
import shutil
import stat
import subprocess
from pathlib import Path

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


def is_repository(folder: Path) -> bool:
    """Whether it is the top of a working tree. An empty `.git` is not one, nor is a `.git` file that leads nowhere."""
    store = folder / ".git"
    try:
        if stat.S_ISREG(store.stat().st_mode):
            with store.open("rb") as file:
                store = folder / os.fsdecode(file.read(8192).removeprefix(b"gitdir: ").rstrip(b"\r\n"))
        names = {entry.name for entry in store.iterdir()}
    except PermissionError:
        return os.path.lexists(folder / ".git")
    except (OSError, ValueError):
        return False
    return names >= {"HEAD", "objects", "refs"} or names >= {"HEAD", "commondir"}


def repository_of(path: Path) -> Path | None:
    """The top of the nearest working tree that holds this absolute path."""
    return next(filter(is_repository, (path, *path.parents)), None)


def start_git(repository: Path, *arguments: str, index: Path | None = None) -> subprocess.Popen[bytes]:
    """Start git at the top of a working tree, with pipes for all three streams. `index` stands in for its own."""
    if (program := git_program()) is None:
        raise GitError(repository, "git is not installed")
    # When it is told both places, git looks for no other repository, and does not mind who owns this one.
    places = ("-C", str(repository), "--git-dir=.git", "--work-tree=.")
    inherited = {name: value for name, value in os.environ.items() if name in _USERS_OWN or name[:4] != "GIT_"}
    if index:
        inherited["GIT_INDEX_FILE"] = str(index)
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            [program, *_OPTIONS, *places, *arguments], stdin=pipe, stdout=pipe, stderr=pipe, env=inherited | _FIXED
        )
    except OSError as error:
        raise GitError(repository, f"{program} did not start ({error.strerror})") from error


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
