"""The parts of a function to hide from a model, one at a time. What it writes in the place of a faulty part is often right."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from strut.tools.edit_repair import indent_of

MARK = "<MISSING>"

_IDLE_LINE = re.compile(r"\s*(?:#.*|//.*|/?\*.*|[\"']{3}.*|[\])};,\s]*|(?:} *)?(?:else|try|finally|end|begin) *[:{]?)")
_OPENING = re.compile(
    r"for .+? in\b|(?:} *)?(?:else )?(?:if|elif|elsif|while|for|return|yield)\b|[\w.\[\], ]+?=(?!=)|[\w.\[\], ]+?(?= *[-+*/&|^]=)"
)
_BRACKETS = re.compile(r"[(\[]([^()\[\]]+)[)\]]")
_INTRICATE = re.compile(r"[-+*/%<>=!&|^\[(,]+|\b(?:if|elif|while|for|and|or|not|return|yield)\b")
_JUMP = re.compile(r"\s*(?:return|raise|throw|break|continue)\b")


class Gap(NamedTuple):
    before: Sequence[str]
    indent: str
    start: str
    """Of the line with the gap. The model is made to begin with it."""
    end: str
    after: Sequence[str]

    @property
    def shown(self) -> list[str]:
        space = " " if self.start[-1:].isalnum() or (self.start and not self.end) else ""
        return self.filled(f"{self.start}{space}{MARK}{self.end}")

    def filled(self, line: str) -> list[str]:
        return [*self.before, self.indent + line, *self.after]


def gaps(lines: Sequence[str]) -> Iterator[Gap]:
    """The rest of each line, then a new line after each, then what each pair of brackets holds."""
    places = [at for at in _outside_docstrings(lines) if at and not _IDLE_LINE.fullmatch(lines[at])]
    # A slip is likelier in a line with more operators, conditions and arguments.
    by_risk = sorted(places, key=lambda at: -len(_INTRICATE.findall(lines[at])))
    for at in by_risk:
        opening = _OPENING.match(lines[at].strip())
        yield Gap(lines[:at], indent_of(lines[at]), opening[0] if opening else "", "", lines[at + 1 :])
    for at in reversed(places):
        above = next(line for line in reversed(lines[:at]) if line.strip())
        for indent in dict.fromkeys(map(indent_of, (above, lines[at]))):
            is_inside = len(indent) > len(indent_of(lines[at]))
            if (is_inside and not _JUMP.match(above)) or (indent == indent_of(lines[at]) and _may_precede(lines[at])):
                yield Gap(lines[:at], indent, "", "", lines[at:])
    for at in by_risk:
        for match in _BRACKETS.finditer(line := lines[at].strip()):
            yield Gap(lines[:at], indent_of(lines[at]), line[: match.start(1)], line[match.end(1) :], lines[at + 1 :])


def _may_precede(line: str) -> bool:
    return not re.match(r"\s*(?:\W|(?:elif|elsif|except|catch|or|and)\b)", line)


def _outside_docstrings(lines: Sequence[str]) -> Iterator[int]:
    is_inside = False
    for at, line in enumerate(lines):
        if not is_inside:
            yield at
        is_inside ^= line.count('"""') % 2 == 1
