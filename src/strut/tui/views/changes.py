"""The Changes view: the diff of each edit and command."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial

from rich.syntax import Syntax
from rich.text import Text

from strut.base.safe_text import listed
from strut.tui.text_lines import BLANK, Line, joined, line, wrapped
from strut.tui.turn import Turn

LONGEST_LINE = 1000

_SIGNS = {"+": ("bold green", "on #12331d"), "-": ("bold red", "on #3f1a1a")}


def changes(turns: Sequence[Turn], width: int) -> list[Line]:
    lines: list[Line] = []
    for turn in turns:
        if turn.state and turn.state.changes:
            lines += [line((f"› {turn.entered}", "bold")), BLANK]
            for change in turn.state.changes:
                lines += diff_lines(change.diff) or wrapped(f"Changed {listed(change.files[:50])}.", "", width)
                lines.append(BLANK)
    return lines or [line(("No file has been changed.", "dim"))]


@lru_cache(maxsize=2000)
def diff_lines(diff: str) -> tuple[Line, ...]:
    return tuple(_diff(diff.split("\n"))) if diff else ()


def _diff(rows: list[str]) -> Iterator[Line]:
    name = ""
    for before, row, after in zip(["", *rows], rows, [*rows[1:], ""], strict=False):
        if row.startswith("+++ ") and before.startswith("--- "):
            name = (before if row.endswith("/dev/null") else row)[6:]
            label = "  deleted" if row.endswith("/dev/null") else "  new" if before.endswith("/dev/null") else ""
            yield line((name, "bold underline"), (label, "dim"))
        elif row.startswith("@@"):
            yield line((row, "dim cyan"))
        elif not (row.startswith("--- ") and after.startswith("+++ ")):
            yield partial(_code, name, row[:LONGEST_LINE])


def _code(name: str, row: str) -> Text:
    sign, background = _SIGNS.get(row[:1], ("", ""))
    code = _highlighter(name).highlight(joined(row[1:]).plain)
    code.rstrip()
    text = joined((row[:1], sign)) + code
    text.stylize(background)
    return text


@cache
def _highlighter(name: str) -> Syntax:
    return Syntax("", Syntax.guess_lexer(name), theme="ansi_dark")
