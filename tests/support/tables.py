import io
import zipfile

import openpyxl

from strut.service.requests.base import Query
from tests.support.files import write


def read_in(strut, files, folder="data"):
    """Index these files without embedding them."""
    path = write(strut.workspace / folder, files)

    def index(container, report):
        return container.knowledge.index(container.knowledge.define([path], None, None, None), report)

    return strut.call(Query(index))


def xlsx(sheets, merged=(), formats=None):
    """`merged` and `formats` apply to the first sheet."""
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    for cell, number_format in (formats or {}).items():
        book.worksheets[0][cell].number_format = number_format
    book.save(data)
    return data.getvalue()


def with_saved_value(workbook, formula, value):
    """As a spreadsheet program saves it, after it has computed the formula."""
    data = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as before, zipfile.ZipFile(data, "w") as after:
        for name in before.namelist():
            text = before.read(name).decode()
            for empty in ("<v />", "<v/>", "<v></v>"):
                text = text.replace(f"<f>{formula}</f>{empty}", f"<f>{formula}</f><v>{value}</v>")
            after.writestr(name, text)
    return data.getvalue()


def ods(name, rows):
    def cell(value):
        kind = (
            'office:value-type="string"'
            if isinstance(value, str)
            else f'office:value-type="float" office:value="{value}"'
        )
        return f"<table:table-cell {kind}><text:p>{value}</text:p></table:table-cell>"

    spaces = " ".join(
        f'xmlns:{part}="urn:oasis:names:tc:opendocument:xmlns:{part}:1.0"' for part in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="{name}">{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return data.getvalue()
