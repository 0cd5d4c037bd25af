"""Git's settings and index as a command sees them: with no password, and with no change that the user did not make."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from strut.base.git import GitError, repository_of, run_git
from strut.base.secrets import redact
from strut.sandbox import Mount
from strut.workspace import WorkspaceScan

_CREDENTIAL = re.compile(r"^[^\S\n]*(?:extraheader|password|\w*token)\s*=.*$", re.IGNORECASE | re.MULTILINE)
# A copied file has its size and time, but another inode. Git would read each one again, and some commands call it changed.
_FOR_A_COPY = "\n[core]\n\tcheckStat = minimal\n\ttrustctime = false\n"


def git_mounts(scan: WorkspaceScan, scratch: Path) -> list[Mount]:
    return [*_settings(scan, scratch), *_indexes(scan, scratch)]


def _settings(scan: WorkspaceScan, scratch: Path) -> Iterator[Mount]:
    """A remote's address may have a password in it."""
    folders = [path for path in scan.protected if path.name == ".git"]
    files = (
        file
        for folder in folders
        for pattern in ("config", "modules/**/config")
        for file in folder.glob(pattern)
        if file.is_file()
    )
    for number, file in enumerate(files):
        text = _CREDENTIAL.sub("", redact(file.read_text("utf-8", "surrogateescape")))
        (copy := scratch / f"config-{number}").write_text(text + _FOR_A_COPY, "utf-8", "surrogateescape")
        yield Mount(copy, file)


def _indexes(scan: WorkspaceScan, scratch: Path) -> Iterator[Mount]:
    """A hidden file looks empty. Git is told that it is unchanged, or `git diff` would print all that it had."""
    hidden: defaultdict[Path, list[str]] = defaultdict(list)
    for path in scan.hidden:
        if (repository := repository_of(path.parent)) and repository.is_relative_to(scan.root):
            hidden[repository].append(f":(literal){path.relative_to(repository)}")
    for number, (repository, names) in enumerate(hidden.items()):
        # Where the host's git can't read the repository, what a command prints is still masked.
        with suppress(GitError):
            if not (tracked := run_git(repository, "ls-files", "-z", "--", *names).split(b"\0")[:-1]):
                continue
            index = (repository / os.fsdecode(run_git(repository, "rev-parse", "--git-path", "index")[:-1])).resolve()
            if index.is_relative_to(scan.root):
                shutil.copyfile(index, copy := scratch / f"index-{number}")
                # With no time, the index has no entry that git would doubt, and read through a filter on the host.
                os.utime(copy, (0, 0))
                mark = ("update-index", "--no-split-index", "--assume-unchanged", "--", *map(os.fsdecode, tracked))
                run_git(repository, *mark, index=copy)
                shutil.copystat(index, copy)
                yield Mount(copy, index)
