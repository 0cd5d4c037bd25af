"""Which paths may be read, and which written."""

import os
import re
from pathlib import Path

from strut.base.errors import InputError, Refused
from strut.base.folders import STATE, strut_files
from strut.base.secrets import is_secret
from strut.workspace.git_programs import RUN_BY_GIT, GitPrograms

HOST_CONTROL_FOLDERS = frozenset({".git", ".hg", ".svn", STATE})
"""Programs outside the sandbox run the hooks and settings in these, so no run may change them."""
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|/)(?:test_[^/]*|conftest\.py|pytest\.ini|tox\.ini|tests?\.\w+|check\.sh)$|[._](?:test|spec)\.\w+$|Tests?\.\w+$"
)


def is_test(name: str) -> bool:
    return _TEST_FILE.search(name) is not None


def is_environment(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in ENVIRONMENT_MARKERS)


def is_protected(path: Path) -> bool:
    return path.name.casefold() in HOST_CONTROL_FOLDERS or is_environment(path)


def readable(root: Path, name: str) -> Path:
    """The real path, with every link followed."""
    if "\0" in name:
        raise InputError("A path can't hold a NUL character.")
    given = root / name
    if not (path := Path(os.path.realpath(given))).is_relative_to(root):
        raise Refused(f"{name} is outside the workspace, or is a link that leads out of it.")
    for part in (given, *_parts_below(root, path)):
        if is_secret(part) or part == root / STATE or (part.name == "config" and ".git" in part.parts):
            raise Refused(f"{name} may hold secrets, so it is hidden.")
    return path


def writable(root: Path, name: str) -> Path:
    path = readable(root, name)
    if (root / name).is_symlink() and not path.exists():
        raise Refused(f"{name} is a link that leads nowhere.")
    if protected := next(filter(is_protected, _parts_below(root, path)), None):
        raise Refused(f"{protected.relative_to(root)} is read-only: its contents run outside the sandbox.")
    forbidden = {file.casefold() for file in strut_files(root)}
    if any(part.relative_to(root).as_posix().casefold() in forbidden for part in _parts_below(root, path)):
        raise Refused(f"{name} is one of Strut's own files, which no run may change.")
    if GitPrograms(root).covers(path.relative_to(root).as_posix()):
        raise Refused(f"{name} is read-only: {RUN_BY_GIT}.")
    return path


def _parts_below(root: Path, path: Path) -> list[Path]:
    """The path and its parents below the root, outermost first."""
    return [part for part in (*reversed(path.parents), path) if part != root and part.is_relative_to(root)]
