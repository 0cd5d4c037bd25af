"""Draw a page of a PDF, and find a quotation on it. PDFium runs in a limited process, as it does for indexing."""

import re
import struct
import unicodedata
import zlib
from contextlib import closing
from difflib import SequenceMatcher

import numpy as np
import pypdfium2
from pypdfium2 import raw

from strut.base.safe_text import encodable
from strut.index.viewing.excerpts import Box, PdfPage, Span

LONGEST_SIDE = 2000
"""In pixels."""
SHORTEST_MATCH = 10
MOST_LETTERS = 30_000
"""Matching in pieces takes time with the square of the page's length."""

_CLOSING = tuple(".,;:!?%)")
_COLUMN_NAME = re.compile(r"(?:^|; )[^:;\n]{1,80}: ", re.MULTILINE)


def draw(data: bytes, number: int, quote: str, before: str) -> PdfPage:
    """`before` is the text ahead of the quote, which tells it from the same words elsewhere on the page."""
    with closing(pypdfium2.PdfDocument(data)) as pdf:
        pdf.init_forms()
        number = max(1, min(number, len(pdf)))
        page = pdf[number - 1]
        bitmap = page.render(LONGEST_SIDE / max(page.get_size()), rev_byteorder=True)
        text_page, position = page.get_textpage(), bitmap.get_posconv(page)
        codes = (raw.FPDFText_GetUnicode(text_page, index) for index in range(text_page.count_chars()))
        text = encodable("".join(chr(min(code, 0x10FFFF)) for code in codes))
        boxes: list[Box] = []
        for start, end in locate(quote, before, text):
            for index in range(text_page.count_rects(start, end - start)):
                left, bottom, right, top = text_page.get_rect(index)
                xs, ys = zip(position.to_bitmap(left, top), position.to_bitmap(right, bottom), strict=True)
                across, down = [x / bitmap.width for x in sorted(xs)], [y / bitmap.height for y in sorted(ys)]
                _add(boxes, (across[0], down[0], across[1] - across[0], down[1] - down[0]))
        png = _png(bitmap.to_numpy()[:, :, :3])
        return PdfPage(png, bitmap.width, bitmap.height, text, number, len(pdf), bool(quote), boxes)


def locate(quote: str, before: str, text: str) -> list[Span]:
    """Where the quote is in the page's text. Only letters and digits are compared, since reading changes the rest."""
    places = [(letter, index) for index, character in enumerate(text) for letter in _letters(character)]
    page, lead_in = "".join(letter for letter, _ in places), _letters(before)[-40:]

    def span(start: int, size: int) -> Span:
        end = places[start + size - 1][1] + 1
        return places[start][1], end + text.startswith(_CLOSING, end)

    # A table's row is quoted with the names of its columns, which the page has only once, above it.
    for wanted in filter(None, [_letters(quote), _letters(_COLUMN_NAME.sub(" ", quote))]):
        for context in (lead_in, ""):
            if (start := page.find(context + wanted)) >= 0:
                return [span(start + len(context), len(wanted))]
    pieces = SequenceMatcher(None, page[:MOST_LETTERS], _letters(quote), autojunk=False).get_matching_blocks()
    return [span(piece.a, piece.size) for piece in pieces if piece.size >= SHORTEST_MATCH]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _add(boxes: list[Box], box: Box) -> None:
    """A box that continues the line of the last one joins it."""
    left, top, width, height = box
    if boxes and (last := boxes[-1])[0] <= left and top < last[1] + last[3] and last[1] < top + height:
        bottom, top = max(top + height, last[1] + last[3]), min(top, last[1])
        boxes[-1] = last[0], top, max(last[2], left + width - last[0]), bottom - top
    else:
        boxes.append(box)


def _png(pixels: np.ndarray) -> bytes:
    """Pillow would do this, but comes only with the `ocr` extra."""
    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), 2), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
