"""Make PDF files and scans, and read them in this process."""

import io
from pathlib import PurePath
from typing import NamedTuple

import pypdfium2
from PIL import Image, ImageDraw, ImageFont
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate

from strut.index.documents import Document, Problem
from strut.index.readers.pdf import reader
from tests.support import expanding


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


def written(content, font=b"/BaseFont/Helvetica", page=b"", *, other_font=b"", streams=()):
    """A file of one page, for what reportlab does not write. The fonts are F and G, and `streams` are objects 7 on."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R/G 6 0 R>>>>%s>>"
        % page,
        expanding.stream([content]),
        b"<</Type/Font/Subtype/Type1%s>>" % font,
        b"<</Type/Font/Subtype/Type1%s>>" % other_font,
        *(expanding.stream([stream]) for stream in streams),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%%PDF-1.4\n%strailer<</Root 1 0 R>>\n%%%%EOF" % body


def with_drawn_figure(before, figure, after):
    """A sentence whose figure is in a Type 3 font, upside down and with no names, as old versions of dvips left it."""
    glyph = b"0.6 0 d0 1 0 0 -1 0 0 cm %s"
    glyphs = [glyph % _bitmap(character) for character in figure]
    names = [b"/g%d" % at for at in range(len(figure))]
    font = (
        b"/Subtype/Type3/FontBBox[0 -1 1 0]/FontMatrix[1 0 0 1 0 0]/FirstChar 1/LastChar %d/Widths[%s]"
        b"/Encoding<</Differences[1%s]>>/CharProcs<<%s>>"
    ) % (
        len(figure),
        b" 0.6" * len(figure),
        b"".join(names),
        b"".join(b"%s %d 0 R" % (name, at) for at, name in enumerate(names, 7)),
    )
    left = 54 + stringWidth(before, "Helvetica", 12)
    content = b"BT/F 12 Tf 50 700 Td(%s)Tj/G 12 Tf 1 0 0 -1 %f 700 Tm<%s>Tj/F 12 Tf 1 0 0 1 %f 700 Tm(%s)Tj ET" % (
        before.encode(),
        left,
        bytes(range(1, len(figure) + 1)).hex().encode(),
        left + 7.2 * len(figure) + 4,
        after.encode(),
    )
    return written(content, other_font=font, streams=glyphs)


def _bitmap(character):
    image = Image.new("1", (36, 60))
    ImageDraw.Draw(image).text((0, 60), character, 1, ImageFont.load_default(60), anchor="ls")
    dots = ((x, y) for x in range(36) for y in range(60) if image.getpixel((x, y)))
    return b"".join(b"%f %f 0.017 0.017 re " % (x / 60, (59 - y) / 60) for x, y in dots) + b"f"


def flowed(*flowables):
    SimpleDocTemplate(output := io.BytesIO()).build(list(flowables))
    return output.getvalue()


def cells(rows, xs=(50, 200, 350, 480), top=700, step=14):
    return [(x, top - step * at, cell) for at, row in enumerate(rows) for x, cell in zip(xs, row, strict=False) if cell]


def scanned(page, size=(300, 110)):
    """A picture of a small page."""
    return pypdfium2.PdfDocument(pdf(page, pagesize=size))[0].render(2).to_pil()
