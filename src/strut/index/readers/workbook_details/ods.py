"""The details of an ods file. It keeps each cell's text as shown, so its formats need not be read."""

import re
from dataclasses import replace
from itertools import product
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from strut.index.readers.package import integer
from strut.index.readers.workbook_details.details import CURRENCY, PERCENT, Details, Place, telling
from strut.index.sheets.cells import figure_in
from strut.index.sheets.units import known_unit

CONTENT = "content.xml"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_OWN_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"


def details_of(archive: ZipFile) -> dict[str, Details]:
    sheets, details, row = {}, Details(), 0
    with archive.open(CONTENT) as stream:
        for _, element in iterparse(stream):
            if element.tag == f"{_TABLE}table-row":
                rows = range(row, row := row + _count(element, "rows-repeated"))
                column = 0
                for cell in element:
                    _add(details, cell, rows, range(column, column := column + _count(cell, "columns-repeated")))
                element.clear()
            elif element.tag == f"{_TABLE}table":
                sheets[element.get(f"{_TABLE}name", "")] = replace(details, marks=telling(details.marks))
                details, row = Details(), 0
    return sheets


def _add(details: Details, cell: Element, rows: range, columns: range) -> None:
    first: Place = rows.start, columns.start
    height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
    if height * width > 1:
        details.merged.append((first, (first[0] + height - 1, first[1] + width - 1)))
    kind, paragraph = cell.get(_TYPE), cell.find(_PARAGRAPH)
    if paragraph is None:
        if kind is None and cell.get(f"{_TABLE}formula") and not cell.get(_OWN_TYPE):
            details.unsaved.append(first)
        return
    shown = "".join(paragraph.itertext())
    if cell.get(_OWN_TYPE) == "error":
        details.errors.update(dict.fromkeys(product(rows, columns), shown))
    elif kind in {"float", "currency", "percentage"} and (mark := PERCENT if kind == "percentage" else _mark(shown)):
        details.marks.update(dict.fromkeys(product(rows, columns), mark))


def _mark(shown: str) -> str:
    if not shown.strip("0123456789.,-"):
        return "0" * len(shown) if re.fullmatch(r"0\d{2,29}", shown) else ""
    if currency := CURRENCY.search(shown):
        return currency[0]
    figure = figure_in(shown, ".,")
    return (known_unit(figure.unit) or "").replace(PERCENT, "") if figure and figure.unit else ""


def _count(element: Element, what: str) -> int:
    text = element.get(f"{_TABLE}number-{what}")
    return 1 if text is None else max(1, integer(text))
