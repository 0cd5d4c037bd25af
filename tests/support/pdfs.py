"""Make PDF files and scans, and read them in this process."""

import io
from pathlib import PurePath
from typing import NamedTuple

import pypdfium2
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate

from strut.index.documents import Document, Problem
from strut.index.readers.pdf import reader


class Reading(NamedTuple):
    document: Document
    problems: list[str]

    def texts(self, *kinds):
        blocks = (block for block in self.document.blocks if block.kind in (kinds or ("prose", "row")))
        return [self.document.text[block.start : block.end] for block in blocks]


def read(data, module=reader):
    parts = list(module.read(data, PurePath("a")))
    documents = [part for part in parts if isinstance(part, Document)] or [Document("", [])]
    return Reading(documents[0], [part.reason for part in parts if isinstance(part, Problem)])


def pdf(*pages, **options):
    """Each page is a list of (x, y, text), of (x, y, text, size) and of functions that draw on the canvas."""
    canvas = Canvas(output := io.BytesIO(), **options)
    for page in pages:
        for item in page:
            if callable(item):
                item(canvas)
            else:
                x, y, text, *size = item
                canvas.setFont("Helvetica", *size or [10])
                canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def flowed(*flowables):
    SimpleDocTemplate(output := io.BytesIO()).build(list(flowables))
    return output.getvalue()


def cells(rows, xs=(50, 200, 350, 480), top=700, step=14):
    return [(x, top - step * at, cell) for at, row in enumerate(rows) for x, cell in zip(xs, row, strict=False) if cell]


def scanned(page, size=(300, 110)):
    """A picture of a small page."""
    return pypdfium2.PdfDocument(pdf(page, pagesize=size))[0].render(2).to_pil()
