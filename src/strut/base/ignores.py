"""What `.gitignore` files say."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

INSTALLED = frozenset({"node_modules", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__MACOSX"})


@dataclass(frozen=True)
class Ignore:
    folder: Path
    patterns: GitIgnoreSpec


def ignores_in(folder: Path) -> list[Ignore]:
    try:
        is_there = (file := folder / ".gitignore").is_file()
        lines = file.read_text("utf-8-sig", "replace").splitlines() if is_there else []
    except OSError:
        lines = []
    if not lines:
        return []
    return [Ignore(folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))]


def _is_pattern(line: str) -> bool:
    """Git passes over a malformed line, where pathspec would refuse the whole file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def is_ignored(path: Path, ignores: Sequence[Ignore], *, is_folder: bool) -> bool:
    for rules in reversed(ignores):
        name = path.relative_to(rules.folder).as_posix() + "/" * is_folder
        if (verdict := rules.patterns.check_file(name).include) is not None:
            return verdict
    return False
