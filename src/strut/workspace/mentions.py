"""Find the files and folders that a text names with `@`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

MOST_MENTIONS = 50

_MENTION = re.compile(r"""(?<![^\s(\[,])@(?:"([^"\n]{1,500})"|((?:\\ |[^\s"]){1,500}))""")
_LINES = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?")
_PUNCTUATION = re.compile(r"(?:['’]s)?[.,;:!?)\]'`]*\Z")


class Mention(NamedTuple):
    written: str
    path: str
    """Absolute. It exists, but may be hidden or outside the workspace."""
    lines: tuple[int, int] | None


def mentions_in(text: str, root: Path, folder: str = "") -> list[Mention]:
    """A path starts at the root, or else at `folder`. What names no file, such as `@property`, is only text."""
    found: dict[tuple[str, object], Mention] = {}
    for match in _MENTION.finditer(text):
        written = match[1] or match[2].replace("\\ ", " ")
        if len(found) < MOST_MENTIONS and (mention := next(_readings(written, root, folder), None)):
            found.setdefault(mention[1:], mention)
    return list(found.values())


def _readings(written: str, root: Path, folder: str) -> Iterator[Mention]:
    for bare in filter(lambda text: text.strip("./"), (written, _PUNCTUATION.sub("", written, count=1))):
        options: list[tuple[str, tuple[int, int] | None]] = [(bare, None)]
        if match := _LINES.fullmatch(bare):
            options.append((match[1], (int(match[2]), int(match[3] or match[2]))))
        for name, lines in options:
            paths = (str(start / name) for start in (root, root / folder))
            yield from (Mention(f"@{bare}", path, lines) for path in paths if os.path.exists(path))  # noqa: PTH110 - never raises
