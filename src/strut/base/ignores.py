"""What `.gitignore` files say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

INSTALLED = frozenset({"node_modules", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__MACOSX"})


@dataclass(frozen=True)
class Ignore:
    folder: Path
    patterns: GitIgnoreSpec

    @cached_property
    def any_of(self) -> re.Pattern[str]:
        """One look clears most names, where to try each pattern in turn is slow."""
        each = (regex.pattern for pattern in self.patterns.patterns if (regex := getattr(pattern, "regex", None)))
        return re.compile("|".join(f"(?:{re.sub(r'[(][?]P<[a-z_]+>', '(?:', source)})" for source in each))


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


def is_ignored(path: Path | str, ignores: Sequence[Ignore], *, is_folder: bool) -> bool:
    """The path lies under the folder of each."""
    for rules in reversed(ignores):
        name = str(path).removeprefix(str(rules.folder)).lstrip("/") + "/" * is_folder
        if rules.any_of.search(name) and (verdict := rules.patterns.check_file(name).include) is not None:
            return verdict
    return False
