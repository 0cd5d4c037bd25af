"""What people add to a page: the values of a form, typed text, comments, and lines that strike text out."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import pypdfium2
from pypdfium2 import raw

from strut.index.readers.pdf.geometry import Box, Word, word_in
from strut.index.readers.pdf.layout.fragments import text_of

MOST_ANNOTATIONS = 2000
LONGEST_QUOTE = 80
FIELD_SIZE = 10
PASSWORD_FIELD = 1 << 13

_TICKED = {raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON}
_TYPED = {raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX}
_NO_COMMENT = {raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_FILEATTACHMENT}


class Annotations:
    def __init__(self, page: pypdfium2.PdfPage, words: Sequence[Word]) -> None:
        self.words: list[Word] = []
        """Placed on the page, so that a value is read after its printed label."""
        self.strikes: list[Box] = []
        self.comments: list[str] = []
        self.unread = max(0, raw.FPDFPage_GetAnnotCount(page.raw) - MOST_ANNOTATIONS)
        self._form = page.pdf.formenv
        self._printed = words
        self._turns = words[len(words) // 2].turns if words else 0
        for at in range(raw.FPDFPage_GetAnnotCount(page.raw) - self.unread):
            if annotation := raw.FPDFPage_GetAnnot(page.raw, at):
                if not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
                    self._add(annotation)
                raw.FPDFPage_CloseAnnot(annotation)

    def _add(self, annotation: object) -> None:
        kind, rect = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF()
        if kind in _NO_COMMENT:
            return
        raw.FPDFAnnot_GetRect(annotation, rect)
        box = Box.of_pdf(rect.left, rect.bottom, rect.right, rect.top)
        text = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        if kind == raw.FPDF_ANNOT_WIDGET:
            self._place(self._value(annotation) if self._form else "", box)
        elif kind == raw.FPDF_ANNOT_FREETEXT and box.turned(self._turns).height < 3 * FIELD_SIZE:
            self._place(text, box)
        elif text:
            author = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"T")) or "a reader"
            quote = self._printed_in(list(_marked(annotation)))
            subject = f" on “{quote}”" if 0 < len(quote) <= LONGEST_QUOTE else ""
            self.comments.append(f"[Comment by {author}{subject}] {text}")
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            for marked in (line.turned(self._turns) for line in [*_marked(annotation)] or [box]):
                self.strikes.append(marked._replace(top=marked.centre[1], bottom=marked.centre[1]).turned(-self._turns))

    def _value(self, field: object) -> str:
        if (kind := raw.FPDFAnnot_GetFormFieldType(self._form, field)) in _TICKED:
            return "☒" if raw.FPDFAnnot_IsChecked(self._form, field) else "☐"
        if kind not in _TYPED or raw.FPDFAnnot_GetFormFieldFlags(self._form, field) & PASSWORD_FIELD:
            return ""
        options = range(raw.FPDFAnnot_GetOptionCount(self._form, field))
        chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(self._form, field, at)]
        labels = [_string(partial(raw.FPDFAnnot_GetOptionLabel, self._form, field, at)) for at in chosen]
        return ", ".join(labels) or _string(partial(raw.FPDFAnnot_GetFormFieldValue, self._form, field))

    def _place(self, text: str, box: Box) -> None:
        """On the box's first line, unless the page has it printed there too."""
        if text and text not in self._printed_in([box]):
            left, top, right, bottom = box.turned(self._turns)
            right = min(right, left + len(text) * FIELD_SIZE * 0.6) if len(text) > 1 else right
            line = Box(left, top, right, bottom if bottom - top < 3 * FIELD_SIZE else top + 1.5 * FIELD_SIZE)
            self.words.append(word_in(line.turned(-self._turns), text, min(FIELD_SIZE, line.height + 1), self._turns))

    def _printed_in(self, boxes: Sequence[Box]) -> str:
        return text_of([word for box in boxes for word in self._printed if box.holds(word.centre())])


def _marked(annotation: object) -> Iterator[Box]:
    """The lines of text that a highlight or a strike covers."""
    quad = raw.FS_QUADPOINTSF()
    for at in range(min(raw.FPDFAnnot_CountAttachmentPoints(annotation), 200)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
        yield Box.around([(quad.x1, -quad.y1), (quad.x2, -quad.y2), (quad.x3, -quad.y3), (quad.x4, -quad.y4)])


def _string(get: Callable[[object, int], int]) -> str:
    buffer = ctypes.create_string_buffer(get(None, 0))
    get(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
