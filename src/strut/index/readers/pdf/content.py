"""Everything that PDFium gives of one page."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

import pypdfium2

from strut.index.readers.pdf.gaps import Gap, gaps_of, unknown_in_lines
from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.graphics.annotations import MOST_ANNOTATIONS, Annotations
from strut.index.readers.pdf.graphics.drawings import Drawings
from strut.index.readers.pdf.layout.page import Page, views_of
from strut.index.readers.pdf.text.characters import PageText
from strut.index.readers.pdf.text.fonts import UNKNOWN, without_codes
from strut.index.readers.pdf.text.fractions import with_fractions
from strut.index.readers.pdf.text.initials import with_initials
from strut.index.readers.pdf.text.roots import with_roots
from strut.index.readers.pdf.text.strikes import with_strikes

_TYPED_RULE = re.compile("[-=*─═]{10,}")
_UNKNOWN_RUN = re.compile(f"{UNKNOWN}{{2,}}")


@dataclass
class Content:
    words: list[Word] = field(default_factory=list)
    rules: Sequence[Box] = ()
    notes: list[str] = field(default_factory=list)
    gaps: Sequence[Gap] = ()
    turns: int = 0
    """How the page is turned to be shown."""
    lost: str = ""
    """What is missing that OCR would not find."""
    unknown: Sequence[Word] = ()
    """The words in its lines that may be figures or names, in a font that does not say what its letters are."""

    @property
    def characters(self) -> int:
        return sum(len(word.text) + 1 for word in self.words) + sum(map(len, self.notes))

    def page(self) -> Page:
        return Page(views_of(self.words, self.rules), self.notes)


def content_of(pdf: pypdfium2.PdfDocument, number: int) -> Content:
    try:
        with closing(pdf[number]) as page, closing(page.get_textpage()) as text_page:
            visible, turns = Box.of_pdf(*page.get_bbox()), page.get_rotation() // 90
            drawings = Drawings(page)
            text = PageText(text_page.raw, visible, drawings)
            added = Annotations(page, text.words)
    except pypdfium2.PdfiumError:
        return Content(lost="damaged content")
    gaps = gaps_of(text.words, drawings, visible)
    in_lines = unknown_in_lines(text.words)
    kept = set(map(id, in_lines))
    # A lone unknown character is most often a symbol, which OCR would not know either.
    unknown = in_lines if any(word.text.count(UNKNOWN) > 1 for word in in_lines) else []
    words, rules = with_fractions(text.words, drawings.rules)
    words = [word for word in with_strikes(words, [*rules, *added.strikes]) if id(word) in kept or _is_text(word, gaps)]
    for word in words:
        word.text, word.edges = _UNKNOWN_RUN.sub(UNKNOWN, word.text), ()
    words = with_roots(with_initials(words), rules)
    words += [*added.words, *drawings.tick_boxes(words)]
    lost = f"annotations past the limit of {MOST_ANNOTATIONS:,}" if added.unread else ""
    return Content(
        words, rules, ["; ".join(map(without_codes, text.slanted)), *added.comments], gaps, turns, lost, unknown
    )


def _is_text(word: Word, gaps: Sequence[Gap]) -> bool:
    """What is left of the text of a gap is no use."""
    cause = gaps[0].cause if gaps else None
    is_remnant = (cause == "font" and UNKNOWN in word.text) or (cause == "scan" and word.recognised)
    return not (is_remnant or _TYPED_RULE.fullmatch(word.text))
