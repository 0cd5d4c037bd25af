"""Shorten a tool's long output for a model, under a name by which `read_file` and `grep` can get the rest.

Nothing more is stored for this. The journal has the whole output, with its secrets masked, for as long as it has the run.
"""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from strut.base.errors import InputError
from strut.base.safe_text import encodable, sha256
from strut.journal import Run

PREFIX = "output:"
FIELDS = ("output", "text")
"""The fields that a tool can name as its `long_field`."""
LONGEST_LINE = 900
"""Longer lines are wrapped, since a model pages by lines."""


def shortened(text: str, room: int) -> str:
    """The first quarter of `room`, and the end, where a command gives its verdict."""
    if len(text) <= room:
        return text
    lines = _wrapped(text)
    head, tail = lines_that_fit(lines, room // 4), lines_that_fit(reversed(lines), room * 3 // 4)
    if (last := len(lines) - tail) <= head:
        return text
    gap = f"[Lines {head + 1} to {last} of {len(lines)} are left out. Read them with read_file, at the path {_name(text)}]"
    return "\n".join([*lines[:head], gap, *lines[last:]])


def saved_output(name: str, run: Run) -> str:
    """The output of a step of this run, or of a run that it continues."""
    for state in (run.state, *run.earlier):
        for step in state.steps.values():
            for text in map((step.output or {}).get, FIELDS):
                if isinstance(text, str) and _name(text) == name:
                    return "\n".join(_wrapped(text))
    raise InputError(f"There is no {name} in this conversation. Copy the name from the result that was shortened.")


def lines_that_fit(lines: Iterable[str], room: int) -> int:
    return bisect_right(list(accumulate(len(line) + 1 for line in lines)), room)


def _name(text: str) -> str:
    """It depends on the text alone, so a command that is repeated to no effect still gives the same result."""
    return PREFIX + sha256(encodable(text))[:8]


def _wrapped(text: str) -> list[str]:
    lines = text.removesuffix("\n").split("\n")
    return [line[at : at + LONGEST_LINE] for line in lines for at in range(0, len(line) or 1, LONGEST_LINE)]
