"""The paragraphs and tables of an OpenDocument file, with tracked changes accepted."""

import re
from collections.abc import Iterator
from itertools import islice
from xml.etree.ElementTree import Element

from strut.index.documents import Lines
from strut.index.readers.content import (
    NOT_FILLED_IN,
    Cell,
    Content,
    Look,
    Paragraph,
    Role,
    Row,
    Run,
    Table,
    note,
    paragraph_of,
    words_of,
)
from strut.index.readers.equations import from_mathml
from strut.index.readers.office.drawings import description
from strut.index.readers.office.omissions import Omissions
from strut.index.readers.office.opendocument_forms import value_of_control, value_of_field
from strut.index.readers.office.opendocument_styles import ListCounter, Styles
from strut.index.readers.package import Package, integer, part_name
from strut.index.readers.symbol_fonts import as_shown

MOST_REPEATS = 100
BYTES_PER_CELL = 50

_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n", "placeholder": NOT_FILLED_IN}
_NOT_TEXT = {"tracked-changes", "notes", "forms", "page-number", "page-count", "ruby-text", "number", "binary-data"}
_CONTENTS = {"table-of-content", "alphabetical-index", "illustration-index", "table-index"}
_SHAPES = {
    *"frame custom-shape g rect ellipse circle line connector measure polyline polygon regular-polygon".split(),
    *"path caption".split(),
}
_ROLES: dict[str, Role] = {"Title": "heading", "Caption": "caption", "Preformatted_20_Text": "code"}
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72}


class OpenDocumentText:
    def __init__(self, package: Package, styles: Styles, omissions: Omissions) -> None:
        self._package = package
        self._styles = styles
        self._omissions = omissions
        self._headings = ListCounter(() if styles.outline is None else styles.outline)
        self._lists: dict[str, ListCounter] = {}
        """By id, and the latest of each style by that style's name."""
        self._controls: dict[str | None, Element] = {}
        self._beside: list[Content] = []
        """The notes and frames of the paragraph that is being read, which follow it and any table around it."""
        self._depth = 0
        self._count = 1

    @property
    def _lines(self) -> Lines:
        return self._count, self._count

    def content(self, parent: Element) -> list[Content]:
        return [item for child in parent for item in self.block(child)]

    def block(self, element: Element) -> list[Content]:
        is_counted = element.tag in {"p", "h", "table", "annotation"}
        self._depth += is_counted
        content = list(self._block(element))
        self._depth -= is_counted
        if is_counted and not self._depth:
            content, self._beside = [*content, *self._beside], []
            self._count += 1
        return content

    def _block(self, element: Element) -> Iterator[Content]:
        if element.tag in {"p", "h"}:
            yield self._paragraph(element)
        elif element.tag == "list":
            yield from self._list(element, self._counter(element), 1)
        elif element.tag == "table":
            yield self._table(element)
        elif element.tag == "frame":
            yield from self._frame(element)
        elif element.tag == "forms":
            self._controls |= {control.get("id"): control for control in element.iter()}
        elif element.tag == "control":
            yield Paragraph(self._value(element), self._lines)
        elif element.tag == "annotation":
            author = element.findtext("creator") or "a reader"
            yield from note(f"Comment by {author}", words_of(self.content(element)), self._lines)
        elif element.tag in _CONTENTS:
            entries = (item for body in element.iterfind("index-body") for item in self.content(body))
            yield from (entry._replace(role="label") for entry in entries if isinstance(entry, Paragraph))
        elif element.tag not in _NOT_TEXT and element.get("display") not in {"none", "false"}:
            yield from self.content(element)

    def _paragraph(self, element: Element) -> Paragraph:
        look = self._styles.look(
            element, Look(is_hidden=element.find("hidden-paragraph[@is-hidden='true']") is not None)
        )
        runs = self._runs(element, look, self._styles.font(element, ""))
        names = [element.get("style-name", ""), *(style.get("name", "") for style in self._styles.lineage(element))]
        role: Role = next((_ROLES[name] for name in names if name in _ROLES), "text")
        if element.tag == "p" or role == "heading":
            return paragraph_of(runs, self._lines, role, int(role == "heading"))
        level = integer(element.get("outline-level"), 1)
        heading = paragraph_of(runs, self._lines, "heading", level + 1)
        is_numbered = element.get("is-list-header") != "true" and element.get("in-list") is None
        return _numbered(heading, self._headings.count(level) if is_numbered else "")

    def _runs(self, parent: Element, look: Look, font: str) -> Iterator[Run]:
        yield Run(as_shown(re.sub(r"\s+", " ", parent.text or ""), font), look)
        for child in parent:
            if child.tag in _CHARACTERS:
                yield Run(_CHARACTERS[child.tag], look)
            elif child.get("showing-place-holder") == "true":
                yield Run(NOT_FILLED_IN, look)
            elif child.tag in {"fieldmark", "control"}:
                yield Run(value_of_field(child) if child.tag == "fieldmark" else f" {self._value(child)} ", look)
            elif child.tag == "note":
                number = child.findtext("note-citation", "")
                text = words_of(item for body in child.iterfind("note-body") for item in self.content(body))
                self._beside += note(f"{child.get('note-class', 'footnote').title()} {number}", text, self._lines)
                yield Run(f"[^{number}]")
            elif child.tag in _SHAPES or child.tag == "annotation":
                yield from self._anchored(list(self._block(child)))
            elif child.tag not in _NOT_TEXT and child.get("is-hidden") != "true":
                yield from self._runs(child, self._styles.look(child, look), self._styles.font(child, font))
            yield Run(as_shown(re.sub(r"\s+", " ", child.tail or ""), font), look)

    def _value(self, shape: Element) -> str:
        """Each control is shown once."""
        control = self._controls.pop(shape.get("control", ""), None)
        return "" if control is None else value_of_control(control)

    def _anchored(self, content: list[Content]) -> Iterator[Run]:
        """An equation is part of its sentence. Anything else follows the paragraph."""
        if len(content) == 1 and isinstance(content[0], Paragraph) and content[0].role == "term":
            yield Run(f" {content[0].text} ")
        else:
            self._beside += content

    def _counter(self, element: Element) -> ListCounter:
        name = element.get("style-name", "")
        continued = element.get("continue-list") or (name if element.get("continue-numbering") == "true" else None)
        style = self._styles.list_style(element)
        counter = self._lists[continued] if continued in self._lists else ListCounter(() if style is None else style)
        self._lists[name] = self._lists[element.get("id", name)] = counter
        return counter

    def _list(self, element: Element, counter: ListCounter, depth: int) -> Iterator[Content]:
        for item in element:
            is_numbered = item.tag == "list-item" and len(item) and item[0].tag != "list"
            number = counter.count(depth, item.get("start-value")) if is_numbered else ""
            for child in item:
                if child.tag == "list":
                    yield from self._list(child, counter, depth + 1)
                    continue
                if number:
                    child.set("in-list", "")
                for found in self.block(child):
                    if isinstance(found, Paragraph) and found.role == "text":
                        found = found._replace(role="item", level=depth - 1)
                    yield _numbered(found, number) if isinstance(found, Paragraph) else found
                    number = ""

    def _table(self, table: Element) -> Table:
        rows = list(self._rows(table, is_header=False))
        return Table(rows, styles_first_row=table.get("use-first-row-styles") == "true")

    def _rows(self, parent: Element, *, is_header: bool) -> Iterator[Row]:
        for child in parent:
            if child.tag == "table-row":
                cells = [cell for element in child.iterfind("table-cell") for cell in self._cells(element, is_header)]
                times = _repeats(child, "number-rows-repeated") if any(words_of(cell.content) for cell in cells) else 1
                self._package.spend(len(cells) * times * BYTES_PER_CELL)
                yield from [Row(cells, self._lines)] * times
            elif child.tag in {"table-header-rows", "table-rows", "table-row-group"}:
                yield from self._rows(child, is_header=child.tag == "table-header-rows")

    def _cells(self, element: Element, is_header: bool) -> list[Cell]:
        columns, rows = (integer(element.get(f"number-{name}-spanned"), 1) for name in ("columns", "rows"))
        is_header = is_header or any(text.get("style-name") == "Table_20_Heading" for text in element)
        content = self.content(element)
        return [Cell(content, columns, rows, is_header) for _ in range(_repeats(element, "number-columns-repeated"))]

    def _frame(self, frame: Element) -> Iterator[Content]:
        """Its first child is what it holds, and the others are pictures of that for older programs."""
        for held in islice(frame, 1):
            if held.tag == "image":
                self._omissions.add_picture(_inches(frame.get("width", "")) * _inches(frame.get("height", "")))
                yield from description(frame.findtext("desc") or frame.findtext("title") or "", self._lines)
            if held.tag == "object" and len(held) and held[0].tag == "math":
                yield from self._object(held[0])
            elif held.tag in {"object", "object-ole"}:
                yield from self._object(self._package.optional_xml(part_name("", f"{held.get('href')}/content.xml")))
            else:
                yield from self.block(held)

    def _object(self, root: Element) -> Iterator[Content]:
        if root.tag == "math":
            yield Paragraph(from_mathml(root), self._lines, "term")
        elif (data := root.find("body/chart/chart/table")) is not None:
            titles = (" ".join("".join(title.itertext()).split()) for title in root.iter("title"))
            yield self._table(data)._replace(caption=f"[Chart] {', '.join(titles)}".strip())
        else:
            self._omissions.add("embedded file")


def _numbered(paragraph: Paragraph, number: str) -> Paragraph:
    return paragraph._replace(text=f"{number} {paragraph.text.strip()}") if number else paragraph


def _repeats(element: Element, name: str) -> int:
    return min(integer(element.get(name), 1), MOST_REPEATS)


def _inches(length: str) -> float:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)(in|cm|mm|pt)", length)
    return float(match[1]) / _PER_INCH[match[2]] if match else 0
