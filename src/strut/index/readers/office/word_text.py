"""The paragraphs and tables of a Word file, with tracked changes accepted."""

import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from strut.index.documents import Lines
from strut.index.readers.content import (
    NOT_FILLED_IN,
    Cell,
    Content,
    Look,
    Paragraph,
    Row,
    Run,
    Table,
    note,
    paragraph_of,
    words_of,
)
from strut.index.readers.equations import from_office
from strut.index.readers.list_numbers import numeral
from strut.index.readers.office import drawings
from strut.index.readers.office.omissions import Omissions
from strut.index.readers.office.parts import Part, children, value
from strut.index.readers.office.word_numbering import Numbering
from strut.index.readers.office.word_styles import Styles, is_on
from strut.index.readers.package import integer
from strut.index.readers.symbol_fonts import as_shown

POINTS_PER_INCH = 72

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_TEXT = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sectPr", "tcPr"}
_SIZE = re.compile(r"(?:width|height):(\d{1,5})[\d.]*pt")


class WordText:
    def __init__(self, main: Part, omissions: Omissions) -> None:
        self._part = main
        self._omissions = omissions
        self._styles = Styles(main.related_root("styles"))
        self._numbering = Numbering(main.related_root("numbering"), self._styles)
        self._notes = {
            (element.tag, element.get("id")): (part, element)
            for kind in ("footnotes", "endnotes", "comments")
            for part in main.related(kind)
            for element in part.root
            if element.get("type", "normal") == "normal"
        }
        self._note_counts: Counter[str] = Counter()
        self._beside: list[Content] = []
        """The notes, text boxes and charts of the block that is being read, which follow it."""
        self._count = 1
        self._initial: list[Run] = []
        """Word keeps a large first letter in a paragraph of its own."""

    @property
    def lines(self) -> Lines:
        """Paragraphs and tables are counted in place of lines."""
        return self._count, self._count

    def body(self) -> Iterator[Content]:
        for element in _blocks(self._part.root):
            yield from self._block(element)
            yield from self._take_beside()
            self._count += 1
        # A reply to a comment need not be anchored in the text.
        for kind, note_id in list(self._notes):
            if kind == "comment":
                self._note(kind, note_id)
        yield from self._take_beside()

    def words_in(self, part: Part) -> str:
        """Of a page's header or footer."""
        return words_of([*self._content_in(part, part.root), *self._take_beside()])

    def _take_beside(self) -> list[Content]:
        beside, self._beside = self._beside, []
        return beside

    def _content_in(self, part: Part, parent: Element) -> list[Content]:
        outer, self._part = self._part, part
        content = [item for element in _blocks(parent) for item in self._block(element)]
        self._part = outer
        return content

    def _block(self, element: Element) -> Iterator[Content]:
        if element.tag == "tbl":
            rows = [self._row(row) for row in _inside(element, "tr") if row.find("trPr/del") is None]
            yield Table(rows, styles_first_row=self._styles.styles_first_row(element))
        elif element.tag == "p":
            yield self._paragraph(element)
        elif element.tag == "sdt":
            yield Paragraph(NOT_FILLED_IN, self.lines)
        elif element.tag == "oMathPara":
            yield Paragraph(from_office(element), self.lines)
        else:
            self._omissions.add("embedded file")

    def _row(self, row: Element) -> Row:
        cells = [Cell() for _ in range(min(integer(value(row, "trPr/gridBefore")), 63))]
        for element in _inside(row, "tc"):
            content = self._content_in(self._part, element)
            if cells and value(element, "tcPr/hMerge") != "restart" and element.find("tcPr/hMerge") is not None:
                cells[-1].columns += 1
                cells[-1].content += content
                continue
            is_merged_up = element.find("tcPr/vMerge") is not None and value(element, "tcPr/vMerge") != "restart"
            columns = integer(value(element, "tcPr/gridSpan"), 1)
            cells.append(Cell(content, columns, is_header=is_on(row, "trPr/tblHeader"), is_merged_up=is_merged_up))
        return Row(cells, self.lines)

    def _paragraph(self, element: Element) -> Paragraph:
        role, level = self._styles.role(element)
        runs, self._initial = [*self._initial, *self._runs(element, value(element, "pPr/pStyle"))], []
        if next(element.iterfind("pPr/framePr"), element).get("dropCap", "none") != "none":
            runs, self._initial = [], [Run(run.text, run.look._replace(shift="")) for run in runs]
        paragraph = paragraph_of(runs, self.lines, role, level)
        is_gone = any(element.find(f"pPr/rPr/{mark}") is not None for mark in ("del", "moveFrom", "vanish"))
        # A paragraph that holds only a section break is not shown, and takes no number.
        is_gone = is_gone or element.find("pPr/sectPr") is not None
        has_text = bool(paragraph.text.strip())
        item = self._numbering.count(element) if has_text or not is_gone else None
        if item is None:
            return paragraph
        if role in {"text", "item"}:
            paragraph = paragraph._replace(role="item", level=item.level)
        return paragraph._replace(text=f"{item.number} {paragraph.text}".strip())

    def _runs(self, parent: Element, style: str) -> Iterator[Run]:
        for child in children(parent):
            if child.tag == "r":
                look, font = self._styles.look(child, style)
                if not look.is_hidden:
                    yield from self._run(child, look, font)
            elif child.tag in {"oMath", "oMathPara"}:
                yield Run(f" {from_office(child)}" if child.tag == "oMathPara" else from_office(child))
            elif _is_placeholder(child):
                yield Run(NOT_FILLED_IN)
            elif child.tag not in _NOT_TEXT:
                yield from self._runs(child, style)

    def _run(self, run: Element, look: Look, font: str) -> Iterator[Run]:
        for child in children(run):
            if child.tag == "t":
                yield Run(as_shown(child.text or "", font), look)
            elif child.tag in _CHARACTERS:
                yield Run(_CHARACTERS[child.tag], look)
            elif child.tag == "sym" and re.fullmatch("[0-9a-fA-F]{1,4}", code := child.get("char", "")):
                yield Run(as_shown(chr(int(code, 16)), child.get("font", "")), look)
            elif child.tag == "fldChar":
                yield Run(_choice(child))
            elif child.tag == "ruby":
                yield from (part for base in child.iterfind("rubyBase") for part in self._runs(base, ""))
            elif child.tag.endswith("Reference"):
                yield Run(self._note(child.tag.removesuffix("Reference"), child.get("id")))
            else:
                self._drawing(child)

    def _note(self, kind: str, note_id: str | None) -> str:
        """Put a footnote, an endnote or a comment beside the text, and return its mark."""
        if (kind, note_id) not in self._notes:
            return ""
        part, element = self._notes.pop((kind, note_id))
        text = words_of(self._content_in(part, element))
        if kind == "comment":
            self._beside += note(f"Comment by {element.get('author') or 'a reader'}", text, self.lines)
            return ""
        self._note_counts[kind] += 1
        number = numeral(self._note_counts[kind], "1" if kind == "footnote" else "i")
        self._beside += note(f"{kind.title()} {number}", text, self.lines)
        return f"[^{number}]"

    def _drawing(self, element: Element) -> None:
        if element.tag == "txbxContent":
            content = self._content_in(self._part, element)
            self._beside += content
            return
        if element.tag == "graphicData":
            self._beside += drawings.graphic_content(element, self._part, self.lines, self._omissions)
        elif element.tag == "docPr":
            self._beside += drawings.description(element.get("descr", ""), self.lines)
        elif element.tag == "textpath":
            self._beside += note("Watermark or lettering", element.get("string", ""), self.lines)
        elif element.tag == "OLEObject":
            self._omissions.add(drawings.object_noun(element.get("ProgID", "")))
        elif element.tag == "control":
            self._omissions.add("ActiveX form control")
        elif element.tag == "pic":
            self._omissions.add_picture(drawings.square_inches(element.find("spPr/xfrm/ext")))
        elif element.find("imagedata") is not None and len(sides := _SIZE.findall(element.get("style", ""))) == 2:
            self._omissions.add_picture(int(sides[0]) * int(sides[1]) / POINTS_PER_INCH**2)
        for child in children(element):
            self._drawing(child)


def _blocks(parent: Element) -> Iterator[Element]:
    for child in children(parent):
        if child.tag in {"p", "tbl", "oMathPara", "altChunk"} or _is_placeholder(child):
            yield child
        elif child.tag not in _NOT_TEXT:
            yield from _blocks(child)


def _inside(parent: Element, tag: str) -> Iterator[Element]:
    """A table's rows or a row's cells, which content controls may wrap."""
    for child in children(parent):
        if _is_placeholder(child) and tag == "tc":
            yield Element(tag)
        elif child.tag == tag:
            yield child
        elif child.tag not in _NOT_TEXT:
            yield from _inside(child, tag)


def _is_placeholder(element: Element) -> bool:
    """Whether it is a content control that still shows its prompt, such as "Choose an item"."""
    return element.tag == "sdt" and is_on(element, "sdtPr/showingPlcHdr")


def _choice(field: Element) -> str:
    """What is chosen in an old form's check box or list. Unlike other fields, these keep no text."""
    if (box := field.find("ffData/checkBox")) is not None:
        return "☒ " if is_on(box, "checked" if box.find("checked") is not None else "default") else "☐ "
    entries = [entry.get("val", "") for entry in field.iterfind("ffData/ddList/listEntry")]
    chosen = integer(value(field, "ffData/ddList/result") or value(field, "ffData/ddList/default"))
    return "".join(entries[chosen : chosen + 1])
