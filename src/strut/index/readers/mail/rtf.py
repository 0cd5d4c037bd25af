"""The HTML of a message that Outlook keeps as RTF: the HTML that is wrapped in it, or else its own text and tables."""

import html
from collections import defaultdict
from dataclasses import dataclass, replace

from strut.index.readers.mail.rtf_blocks import Blocks, Column
from strut.index.readers.mail.rtf_forms import FormField
from strut.index.readers.mail.rtf_tokens import Control, codec_of, codec_of_charset, tokens_of
from strut.index.readers.symbol_fonts import as_shown

EQUATION = "[Equation]"
LONGEST_FONT_NAME = 100
LONGEST_CHOICE = 255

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
_SEEN = {"htmltag", "fldrslt", "shpinst", "footnote", "nesttableprops"}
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
    depth: int = 0
    """How many tables its paragraph is in."""
    defines_inner_row: bool = False
    is_only_rtf: bool = False
    """It is no part of the wrapped HTML."""
    closing: str = ""
    """Written at its end."""
    is_footnote: bool = False
    form: FormField | None = None
    """The one whose settings it is in."""


@dataclass
class _Font:
    name: str = ""
    codec: str = ""


def html_of(rtf: bytes) -> str:
    converter = _Converter()
    for token in tokens_of(rtf.rstrip(b"\0")):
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
        self._blocks = Blocks()
        self._runs: list[str] = []
        self._columns: dict[bool, list[Column]] = {False: [], True: []}
        """Those of the outermost table's row, and of an inner one's."""
        self._merge = ""

    def page(self) -> str:
        if self._wraps_html:
            return self._taken()
        self._blocks.add_paragraph(self._taken(), 0)
        return self._blocks.html()

    def take(self, token: Control | bytes) -> None:
        group, is_starred, self._is_starred = self._groups[-1], self._is_starred, token == Control("*")
        if isinstance(token, bytes):
            self._text(token[self._skipped :], group)
        elif token.word == "{":
            self._groups.append(replace(group, closing=""))
        elif token.word == "}":
            self._close(group)
        elif token.word == "formfield" and not group.form:
            group.form, group.destination = FormField(), "unseen"
        elif group.form:
            self._form_part(token, group.form, group)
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

    def _close(self, group: _Group) -> None:
        self._runs.append(group.closing)
        del self._groups[max(len(self._groups) - 1, 1) :]
        if group.form and not self._groups[-1].form:
            self._write(group.form.shown, replace(self._groups[-1], destination=""))

    def _form_part(self, control: Control, form: FormField, group: _Group) -> None:
        form.set_up(control)
        if control.word == "ffl":
            group.destination = "choice"
        elif control.word == "u":
            self._content(control, group)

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
        elif word in {"pard", "itap"}:
            group.depth = max(number or 0, 0)
        elif word == "intbl":
            group.depth = max(group.depth, 1)

    def _content(self, control: Control, group: _Group) -> None:
        word, number = control
        if word == "u" and number is not None:
            self._write(chr(number % 0x10000), group)
        elif word in _CHARACTERS:
            self._write(_CHARACTERS[word], group)
        elif self._wraps_html:
            self._write("\n" * (word in _BREAKS or word == "line"), group)
        elif word in _BREAKS and group.is_footnote:
            self._runs.append(" ")
        elif word in _BREAKS:
            self._blocks.add_paragraph(self._taken(), group.depth)
        elif word == "line":
            self._runs.append("<br>")
        elif word == "footnote":
            self._runs.append(" [Footnote: ")
            group.closing, group.look, group.is_footnote = "] ", frozenset(), True
        else:
            self._table_part(control, group)

    def _table_part(self, control: Control, group: _Group) -> None:
        match control:
            case Control("nesttableprops"):
                group.defines_inner_row = True
            case Control("trowd"):
                self._columns[group.defines_inner_row] = []
            case Control("clvmrg" | "clmrg"):
                self._merge = control.word
            case Control("cellx", int(right)):
                self._columns[group.defines_inner_row].append(Column(right, self._merge))
                self._merge = ""
            case Control("cell"):
                self._blocks.end_cell(self._taken(), 1)
            case Control("nestcell"):
                self._blocks.end_cell(self._taken(), max(group.depth, 2))
            case Control("row" | "nestrow"):
                self._blocks.end_row(self._columns[control.word == "nestrow"])

    def _text(self, data: bytes, group: _Group) -> None:
        font = self._fonts[group.font]
        if group.destination == "fonttbl":
            font.name = (font.name + data.decode("latin-1").rstrip(";"))[:LONGEST_FONT_NAME]
        elif group.destination == "htmltag":
            self._write(data.decode(self._codec, "replace"), group)
        else:
            self._write(data.decode(font.codec or self._codec, "replace"), group)

    def _write(self, text: str, group: _Group) -> None:
        if group.destination == "htmltag":
            self._runs.append(text)
        elif group.form and group.destination == "choice":
            group.form.choices[-1] = (group.form.choices[-1] + text)[:LONGEST_CHOICE]
        elif group.destination or group.is_only_rtf or group.look & _HIDING:
            return
        elif self._wraps_html:
            self._runs.append(html.escape(text))
        else:
            text = html.escape(as_shown(text, self._fonts[group.font].name.strip()))
            for tag in sorted({_TAGS[word] for word in group.look}):
                text = f"<{tag}>{text}</{tag}>"
            self._runs.append(text)

    def _taken(self) -> str:
        """The text since the last paragraph or cell ended."""
        text, self._runs = "".join(self._runs), []
        return text
