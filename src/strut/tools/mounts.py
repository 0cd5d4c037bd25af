"""What a command sees of the workspace: all but its secrets, and with what the host runs read-only."""

import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from strut.base.errors import Refused
from strut.base.folders import STATE
from strut.base.secrets import redact
from strut.sandbox import Mount
from strut.workspace import Survey
from strut.workspace.paths import RUN_BY_THE_HOST

SHARED = (".gitignore", "config.toml", "harness.toml", "plans/*.yml", "agents/*.yml")

_CREDENTIAL = re.compile(r"^[^\S\n]*(?:extraheader|password|\w*token)\s*=.*$", re.IGNORECASE | re.MULTILINE)


def mounts(survey: Survey, scratch: Path, *, keep_changes: bool, guarded: Collection[str] = ()) -> list[Mount]:
    """Unless its changes are kept, the command gets a copy, which is made in `scratch`. `guarded` is read-only too."""
    root, (no_file, no_folder) = survey.root, (scratch / "nothing", scratch / "empty")
    no_file.touch()
    no_folder.mkdir()
    source = root if keep_changes else _copy(survey, scratch / "copy")
    if linked := next((path for path in survey.protected if path.is_symlink() and path.name in RUN_BY_THE_HOST), None):
        raise Refused(f"{linked} is a symbolic link, which a sandbox can't protect. Put the folder itself there.")
    covers = [
        Mount(_without_state(path, scratch) if path == root / STATE else path, path)
        for path in survey.protected
        if not path.is_symlink()
    ]
    covers += [Mount(no_folder if path.is_dir() else no_file, path) for path in survey.hidden]
    covers += _git_settings(survey, scratch)
    # A folder that is mounted can't be renamed, and so can't be swapped for a copy, or take a secret out of sight.
    fixed = sorted(root / name for name in guarded)
    above = {
        each for path in (*survey.protected, *survey.hidden, *fixed) for each in path.parents if root in each.parents
    }
    above = {each for each in above if not any(map(each.is_relative_to, fixed))}
    pinned = [Mount(source / folder.relative_to(root), folder, writable=True) for folder in sorted(above)]
    return [
        Mount(source, root, writable=root not in fixed),
        *pinned,
        *(Mount(each, each) for each in fixed if each != root),
        *covers,
    ]


def _without_state(folder: Path, scratch: Path) -> Path:
    """What git may track. The rest has the past of the user's files, and of their other questions."""
    (shown := scratch / STATE).mkdir()
    for path in (
        each for pattern in SHARED for each in folder.glob(pattern) if each.is_file() and not each.is_symlink()
    ):
        (copy := shown / path.relative_to(folder)).parent.mkdir(exist_ok=True)
        shutil.copy(path, copy)
    return shown


def _copy(survey: Survey, target: Path) -> Path:
    covered = {*survey.protected, *survey.hidden}

    def left_out(folder: str, names: list[str]) -> list[str]:
        paths = (Path(folder, name) for name in names)
        return [
            path.name
            for path in paths
            if not path.is_symlink() and (path in covered or not (path.is_dir() or path.is_file()))
        ]

    shutil.copytree(survey.root, target, symlinks=True, ignore=left_out)
    for path in (each for each in covered if not each.is_symlink()):
        own = target / path.relative_to(survey.root)
        if path.is_dir():
            own.mkdir()
        else:
            own.touch()
    return target


def _git_settings(survey: Survey, scratch: Path) -> Iterator[Mount]:
    """A remote's address may have a password in it."""
    folders = [path for path in survey.protected if path.name == ".git"]
    files = (
        file
        for folder in folders
        for pattern in ("config", "modules/**/config")
        for file in folder.glob(pattern)
        if file.is_file()
    )
    for number, file in enumerate(files):
        text = file.read_text(errors="replace")
        if (clean := _CREDENTIAL.sub("", redact(text))) != text:
            (copy := scratch / f"config-{number}").write_text(clean)
            yield Mount(copy, file)
