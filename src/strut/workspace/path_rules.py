"""Which paths may be read, and which written."""

import os
import re
from pathlib import Path

from strut.base.errors import InputError, Refused
from strut.base.folders import STATE, strut_files
from strut.base.secrets import is_secret

HOST_CONTROL_FOLDERS = frozenset({".git", ".hg", ".svn", STATE})
"""What is in these is obeyed outside the sandbox, so nothing inside it may change them."""
ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")

_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|/)(?:test_[^/]*|conftest\.py|pytest\.ini|tox\.ini|tests?\.\w+|check\.sh)$|[._](?:test|spec)\.\w+$|Tests?\.\w+$"
)


def is_test(name: str) -> bool:
    return _TEST_FILE.search(name) is not None


def is_protected(path: Path) -> bool:
    return path.name.casefold() in HOST_CONTROL_FOLDERS or any(
        os.path.lexists(path / name) for name in ENVIRONMENT_MARKERS
    )


def readable(root: Path, name: str) -> Path:
    """The real path, with every link followed."""
    if "\0" in name:
        raise InputError("A path can't hold a NUL character.")
    given = root / name
    if not (path := Path(os.path.realpath(given))).is_relative_to(root):
        raise Refused(f"{name} is outside the workspace, or is a link that leads out of it.")
    for each in (given, *_from(root, path)):
        if is_secret(each) or each == root / STATE or (each.name == "config" and ".git" in each.parts):
            raise Refused(f"{name} may hold secrets, so it is hidden.")
    return path


def writable(root: Path, name: str) -> Path:
    path = readable(root, name)
    if (root / name).is_symlink() and not path.exists():
        raise Refused(f"{name} is a link that leads nowhere.")
    if guarded := next(filter(is_protected, _from(root, path)), None):
        raise Refused(f"{guarded.relative_to(root)} is read-only: what is in it runs outside the sandbox.")
    own = {each.casefold() for each in strut_files(root)}
    if any(each.relative_to(root).as_posix().casefold() in own for each in _from(root, path)):
        raise Refused(f"{name} is one of Strut's own files, which no run may change.")
    return path


def _from(root: Path, path: Path) -> list[Path]:
    return [each for each in (*reversed(path.parents), path) if each != root and each.is_relative_to(root)]
