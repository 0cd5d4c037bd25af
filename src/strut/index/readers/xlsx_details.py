"""What the library for workbooks leaves out of an xlsx file: errors, formulas with no saved value, and currencies."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from strut.index.sheets.units import CURRENCY_CODES, CURRENCY_SIGNS

_WORKBOOK = "xl/workbook.xml"
_CURRENCY = re.compile(rf"\[\$([^\]-]+)|((?:[A-Z]{{1,2}})?[{CURRENCY_SIGNS}]|{'|'.join(CURRENCY_CODES)})")
_LOCALE = re.compile(r"\[\$-[^\]]*\]")
_NEEDS_A_LOOK = re.compile(rb"""t=["']e["']|(?:</(?:\w+:)?f>|<(?:\w+:)?f [^<>]*/>)\s*(?!<(?:\w+:)?v>[^<])""")
_DOLLAR_FORMATS = dict.fromkeys(["5", "6", "7", "8", "42", "44"], "$")
"""Built into the format, which gives them the reader's own currency."""


class Details(NamedTuple):
    marks: dict[tuple[int, int], str]
    """By row and column, counted from 0: the text to add to a cell."""
    unsaved: list[str]


def details_of(data: bytes) -> dict[str, Details]:
    """By the name of the sheet. A currency is given only where the workbook has several, and so might mix them."""
    if not is_zipfile(BytesIO(data)):
        return {}
    with ZipFile(BytesIO(data)) as archive:
        if _WORKBOOK not in archive.namelist():
            return {}
        currencies = _currencies(archive)
        return {name: _details(archive.read(member), currencies) for name, member in _sheets(archive)}


def column_letters(column: int) -> str:
    rest, last = divmod(column, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)


def _sheets(archive: ZipFile) -> Iterator[tuple[str, str]]:
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    for sheet in ElementTree.fromstring(archive.read(_WORKBOOK)).iterfind("{*}sheets/{*}sheet"):
        target = next((targets.get(value, "") for key, value in sheet.items() if key.endswith("}id")), "")
        if (member := posixpath.normpath(posixpath.join("/xl", target))[1:]) in archive.namelist():
            yield sheet.get("name", ""), member


def _currencies(archive: ZipFile) -> dict[str, str]:
    """By the number of the cell's style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = dict(_DOLLAR_FORMATS)
    for entry in styles.iterfind("{*}numFmts/{*}numFmt"):
        match = _CURRENCY.search(_LOCALE.sub("", entry.get("formatCode", "")))
        formats[entry.get("numFmtId", "")] = (match[1] or match[2]).strip() if match else ""
    used = (formats.get(style.get("numFmtId", "")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    currencies = {str(number): currency for number, currency in enumerate(used) if currency}
    return currencies if len(set(currencies.values())) > 1 else {}


def _details(xml: bytes, currencies: Mapping[str, str]) -> Details:
    details = Details({}, [])
    if not currencies and not _NEEDS_A_LOOK.search(xml):
        return details
    for _, element in ElementTree.iterparse(BytesIO(xml)):
        if element.tag.endswith("}row"):
            element.clear()
        elif element.tag.endswith("}c") and (place := re.fullmatch(r"([A-Z]+)(\d+)", element.get("r", ""))):
            column = sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(place[1])))
            kind, value = element.get("t", "n"), element.findtext("{*}v")
            if element.find("{*}f") is not None and (value is None or (not value and kind != "str")):
                details.unsaved.append(place[0])
            elif mark := value and (value if kind == "e" else kind == "n" and currencies.get(element.get("s", ""))):
                details.marks[int(place[2]) - 1, column - 1] = mark
    return details
