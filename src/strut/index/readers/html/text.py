"""The paragraphs and tables that a reader of an HTML page sees, each with its lines in the file."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple, cast
from xml.etree.ElementTree import Element

from strut.index.documents import Lines
from strut.index.readers.content import Cell, Content, Look, Role, Row, Run, Table, paragraph_of, words_of
from strut.index.readers.equations import from_mathml
from strut.index.readers.html.styles import Styles, font_of, look_of
from strut.index.readers.html.tree import BLOCKS, HEADINGS, TEXT, Node
from strut.index.readers.list_numbers import numeral
from strut.index.readers.package import integer
from strut.index.readers.symbol_fonts import as_shown

SHORTEST_DESCRIPTION_WORDS = 3

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "title", "datalist", "rt", "rp", "iframe"}
_ROLES: dict[str, Role] = {"pre": "code", "li": "item", "dd": "item", "dt": "term", "summary": "term"}
_CONTROLS = ("aria-controls", "data-target", "data-bs-target", "href")
_UNSEEN_INPUTS = {"hidden", "password", "submit", "button", "reset", "image", "file"}
_NOTE_MARK = re.compile(r"\[?(\d{1,3}|[a-z]|[ivx]{2,4})\]?")
_OWN_NUMBER = re.compile(r"\s*(?:\(?\w{1,4}[.)]|\d+(?:\.\d+)+)")
_UNPRINTED = re.compile("[\x01-\x08]")
"""LibreOffice leaves them around a form's fields."""
_BREAK = "\u2028"
_SMALL_PICTURE = "\ufffc"
"""It encloses the description of a picture that matters only inside a sentence, as a formula or a symbol does."""
_ENCLOSED = re.compile(f"{_SMALL_PICTURE}([^{_SMALL_PICTURE}]*){_SMALL_PICTURE}")


class _Context(NamedTuple):
    role: Role = "text"
    level: int = 0
    look: Look = Look()
    lists: int = 0
    is_in_cell: bool = False
    font: str = ""


class HtmlText:
    def __init__(self, root: Node, css: str = "", anchors: Collection[str] = (), *, marks_quotes: bool = False) -> None:
        self.content: list[Content] = []
        self.hyperlinks: list[str] = []
        self.positions: dict[str, int] = {}
        """For each of the `anchors`, how much of the content is before it."""
        self._anchors = anchors
        self._marks_quotes = marks_quotes
        css = "".join([css, *(_text(style) for style in root.iter("style"))])
        self._styles = Styles(css, has_scripts=root.find(".//script") is not None)
        self._unfolded = {
            name.lstrip("#") for node in root.iter() for key in _CONTROLS for name in node.get(key, "").split()
        }
        self._runs: list[Run] = []
        self._lines: Lines | None = None
        self._number = ""
        self._block(root, _Context())

    def _visit(self, node: Node, outer: _Context) -> None:
        if node.tag == TEXT:
            self._write(as_shown(_UNPRINTED.sub("", node.text or ""), outer.font), node.line, outer)
            return
        if (anchor := node.get("id") or node.get("name")) and anchor in self._anchors and not outer.is_in_cell:
            self.positions[anchor] = len(self.content)
        if node.tag in _UNSEEN or node.get("role") == "navigation" or self._is_hidden(node):
            return
        settings = self._styles.settings(node)
        context = outer._replace(look=look_of(node, settings, outer.look), font=font_of(node, settings, outer.font))
        if (text := self._plain_note_mark(node) or _stand_in(node, context)) is not None:
            self._write(text, node.line, outer)
        elif node.tag in BLOCKS:
            self._end_paragraph(outer)
            self._block(node, self._inside(node, context))
        else:
            self.hyperlinks += filter(None, [node.get("href")] if node.tag == "a" else [])
            # A single letter that is set apart is the large initial of its word.
            is_apart = settings.get("display", "").startswith("block") and not re.fullmatch(r"[^\W\d]", _text(node))
            self._write(" " * is_apart, node.line, outer)
            for child in _children(node):
                self._visit(child, context)
            self._write(" " * is_apart, node.line, outer)

    def _plain_note_mark(self, node: Node) -> str | None:
        """A note and its mark link to each other. The mark touches the word before it, or begins the note."""
        target, name = node.get("href", ""), node.get("id") or node.get("name")
        if node.tag != "a" or not name or "#" not in target or target == f"#{name}":
            return None
        before = "".join(run.text for run in self._runs[-8:])[-1:]
        is_placed = self._lines is None or before.isalnum() or before in set(".,;:!?)%”’")
        mark = _NOTE_MARK.fullmatch(_text(node).strip())
        return f"[^{mark[1]}]{' ' * (self._lines is None)}" if mark and is_placed else None

    def _is_hidden(self, node: Node) -> bool:
        """What a control or a question above it would unfold is not."""
        if not self._styles.is_hidden(node) or node.get("id") in self._unfolded:
            return False
        above = "".join(run.text for run in self._runs[-3:]).strip() or words_of(
            item for item in self.content[-1:] if not isinstance(item, Table)
        )
        return not (node.tag in BLOCKS and above.endswith(("?", "？")))

    def _inside(self, block: Node, context: _Context) -> _Context:
        if context.role == "quote" or (block.tag == "blockquote" and self._marks_quotes):
            return context._replace(role="quote")
        if block.tag in HEADINGS:
            return context._replace(role="heading", level=HEADINGS[block.tag])
        if block.tag in {"ul", "ol", "dl"}:
            return context._replace(lists=context.lists + 1)
        if block.tag in _ROLES:
            return context._replace(role=_ROLES[block.tag], level=max(context.lists - 1, 0))
        return context

    def _block(self, node: Node, context: _Context) -> None:
        if node.tag == "table":
            self._table(node, context)
            return
        step = -1 if "reversed" in node.attrib else 1
        number = integer(node.get("start"), 1 if step > 0 else len(node.findall("li"))) - step
        for child in _children(node):
            if (node.tag, child.tag) == ("ol", "li"):
                number = integer(child.get("value"), number + step)
                self._end_paragraph(context)
                first, is_off = self._styles.numbering(node, child)
                has_own = is_off and _OWN_NUMBER.match(_text(child))
                self._number = "" if has_own else f"{numeral(number, first)}. "
            self._visit(child, context)
        self._end_paragraph(context)
        self._number = "" if node.tag == "li" else self._number

    def _write(self, text: str, line: int, context: _Context) -> None:
        self._runs.append(Run(text, context.look))
        if text.strip() and not text.startswith(_SMALL_PICTURE):
            first = line + text.count("\n", 0, len(text) - len(text.lstrip()))
            self._lines = (self._lines[0] if self._lines else first, line + text.rstrip().count("\n"))

    def _end_paragraph(self, context: _Context) -> None:
        runs, lines, self._runs, self._lines = self._runs, self._lines, [], None
        if lines is None:
            return
        paragraph = paragraph_of(runs, lines, context.role, context.level)
        parts = _with_pictures(paragraph.text).split(_BREAK)
        text = "\n".join(parts if context.role == "code" else (" ".join(part.split()) for part in parts)).strip()
        self.content.append(paragraph._replace(text=self._number + text.removesuffix("¶")))
        self._number = ""

    def _table(self, table: Node, context: _Context) -> None:
        rows: list[Row] = []
        caption: list[Content] = []
        for part, is_in_head in _table_parts(table):
            if part.tag == "tr" or (part.tag in {"td", "th"} and not rows):
                rows.append(Row([], (part.line, part.last_line)))
            if part.tag == "caption":
                caption += self._apart(part, context)
            elif part.tag in {"td", "th"}:
                columns, height = (max(integer(part.get(name)), 1) for name in ("colspan", "rowspan"))
                rows[-1].cells.append(Cell(self._apart(part, context), columns, height, is_in_head or part.tag == "th"))
            elif part.tag != "tr":
                self._visit(part, context)
        self._end_paragraph(context)
        ends = [row.lines[0] - 1 for row in rows[1:]] + [table.last_line]
        rows = [
            Row(cells, (first, max(first, min(last, end))))
            for (cells, (first, last)), end in zip(rows, ends, strict=False)
        ]
        if table.get("role") == "presentation" or context.role == "quote":
            self.content += (item for row in rows for cell in row.cells for item in cell.content)
        else:
            self.content.append(Table(rows, words_of(caption)))

    def _apart(self, cell: Node, context: _Context) -> list[Content]:
        self._end_paragraph(context)
        outer, self.content = self.content, []
        role: Role = "quote" if context.role == "quote" else "text"
        look = look_of(cell, self._styles.settings(cell), context.look)
        self._block(cell, _Context(role, look=look, is_in_cell=True))
        inner, self.content = self.content, outer
        return inner


def _children(node: Node) -> list[Node]:
    return cast(list[Node], list(node))


def _text(element: Element) -> str:
    return "".join(element.itertext())


def _with_pictures(text: str) -> str:
    """A picture with little or no description is named only between two words of a line."""

    def is_inside(picture: re.Match[str]) -> bool:
        before, after = text[max(picture.start() - 50, 0) : picture.start()], text[picture.end() : picture.end() + 50]
        sides = before.rpartition(_BREAK)[2].strip()[-1:], after.partition(_BREAK)[0].strip()[:1]
        return all(side not in {"", _SMALL_PICTURE} for side in sides)

    return _ENCLOSED.sub(lambda picture: picture[1] if is_inside(picture) else "", text).replace(_SMALL_PICTURE, "")


def _table_parts(parent: Node, *, is_in_head: bool = False) -> Iterator[tuple[Node, bool]]:
    """Rows, cells and whatever strays among them, in order."""
    for child in _children(parent):
        holds_parts = child.tag in {"thead", "tbody", "tfoot", "tr", "form", "font"}
        if child.tag == "tr" or not holds_parts:
            yield child, is_in_head
        if holds_parts:
            yield from _table_parts(child, is_in_head=is_in_head or child.tag == "thead")


def _stand_in(node: Node, context: _Context) -> str | None:
    """The text for an element that shows something other than the text inside it."""
    match node.tag:
        case "br":
            return _BREAK
        case "math":
            return from_mathml(node)
        case "img":
            words = node.get("alt", "").split()
            is_telling = len(words) >= (1 if context.is_in_cell else SHORTEST_DESCRIPTION_WORDS)
            picture = f" [Picture: {' '.join(words)}] " if words else " [Picture] "
            is_decoration = node.get("alt") == ""
            return picture if is_telling else "" if is_decoration else f"{_SMALL_PICTURE}{picture}{_SMALL_PICTURE}"
        case "input" | "select" | "button":
            return _control(node, context)
        case "sup" | "a" if _is_note_mark(node) and (mark := _NOTE_MARK.fullmatch(_text(node).strip())):
            return f"[^{mark[1]}]"
        case "code" if context.role != "code" and node.find("br") is None and re.search("[<&*~]", _text(node)):
            return f"`{_text(node)}`"
    return None


def _is_note_mark(node: Node) -> bool:
    links, is_raised = list(node.iter("a")), next(node.iter("sup"), None) is not None
    is_named = any("noteref" in f"{link.get('epub:type')} {link.get('role')}" for link in links)
    return is_named or (is_raised and any("#" in link.get("href", "") for link in links))


def _control(node: Node, context: _Context) -> str | None:
    if node.tag == "button":
        # One that opens a section holds its title or its question. Others say "Copy" or "Close".
        return None if context.role == "heading" or len(_text(node).split()) > SHORTEST_DESCRIPTION_WORDS else " "
    if node.tag == "select":
        return f" {', '.join(_text(option) for option in node.iter('option') if 'selected' in option.attrib)} "
    if (kind := node.get("type", "").lower()) in {"checkbox", "radio"}:
        return " ☒ " if "checked" in node.attrib else " ☐ " if "aria-haspopup" not in node.attrib else ""
    return "" if kind in _UNSEEN_INPUTS else f" {node.get('value', '')} "
