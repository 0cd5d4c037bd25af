"""Read unified diffs, and combine consecutive ones into one, without the files.

The journal holds only each edit's masked diff. Whole versions are in the undo history, which has real secrets and may be
deleted, so a run's diff can't be computed from them.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_NO_FILE = "/dev/null"
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@dataclass(frozen=True)
class Hunk:
    source: str
    target: str
    start: int
    """How many lines of the new file are above it."""
    old: list[str]
    new: list[str]

    @property
    def name(self) -> str:
        return (self.source if self.target == _NO_FILE else self.target)[2:]

    @property
    def is_of_new_file(self) -> bool:
        return self.source == _NO_FILE


@dataclass
class _Line:
    text: str | None = None
    """None until a hunk shows it."""


@dataclass
class _File:
    source: str
    target: str = ""
    before: list[_Line] = field(default_factory=list)
    after: list[_Line] = field(default_factory=list)

    def apply(self, start: int, old: Sequence[str], new: Sequence[str]) -> None:
        unseen = [_Line() for _ in range(start + len(old) - len(self.after))]
        self.before += unseen
        self.after += unseen
        for line, text in zip(self.after[start : start + len(old)], old, strict=True):
            if line.text not in {None, text}:
                raise ValueError("the file was changed in between")
            line.text = text
        self.after[start : start + len(old)] = map(_Line, new)

    def diff(self) -> str:
        old, new = (
            [f"\0{id(line)}" if line.text is None else line.text for line in lines]
            for lines in (self.before, self.after)
        )
        if "\0" in (diff := "\n".join(difflib.unified_diff(old, new, self.source, self.target, lineterm=""))):
            raise ValueError("the diff needs a line that no hunk showed")
        return diff


def net_diff(diffs: Sequence[str]) -> str:
    """The net change to each file. If the diffs do not follow from each other, all of them in order."""
    files: dict[str, _File] = {}
    try:
        for diff in diffs:
            for hunk in hunks(diff):
                file = files.setdefault(hunk.name, _File(hunk.source))
                file.target = hunk.target
                file.apply(hunk.start, hunk.old, hunk.new)
        return "\n".join(filter(None, (file.diff() for file in files.values())))
    except ValueError:
        return "\n".join(diffs)


def hunks(diff: str) -> Iterator[Hunk]:
    """Raises `ValueError` if it is not a unified diff."""
    lines, names = iter(diff.split("\n")), None
    for line in lines:
        if line.startswith("--- "):
            names = line[4:], next(lines, "")[4:]
        elif names and (hunk := _HUNK.fullmatch(line)):
            old, new = _sides(lines, int(hunk[1] or 1), int(hunk[3] or 1))
            yield Hunk(*names, int(hunk[2]) - bool(new), old, new)
        elif line:
            raise ValueError("not a unified diff")


def _sides(lines: Iterator[str], old_count: int, new_count: int) -> tuple[list[str], list[str]]:
    old, new = list[str](), list[str]()
    while len(old) < old_count or len(new) < new_count:
        if (line := next(lines, None)) is None:
            raise ValueError("the diff is cut short")
        if not line.startswith("+"):
            old.append(line[1:])
        if not line.startswith("-"):
            new.append(line[1:])
    return old, new
