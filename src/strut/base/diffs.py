"""Combine consecutive unified diffs into one, without the files.

The journal holds only each edit's masked diff. Whole versions are in the undo history, which has real secrets and may be
deleted, so a run's diff can't be computed from them.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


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
            _read(iter(diff.split("\n")), files)
        return "\n".join(filter(None, (file.diff() for file in files.values())))
    except (ValueError, StopIteration):
        return "\n".join(diffs)


def _read(lines: Iterator[str], files: dict[str, _File]) -> None:
    file = None
    for line in lines:
        if line.startswith("--- "):
            source, target = line[4:], next(lines)[4:]
            file = files.setdefault((source if target == "/dev/null" else target)[2:], _File(source))
            file.target = target
        elif file and (hunk := _HUNK.fullmatch(line)):
            old, new = _sides(lines, int(hunk[1] or 1), int(hunk[3] or 1))
            file.apply(int(hunk[2]) - bool(new), old, new)
        elif line:
            raise ValueError("not a unified diff")


def _sides(lines: Iterator[str], old_count: int, new_count: int) -> tuple[list[str], list[str]]:
    old, new = list[str](), list[str]()
    while len(old) < old_count or len(new) < new_count:
        line = next(lines)
        if not line.startswith("+"):
            old.append(line[1:])
        if not line.startswith("-"):
            new.append(line[1:])
    return old, new
