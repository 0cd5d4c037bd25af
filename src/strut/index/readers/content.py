"""What a parser finds in a formatted document: runs of text, paragraphs and tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, NamedTuple

from strut.index.documents import Lines
from strut.index.text.notation import struck, subscript, superscript

NOT_FILLED_IN = "[not filled in]"

Role = Literal["text", "heading", "statement", "item", "term", "caption", "code", "label", "note", "quote"]
"""A `statement` is a heading that can be cited. A `term` introduces the items after it. A `note` is beside the text, as
a footnote is, and does not interrupt it."""


class Look(NamedTuple):
    shift: Literal["", "raised", "lowered"] = ""
    is_struck: bool = False
    is_bold: bool = False
    is_hidden: bool = False


class Run(NamedTuple):
    text: str
    look: Look = Look()


class Paragraph(NamedTuple):
    text: str
    lines: Lines
    role: Role = "text"
    level: int = 0
    """Of a heading, where 1 is the title; or how deep an item is in its list."""
    is_bold: bool = False


@dataclass
class Cell:
    content: list["Content"] = field(default_factory=list)
    columns: int = 1
    rows: int = 1
    is_header: bool = False
    is_merged_up: bool = False
    """It is part of the cell above it."""


class Row(NamedTuple):
    cells: list[Cell]
    lines: Lines


class Table(NamedTuple):
    rows: list[Row]
    caption: str = ""
    styles_first_row: bool = False
    """Its first row is set apart by a style, as programs do by default whatever the row holds."""


Content = Paragraph | Table


def paragraph_of(runs: Iterable[Run], lines: Lines, role: Role = "text", level: int = 0) -> Paragraph:
    shown = [run for run in runs if run.text and not run.look.is_hidden]
    is_bold = {run.look.is_bold for run in shown if any(map(str.isalnum, run.text))} == {True}
    return Paragraph(text_of(shown), lines, role, level, is_bold)


def text_of(runs: Iterable[Run]) -> str:
    """Neighbours that look the same are marked as one, since editors split a word into runs at will."""
    parts: list[str] = []
    shown = (run for run in runs if run.text and not run.look.is_hidden)
    for is_struck, group in groupby(shown, lambda run: run.look.is_struck):
        by_shift = groupby(group, lambda run: run.look.shift)
        text = "".join(_SHIFTED[shift]("".join(run.text for run in same)) for shift, same in by_shift)
        space = " " if parts and parts[-1].endswith("]") and text[:1].isalnum() else ""
        parts.append(struck(text) if is_struck else space + text)
    return "".join(parts)


def on_lines(item: Content, lines: Lines) -> Content:
    if isinstance(item, Paragraph):
        return item._replace(lines=lines)
    rows = [
        Row([replace(cell, content=[on_lines(inner, lines) for inner in cell.content]) for cell in row.cells], lines)
        for row in item.rows
    ]
    return item._replace(rows=rows)


def note(name: str, text: str, lines: Lines) -> list[Paragraph]:
    """Such as "[Footnote 2] See below." Nothing if there is no text."""
    return [Paragraph(f"[{name}] {text.strip()}", lines, "note")] if text.strip() else []


def text_table(rows: Iterable[tuple[Iterable[str], Lines]], caption: str = "", *, headed: bool = False) -> Table:
    return Table(
        [
            Row([Cell([Paragraph(text, lines)], is_header=headed and not at) for text in texts], lines)
            for at, (texts, lines) in enumerate(rows)
        ],
        caption,
    )


def words_of(content: Iterable[Content]) -> str:
    """All of it on one line."""
    texts = (
        item.text
        if isinstance(item, Paragraph)
        else "; ".join(", ".join(words_of(cell.content) for cell in row.cells) for row in item.rows)
        for item in content
    )
    return " ".join(" ".join(texts).split())


_SHIFTED: dict[str, Callable[[str], str]] = {"": str, "raised": superscript, "lowered": subscript}
