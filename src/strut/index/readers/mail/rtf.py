"""The HTML of a message that Outlook keeps as RTF: the HTML that is wrapped in it, or else its own text and tables."""

import html
from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from strut.index.readers.mail.rtf_tokens import Control, codec_of, codec_of_charset, tokens_of
from strut.index.readers.symbol_fonts import as_shown

EQUATION = "[Equation]"
SAME_EDGE = 30
"""In twips."""

_CHARACTERS = {
    "tab": "\t",
    "~": "\u00a0",
    "_": "-",
    "emdash": "—",
    "endash": "–",
    "emspace": " ",
    "enspace": " ",
    "bullet": "•",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
}
_UNSEEN = {"colortbl", "stylesheet", "info", "pict", "fldinst", "nonesttables", "header", "footer", "sp", "shprslt"}
_SEEN = {"htmltag", "fldrslt", "shpinst", "footnote"}
"""Though they are marked with a star, as groups that a reader may skip."""
_TAGS = {"b": "b", "strike": "s", "striked": "s", "super": "sup", "up": "sup", "sub": "sub", "dn": "sub"}
_HIDING = {"v", "deleted"}
_BREAKS = {"par", "sect", "page", "\n", "\r"}


@dataclass
class _Group:
    """What holds until the group closes."""

    destination: str = ""
    look: frozenset[str] = frozenset()
    font: int | None = None
    fallback: int = 1
    """How many bytes follow each Unicode character, for readers that know none."""
    is_in_table: bool = False
    is_only_rtf: bool = False
    """It is no part of the wrapped HTML."""
    closing: str = ""
    """Written at its end."""


@dataclass
class _Font:
    name: str = ""
    codec: str = ""


class _Column(NamedTuple):
    right: int
    merge: str


@dataclass
class _Row:
    cells: list[str] = field(default_factory=list)
    columns: list[_Column] = field(default_factory=list)


def html_of(rtf: bytes) -> str:
    converter = _Converter()
    for token in tokens_of(rtf):
        converter.take(token)
    return converter.page().encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Converter:
    def __init__(self) -> None:
        self._groups = [_Group()]
        self._fonts: defaultdict[int | None, _Font] = defaultdict(_Font)
        self._codec = "cp1252"
        self._default_font: int | None = None
        self._wraps_html = self._is_starred = False
        self._skipped = 0
        self._page: list[str] = []
        self._runs: list[str] = []
        self._rows: list[_Row] = []
        self._row = _Row()
        self._merge = ""

    def page(self) -> str:
        if self._wraps_html:
            return "".join(self._runs)
        self._end_paragraph()
        return "".join(self._page)

    def take(self, token: Control | bytes) -> None:
        group, is_starred, self._is_starred = self._groups[-1], self._is_starred, token == Control("*")
        if isinstance(token, bytes):
            self._text(token[self._skipped :], group)
        elif token.word == "{":
            self._groups.append(replace(group, closing=""))
        elif token.word == "}":
            self._runs.append(group.closing)
            del self._groups[max(len(self._groups) - 1, 1) :]
        elif token.word == "mmath":
            self._write(f" {EQUATION} ", group)
            group.destination = "unseen"
        elif token.word in _UNSEEN or (is_starred and token.word not in _SEEN):
            group.destination = "unseen"
        elif group.destination != "unseen":
            self._set_up(token, group)
            self._format(token, group)
            self._content(token, group)
        self._skipped = group.fallback if isinstance(token, Control) and token.word == "u" else 0

    def _set_up(self, control: Control, group: _Group) -> None:
        match control:
            case Control("fonttbl" | "htmltag"):
                group.destination = control.word
            case Control("fromhtml"):
                self._wraps_html = True
            case Control("htmlrtf", number):
                group.is_only_rtf = number != 0
            case Control("ansicpg", int(number)):
                self._codec = codec_of(number)
            case Control("deff", number):
                self._default_font = group.font = number
            case Control("fcharset", int(number)):
                self._fonts[group.font].codec = codec_of_charset(number)
            case Control("uc", int(number)):
                group.fallback = max(number, 0)

    def _format(self, control: Control, group: _Group) -> None:
        word, number = control
        if word in _TAGS or word in _HIDING:
            group.look = group.look - {word} if number == 0 else group.look | {word}
        elif word == "nosupersub":
            group.look -= {"super", "sub"}
        elif word == "plain":
            group.look, group.font = frozenset(), self._default_font
        elif word == "f":
            group.font = number
        elif word in {"pard", "intbl"}:
            group.is_in_table = word == "intbl"

    def _content(self, control: Control, group: _Group) -> None:
        word, number = control
        if word == "u" and number is not None:
            self._write(chr(number % 0x10000), group)
        elif word in _CHARACTERS:
            self._write(_CHARACTERS[word], group)
        elif self._wraps_html:
            self._write("\n" * (word in _BREAKS or word == "line"), group)
        elif word in _BREAKS and not group.is_in_table:
            self._end_paragraph()
        elif word in _BREAKS or word in {"line", "nestrow"}:
            self._runs.append("<br>")
        elif word == "footnote":
            self._runs.append(" [Footnote: ")
            group.closing, group.look = "] ", frozenset()
        else:
            self._table_part(control)

    def _table_part(self, control: Control) -> None:
        match control:
            case Control("nestcell"):
                self._runs.append("; ")
            case Control("trowd"):
                self._row.columns = []
            case Control("clvmrg" | "clmrg"):
                self._merge = control.word
            case Control("cellx", int(right)):
                self._row.columns.append(_Column(right, self._merge))
                self._merge = ""
            case Control("cell"):
                self._row.cells.append("".join(self._runs))
                self._runs = []
            case Control("row"):
                self._rows.append(self._row)
                self._row = _Row(columns=self._row.columns[: len(self._row.cells)])

    def _text(self, data: bytes, group: _Group) -> None:
        font = self._fonts[group.font]
        if group.destination == "fonttbl":
            font.name += data.decode("latin-1").rstrip(";")
        elif group.destination == "htmltag":
            self._write(data.decode(self._codec, "replace"), group)
        else:
            self._write(data.decode(font.codec or self._codec, "replace"), group)

    def _write(self, text: str, group: _Group) -> None:
        if group.destination == "htmltag":
            self._runs.append(text)
        elif group.destination or group.is_only_rtf or group.look & _HIDING:
            return
        elif self._wraps_html:
            self._runs.append(html.escape(text))
        else:
            text = html.escape(as_shown(text, self._fonts[group.font].name.strip()))
            for tag in sorted({_TAGS[word] for word in group.look}):
                text = f"<{tag}>{text}</{tag}>"
            self._runs.append(text)

    def _end_paragraph(self) -> None:
        rows = [*self._rows, self._row] if self._row.cells else self._rows
        self._page += [_table(rows) if rows else "", f"<p>{''.join(self._runs)}</p>"]
        self._runs, self._rows, self._row = [], [], _Row()


def _table(rows: list[_Row]) -> str:
    """RTF gives each cell its right edge. A cell that is merged with the one above repeats that one's text."""
    rights = sorted({column.right for row in rows for column in row.columns})
    edges = [right for at, right in enumerate(rights) if not at or right - rights[at - 1] > SAME_EDGE]
    above: dict[int, str] = {}
    written = []
    for row in rows:
        cells: list[tuple[str, int]] = []
        start = 0
        for at, text in enumerate(row.cells):
            column = row.columns[at] if at < len(row.columns) else _Column(0, "")
            width = max(bisect(edges, column.right) - start, 1)
            above[start] = above.get(start, "") if column.merge == "clvmrg" else text
            if column.merge == "clmrg" and cells:
                cells[-1] = cells[-1][0] + text, cells[-1][1] + width
            else:
                cells.append((above[start], width))
            start += width
        written.append("".join(f'<td colspan="{width}">{text}</td>' for text, width in cells))
    return f"<table><tr>{'<tr>'.join(written)}</table>"
