"""The text in drawings, which Word and PowerPoint write alike: shapes, tables, charts and diagrams."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from strut.index.documents import Lines
from strut.index.readers.content import Cell, Content, Look, Paragraph, Role, Row, Run, Table, note, paragraph_of
from strut.index.readers.equations import from_office
from strut.index.readers.list_numbers import numeral
from strut.index.readers.office.charts import chart_table
from strut.index.readers.office.omissions import Omissions
from strut.index.readers.office.parts import Part, children
from strut.index.readers.package import integer
from strut.index.readers.symbol_fonts import as_shown

UNITS_PER_INCH = 914_400

_FIRST_NUMBERS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_NOT_A_DESCRIPTION = re.compile(r"automatically generated|AI-generated content|\.\w{3,4}\Z|\A\S*\Z")
_TRUE = {"1", "true"}


def shape_text(body: Element, lines: Lines, role: Role = "item") -> list[Paragraph]:
    paragraphs = []
    counts: dict[int, int] = {}
    for element in body.iterfind("p"):
        settings, numbering = element.find("pPr"), element.find("pPr/buAutoNum")
        level = 0 if settings is None else integer(settings.get("lvl"))
        paragraph = paragraph_of(_runs(element), lines, role, level)
        if not paragraph.text.strip():
            continue
        counts = {above: count for above, count in counts.items() if above < level + (numbering is not None)}
        if numbering is not None:
            counts[level] = counts.get(level, integer(numbering.get("startAt"), 1) - 1) + 1
            paragraph = paragraph._replace(text=f"{_number(counts[level], numbering.get('type', ''))} {paragraph.text}")
        paragraphs.append(paragraph)
    return paragraphs


def graphic_content(graphic: Element, part: Part, lines: Lines, omissions: Omissions) -> Iterator[Content]:
    """What a `graphicData` element holds, if that is a table, a chart or a diagram."""
    for child in children(graphic):
        if child.tag == "tbl":
            yield _table(child, lines)
        elif child.tag == "chart":
            chart = part.linked(child.get("r:id"))
            if table := chart and chart_table(chart.root, lines):
                yield table
            else:
                omissions.add("chart")
        elif child.tag == "relIds" and (diagram := part.linked(child.get("r:dm"))):
            yield from _diagram(diagram.root, lines)
        elif child.tag == "oleObj":
            omissions.add(object_noun(child.get("progId", "")))


def object_noun(program: str) -> str:
    return "old-style equation" if program.startswith("Equation") else "embedded file"


def description(text: str, lines: Lines) -> list[Paragraph]:
    """A picture's alternative text, unless a program made it up or it is a file's name."""
    return [] if _NOT_A_DESCRIPTION.search(text.strip()) else note("Picture", text, lines)


def square_inches(extent: Element | None) -> float:
    return 0 if extent is None else integer(extent.get("cx")) * integer(extent.get("cy")) / UNITS_PER_INCH**2


def _runs(paragraph: Element) -> Iterator[Run]:
    for child in children(paragraph):
        if child.tag == "br":
            yield Run("\n")
        elif child.tag == "m":
            # PowerPoint's wrapper for an equation has the same local name as a matrix.
            yield from (Run(from_office(equation)) for equation in child)
        elif child.tag == "r" or (child.tag == "fld" and child.get("type") != "slidenum"):
            settings = next(child.iterfind("rPr"), child)
            text = child.findtext("t", "")
            font = settings.find("sym" if re.search("[\uf000-\uf0ff]", text) else "latin")
            height = integer(settings.get("baseline", "").removesuffix("%"))
            look = Look(
                "raised" if height > 0 else "lowered" if height < 0 else "",
                is_struck=settings.get("strike", "noStrike") != "noStrike",
                is_bold=settings.get("b") in _TRUE,
            )
            yield Run(as_shown(text, "" if font is None else font.get("typeface", "")), look)


def _number(count: int, scheme: str) -> str:
    number = numeral(count, _FIRST_NUMBERS.get(scheme[:7], "1"))
    return (
        f"({number})" if scheme.endswith("ParenBoth") else f"{number})" if scheme.endswith("ParenR") else f"{number}."
    )


def _table(table: Element, lines: Lines) -> Table:
    def cell(element: Element) -> Cell:
        content: list[Content] = [
            text for body in element.iterfind("txBody") for text in shape_text(body, lines, "text")
        ]
        return Cell(content, integer(element.get("gridSpan"), 1), integer(element.get("rowSpan"), 1))

    def is_covered(element: Element) -> bool:
        return not _TRUE.isdisjoint([element.get("hMerge"), element.get("vMerge")])

    rows = [
        Row([cell(element) for element in row.iterfind("tc") if not is_covered(element)], lines)
        for row in table.iterfind("tr")
    ]
    return Table(rows, styles_first_row=any(look.get("firstRow") in _TRUE for look in table.iterfind("tblPr")))


def _diagram(model: Element, lines: Lines) -> Iterator[Paragraph]:
    """SmartArt is a tree, which is read as a list."""
    points = {point.get("modelId"): point for point in model.iter("pt")}
    below: dict[str | None, list[str | None]] = {}
    for link in sorted(model.iter("cxn"), key=lambda link: integer(link.get("srcOrd"))):
        if link.get("type", "parOf") == "parOf":
            below.setdefault(link.get("srcId"), []).append(link.get("destId"))
    pending = [(name, -1) for name, point in sorted(points.items(), key=lambda pair: pair[1].get("type") == "doc")]
    while pending:
        name, level = pending.pop()
        if name in points:
            for body in points.pop(name).iterfind("t"):
                yield from (paragraph._replace(level=max(level, 0)) for paragraph in shape_text(body, lines))
            pending += [(child, level + 1) for child in reversed(below.get(name, []))]
