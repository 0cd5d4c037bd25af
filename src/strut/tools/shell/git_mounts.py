"""Git's folders as a command sees them: with no password, and with no change that the user did not make."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from strut.base.git import GitError, git_folders, repository_of, run_git
from strut.base.secrets import redact
from strut.sandbox import Mount
from strut.tools.git.settings import FOR_A_COPY, config_text
from strut.tools.git.snapshot import Snapshot
from strut.workspace import WorkspaceScan

INNER_SETTINGS = ("modules/**/config", "worktrees/*/config.worktree")

_CREDENTIAL = re.compile(r"^[^\S\n]*(?:extraheader|password|\w*token)\s*=.*$", re.IGNORECASE | re.MULTILINE)


def git_mounts(scan: WorkspaceScan, scratch: Path, writable: Snapshot | None) -> list[Mount]:
    """A git folder in the workspace is mounted with it. One that is elsewhere, as a worktree's is, gets a snapshot."""
    snapshots, places = [writable] if writable else [], sorted(path for path in scan.protected if path.name == ".git")
    for number, place in enumerate(sorted(places, key=lambda path: len(path.parts))):
        shown = (scan.root, *(snapshot.folders.own for snapshot in snapshots))
        if (folders := git_folders(place.parent)) and not any(map(folders.own.is_relative_to, shown)):
            with suppress(GitError):
                snapshots += filter(None, [Snapshot.take(place.parent, scan, scratch / f"snapshot-{number}")])
    replaced = [snapshot.folders.own for snapshot in snapshots]
    settings = [place / name for place in places if place not in replaced for name in ("config", "config.worktree")]
    settings += (file for folder in {*places, *replaced} for glob in INNER_SETTINGS for file in folder.glob(glob))
    return [
        *(mount for snapshot in snapshots for mount in snapshot.mounts(writable=snapshot is writable)),
        *_settings(settings, scratch),
        *_indexes(scan, replaced, scratch),
    ]


def _settings(files: list[Path], scratch: Path) -> Iterator[Mount]:
    """A remote's address may have a password in it."""
    for number, file in enumerate(filter(Path.is_file, files)):
        text = _CREDENTIAL.sub("", redact(file.read_text("utf-8", "surrogateescape")))
        (copy := scratch / f"config-{number}").write_text(
            f"{text}\n{config_text(FOR_A_COPY)}", "utf-8", "surrogateescape"
        )
        yield Mount(copy, file)


def _indexes(scan: WorkspaceScan, replaced: list[Path], scratch: Path) -> Iterator[Mount]:
    """A hidden file looks empty. Git is told that it is unchanged, or `git diff` would print all that it had."""
    hidden: defaultdict[Path, list[str]] = defaultdict(list)
    for path in scan.hidden:
        if (repository := repository_of(path.parent)) and repository.is_relative_to(scan.root):
            hidden[repository].append(f":(literal){path.relative_to(repository)}")
    for number, (repository, names) in enumerate(hidden.items()):
        folders = git_folders(repository)
        if not folders or folders.own in replaced or not any(map(folders.own.is_relative_to, (scan.root, *replaced))):
            continue
        # Where the host's git can't read the repository, what a command prints is still masked.
        with suppress(GitError):
            index = folders.own / "index"
            if not index.is_symlink() and (
                tracked := run_git(repository, "ls-files", "-z", "--", *names).split(b"\0")[:-1]
            ):
                shutil.copyfile(index, copy := scratch / f"index-{number}")
                # With no time, the index has no entry that git would doubt, and read through a filter on the host.
                os.utime(copy, (0, 0))
                mark = ("update-index", "--no-split-index", "--assume-unchanged", "--", *map(os.fsdecode, tracked))
                run_git(repository, *mark, index=copy)
                shutil.copystat(index, copy)
                yield Mount(copy, index)
