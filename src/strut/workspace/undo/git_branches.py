"""Which git branch the files were on when they changed, so that undo does not change another branch's files."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from strut.base.git import GitError, is_repository, repository_of, run_git
from strut.workspace.scan import parents


def branches_of(root: Path, names: Iterable[str]) -> dict[str, str]:
    """For each repository that holds one of these files, by its folder. The workspace's own has the empty name."""
    folders = {folder for name in names for folder in parents(name)}
    repositories = {folder: root / folder for folder in folders if is_repository(root / folder)}
    if enclosing := repository_of(root):
        repositories[""] = enclosing
    return {folder: _branch(path) for folder, path in repositories.items()}


def switches(then: Mapping[str, str], now: Mapping[str, str]) -> Iterator[str]:
    """A sentence for each repository that is elsewhere now. Putting the workspace itself under git changes no file."""
    for folder, branch in sorted(now.items()):
        if folder in then and then[folder] != branch:
            yield f"It ran on {then[folder]}, and {folder or 'the workspace'} is now on {branch}."
        elif folder and folder not in then:
            yield f"{folder} has become a git repository since."


def _branch(repository: Path) -> str:
    with suppress(GitError):
        if name := run_git(repository, "symbolic-ref", "--quiet", "HEAD", allowed=(0, 1)).strip():
            return f"the branch {name.decode(errors='replace').removeprefix('refs/heads/')}"
        return f"commit {run_git(repository, 'rev-parse', 'HEAD').decode()[:12]}"
    return "a branch that git can't name"
