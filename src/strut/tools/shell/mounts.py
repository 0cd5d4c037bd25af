"""What a command sees of the workspace: a copy without its secrets, and with what the host runs read-only."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from strut.base.errors import Refused
from strut.base.folders import STATE
from strut.sandbox import Mount
from strut.tools.git.snapshot import Snapshot
from strut.tools.shell.frozen_folders import with_frozen_folders
from strut.tools.shell.git_mounts import git_mounts
from strut.workspace import WorkspaceScan
from strut.workspace.path_rules import HOST_CONTROL_FOLDERS

SHARED = (".gitignore", "config.toml", "harness.toml", "plans/*.yml", "agents/*.yml")


def mounts(
    scan: WorkspaceScan, copy: Path, large: Mapping[str, bool], scratch: Path, git: Snapshot | None = None
) -> list[Mount]:
    """`large` is what the copy leaves out for its size, each with whether the command may write to it.

    `git` takes the place of the workspace's repository, and is writable.
    """
    root, (no_file, no_folder) = scan.root, (scratch / "nothing", scratch / "empty")
    no_file.touch()
    no_folder.mkdir()
    if linked := next(
        (path for path in scan.protected if path.is_symlink() and path.name in HOST_CONTROL_FOLDERS), None
    ):
        raise Refused(f"{linked} is a symbolic link, which a sandbox can't protect. Put the folder itself there.")
    real = {root / name: Mount(root / name, root / name, is_writable) for name, is_writable in large.items()}
    for path in (path for path in scan.protected if not path.is_symlink()):
        real[path] = Mount(_without_state(path, scratch) if path == root / STATE else path, path)
    real |= {path: Mount(no_folder if path.is_dir() else no_file, path) for path in scan.hidden}
    # A folder that is mounted can't be renamed, and so can't be swapped for another, or take a secret out of sight.
    by_target = {root: Mount(copy, root, writable=True)} | real
    for folder in sorted({folder for path in real for folder in path.parents if root in folder.parents} - real.keys()):
        outer = by_target[folder.parent]
        by_target[folder] = Mount(outer.source / folder.name, folder, outer.writable)
    by_target |= {mount.target: mount for mount in git_mounts(scan, scratch, git)}
    by_target = with_frozen_folders(by_target, scratch)
    return [by_target[path] for path in sorted(by_target)]


def _without_state(folder: Path, scratch: Path) -> Path:
    """A copy of `.strut` with only what git may track. The rest holds old versions of files, and earlier runs."""
    (shown := scratch / STATE).mkdir()
    for path in (file for pattern in SHARED for file in folder.glob(pattern)):
        if path.is_file() and not path.is_symlink():
            (copy := shown / path.relative_to(folder)).parent.mkdir(exist_ok=True)
            shutil.copy(path, copy)
    return shown


def throwaway_copy(scan: WorkspaceScan, scratch: Path) -> Path:
    """A copy of everything, however large."""
    target, covered = scratch / "copy", {*scan.protected, *scan.hidden}

    def left_out(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [
            path.name
            for path in paths
            if not path.is_symlink() and (path in covered or not (path.is_dir() or path.is_file()))
        ]

    shutil.copytree(scan.root, target, symlinks=True, ignore=left_out)
    for path in (path for path in covered if not path.is_symlink()):
        mount_point = target / path.relative_to(scan.root)
        if path.is_dir():
            mount_point.mkdir()
        else:
            mount_point.touch()
    return target
