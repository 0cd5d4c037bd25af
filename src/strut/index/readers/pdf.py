"""Read PDF files. PDFium gives the characters, `pdf_layout` orders them, and `pdf_structure` makes blocks."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import PurePath
from statistics import median

import pypdfium2
from pypdfium2 import raw

from strut.base.errors import Unreadable
from strut.index.documents import Document, Problem, TextLimit
from strut.index.readers.pdf_layout import Fragment, reading_order
from strut.index.readers.pdf_structure import transcribe

MOST_PAGES = 10_000
MOST_EXPANSION = 30
SAMPLED_PAGES = 20
WIDEST_SPACE = 0.9
"""In ems. A wider gap lies between columns or cells."""

_BOLD = re.compile(rb"bold|black|heavy|medi|demi|cmbx|sfbx|cmb10", re.IGNORECASE)
_HYPHEN_MARKS = str.maketrans({"\x02": "\u00ad", "\ufffe": "\u00ad"})
_LIGATURES = re.compile("[\ufb00-\ufb06]")


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    with closing(_open(data)) as pdf:
        if len(pdf) > MOST_PAGES:
            raise Unreadable(f"it has more than the limit of {MOST_PAGES:,} pages")
        pages = [reading_order(fragments) for fragments in _pages(pdf, TextLimit(len(data), MOST_EXPANSION))]
        pictured = [str(number + 1) for number, lines in enumerate(pages) if not lines and not _is_blank(pdf, number)]
        metadata = pdf.get_metadata_dict(skip_empty=True)
    if not any(pages):
        raise Unreadable("no page has text; it may be a scan, which needs OCR first")
    if pictured:
        yield Problem(f"no text on page{'s' * (len(pictured) > 1)} {', '.join(pictured)}, which may be scanned")
    fields = {name: metadata[name] for name in ("Author", "Subject", "Keywords") if name in metadata}
    yield transcribe(pages).document(fields=fields)


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in {raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY}
        reason = "encrypted, and needs a password" if is_locked else "damaged, truncated or not a PDF"
        raise Unreadable(reason) from None


def _pages(pdf: pypdfium2.PdfDocument, limit: TextLimit) -> Iterator[list[Fragment]]:
    """Thousands of pages can share one stream of text. A sample from all through the file shows that early."""
    sampled = range(0, len(pdf), len(pdf) // SAMPLED_PAGES) if len(pdf) > 5 * SAMPLED_PAGES else ()
    sample = {number: _fragments(pdf, number) for number in sampled}
    if sample:
        limit.check(median(map(_characters, sample.values())) * len(pdf) / 2)
    total = 0
    for number in range(len(pdf)):
        fragments = sample.pop(number) if number in sample else _fragments(pdf, number)
        total += _characters(fragments)
        limit.check(total)
        yield fragments


def _characters(fragments: list[Fragment]) -> int:
    return sum(len(fragment.text) for fragment in fragments)


def _fragments(pdf: pypdfium2.PdfDocument, number: int) -> list[Fragment]:
    try:
        with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
            return list(_Characters(text.raw).fragments())
    except pypdfium2.PdfiumError:
        return []


def _is_blank(pdf: pypdfium2.PdfDocument, number: int) -> bool:
    try:
        with closing(pdf[number]) as page:
            return not raw.FPDFPage_CountObjects(page.raw)
    except pypdfium2.PdfiumError:
        return False


class _Characters:
    """A page's characters, turned so that most of its text runs from left to right, with y growing downward."""

    def __init__(self, handle: object) -> None:
        self._handle = handle
        self._count: int = raw.FPDFText_CountChars(handle)
        turns = Counter(map(self._turns, range(0, self._count, max(1, self._count // 50))))
        self._upright = max(turns, key=turns.__getitem__, default=0)
        self._rect = raw.FS_RECTF()

    def fragments(self) -> Iterator[Fragment]:
        current: Fragment | None = None
        spaced = False
        for index in range(self._count):
            character = chr(min(raw.FPDFText_GetUnicode(self._handle, index), 0x10FFFF)).translate(_HYPHEN_MARKS)
            if character.isspace() or character < " ":
                spaced = True
                continue
            left, top, right, bottom = self._box(index)
            if (
                current
                and current.top < (top + bottom) / 2 < current.bottom + current.size / 4
                and (-current.size < left - current.right < WIDEST_SPACE * current.size)
            ):
                current.text += " " * spaced + character
                current.right = max(current.right, right)
                last = index
            elif self._turns(index) == self._upright:
                if current:
                    yield self._finished(current, last)
                current = Fragment(character, left, top, right, bottom, self._size(index), self._is_bold(index))
                last = index
            spaced = False
        if current:
            yield self._finished(current, last)

    def _finished(self, fragment: Fragment, last: int) -> Fragment:
        text = fragment.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        fragment.text = _LIGATURES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        fragment.bold = fragment.bold and self._is_bold(last)
        return fragment

    def _turns(self, index: int) -> int:
        return round(float(raw.FPDFText_GetCharAngle(self._handle, index)) / (math.pi / 2)) % 4

    def _box(self, index: int) -> tuple[float, float, float, float]:
        raw.FPDFText_GetLooseCharBox(self._handle, index, self._rect)
        left, top, right, bottom = self._rect.left, -self._rect.top, self._rect.right, -self._rect.bottom
        for _ in range(self._upright):
            left, top, right, bottom = top, -right, bottom, -left
        return left, top, right, bottom

    def _size(self, index: int) -> float:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        size = abs(float(raw.FPDFText_GetFontSize(self._handle, index))) * math.hypot(matrix.c, matrix.d)
        _, top, _, bottom = self._box(index)
        # Bitmap fonts state no useful size.
        return round(size if (bottom - top) / 3 < size < (bottom - top) * 3 else max(bottom - top, 1), 1)

    def _is_bold(self, index: int) -> bool:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        return _BOLD.search(name.value) is not None
