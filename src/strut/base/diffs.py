"""Make one unified diff of several that followed each other, with no sight of the files."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


@dataclass
class _Line:
    text: str | None = None
    """Unknown until a hunk shows it."""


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
            [f"\0{id(each)}" if each.text is None else each.text for each in own] for own in (self.before, self.after)
        )
        if "\0" in (diff := "\n".join(difflib.unified_diff(old, new, self.source, self.target, lineterm=""))):
            raise ValueError("it takes a line that no hunk showed")
        return diff


def net_diff(diffs: Sequence[str]) -> str:
    """What they come to, file by file. If that can't be told, all of them, in order."""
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
            raise ValueError("it is no unified diff")


def _sides(lines: Iterator[str], old_count: int, new_count: int) -> tuple[list[str], list[str]]:
    old, new = list[str](), list[str]()
    while len(old) < old_count or len(new) < new_count:
        line = next(lines)
        old += [line[1:]] * (line[:1] != "+")
        new += [line[1:]] * (line[:1] != "-")
    return old, new
