"""The details of an xlsx file."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

from strut.index.readers.workbook_details.details import Details, Place, marks_by_style

WORKBOOK = "xl/workbook.xml"
_STYLES = "xl/styles.xml"
_NEEDS_A_LOOK = re.compile(rb"""t=["']e["']|(?:</(?:\w+:)?f>|<(?:\w+:)?f [^<>]*/>)\s*(?!<(?:\w+:)?v>[^<])""")


def details_of(archive: ZipFile) -> dict[str, Details]:
    marks = _marks(archive)
    return {name: _details(archive.read(member), marks) for name, member in _sheets(archive)}


def related_members(archive: ZipFile, workbook: str) -> dict[str, str]:
    """By the id of the relationship."""
    relations = ElementTree.fromstring(archive.read(f"xl/_rels/{posixpath.basename(workbook)}.rels"))
    members = {
        relation.get("Id", ""): posixpath.normpath(posixpath.join("/xl", relation.get("Target", "")))[1:]
        for relation in relations
    }
    present = set(archive.namelist())
    return {key: member for key, member in members.items() if member in present}


def _sheets(archive: ZipFile) -> Iterator[tuple[str, str]]:
    members = related_members(archive, WORKBOOK)
    for sheet in ElementTree.fromstring(archive.read(WORKBOOK)).iterfind("{*}sheets/{*}sheet"):
        if member := next((members.get(value) for key, value in sheet.items() if key.endswith("}id")), None):
            yield sheet.get("name", ""), member


def _marks(archive: ZipFile) -> dict[str, str]:
    if _STYLES not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read(_STYLES))
    formats = {_format_of(entry): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
    used = {str(number): _format_of(style) for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))}
    return marks_by_style(used, formats)


def _format_of(element: ElementTree.Element) -> int:
    number = element.get("numFmtId", "")
    return int(number) if number.isdecimal() else 0


def _details(xml: bytes, marks: Mapping[str, str]) -> Details:
    details = Details()
    if not marks and not _NEEDS_A_LOOK.search(xml):
        return details
    row = -1
    for _, element in ElementTree.iterparse(BytesIO(xml)):
        if not element.tag.endswith("}row"):
            continue
        namespace, row = element.tag.removesuffix("row"), int(element.get("r", row + 2)) - 1
        for at, cell in enumerate(element):
            kind, value = cell.get("t", "n"), cell.findtext(f"{namespace}v")
            if (value is None or (not value and kind != "str")) and cell.find(f"{namespace}f") is not None:
                details.unsaved.append(_place(cell, row, at))
            elif value and kind == "e":
                details.errors[_place(cell, row, at)] = value
            elif value and (mark := marks.get(cell.get("s", "0"))):
                details.marks[_place(cell, row, at)] = mark
        element.clear()
    return details


def _place(cell: ElementTree.Element, row: int, position: int) -> Place:
    """Some programs give no cell its address."""
    letters = cell.get("r", "").rstrip("0123456789").upper()
    column = sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters)))
    return row, column - 1 if letters else position
