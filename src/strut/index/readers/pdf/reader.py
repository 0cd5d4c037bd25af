"""Open a PDF, read its pages within the limits, recognise what has no text, and name what is left out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import PurePath
from statistics import median

import pypdfium2
from pypdfium2 import raw

from strut.base.errors import Unreadable
from strut.base.limited_process import Stopped
from strut.base.safe_text import counted
from strut.index.documents import Document, Problem, TextLimit
from strut.index.readers.document_builders import Transcript
from strut.index.readers.ocr.engine import MOST_DOUBTFUL, MOST_PICTURES, recognise, recognise_words
from strut.index.readers.ocr.extra import NEEDS_OCR, has_ocr
from strut.index.readers.ocr.words import with_recognised
from strut.index.readers.pdf.content import Content, content_of
from strut.index.readers.pdf.gaps import box_of, rendered
from strut.index.readers.pdf.layout.page import Page, pages_named
from strut.index.readers.pdf.structure import transcribe
from strut.index.readers.pdf.text.fonts import UNKNOWN

MOST_PAGES = 10_000
MOST_EXPANSION = 30
SAMPLED_PAGES = 20
MOST_UNKNOWN_WORDS = 2000
WORD_PIXELS_PER_POINT = 4

_FIGURE_OR_WORD = re.compile(r"[-−(\[$€£]*(?:\d+(?:[.,]\d+)*%?|[A-Za-z][a-z]{3,})[)\].,;:]*")
_GAPS = {
    "scan": f"no text, or none but a stamp, on {{}}, which may be scanned: {NEEDS_OCR} that",
    "font": f"text on {{}} is in a font that does not say what its letters are: {NEEDS_OCR} it",
    "picture": f"pictures on {{}} may hold text: {NEEDS_OCR} them",
}

_Loss = tuple[str, int]
"""A message with a place for the pages, and the index of one of them."""


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    pages: list[Page] = []
    losses: list[_Loss] = []
    with_gaps: dict[int, Content] = {}
    with closing(_open(data)) as pdf:
        for number, content in enumerate(_contents(pdf, TextLimit(len(data), MOST_EXPANSION))):
            pages.append(content.page())
            losses += [(f"{content.lost} on {{}}", number)] * bool(content.lost)
            if not has_ocr():
                losses += [(_GAPS[gap.cause], number) for gap in content.gaps]
                losses += [(_GAPS["font"], number)] * bool(content.unknown)
            elif content.gaps or content.unknown:
                with_gaps[number] = content
        metadata = pdf.get_metadata_dict(skip_empty=True)
        beside = list(_not_on_pages(pdf))
    losses += _recognise_unknown_words(data, with_gaps) + _recognise_gaps(data, with_gaps)
    for number, content in with_gaps.items():
        pages[number] = content.page()
    yield from (*_problems(losses), *beside)
    transcribe(pages, transcript := Transcript(limit=TextLimit(len(data), 10 * MOST_EXPANSION)))
    yield transcript.document(
        fields={name: metadata[name] for name in ("Author", "Subject", "Keywords") if name in metadata}
    )


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in {raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY}
        reason = "encrypted, and needs a password" if is_locked else "damaged, truncated or not a PDF"
        raise Unreadable(reason) from None
    if len(pdf) > MOST_PAGES:
        raise Unreadable(f"it has more than the limit of {MOST_PAGES:,} pages")
    pdf.init_forms()
    return pdf


def _contents(pdf: pypdfium2.PdfDocument, limit: TextLimit) -> Iterator[Content]:
    """Thousands of pages can share one stream of text. A sample from all through the file shows that early."""
    sampled = range(0, len(pdf), len(pdf) // SAMPLED_PAGES) if len(pdf) > 5 * SAMPLED_PAGES else ()
    sample = {number: content_of(pdf, number) for number in sampled}
    if sample:
        limit.check(median(content.characters for content in sample.values()) * len(pdf) / 2)
    total = 0
    for number in range(len(pdf)):
        content = sample.pop(number) if number in sample else content_of(pdf, number)
        total += content.characters
        limit.check(total)
        yield content


def _recognise_gaps(data: bytes, contents: Mapping[int, Content]) -> list[_Loss]:
    """Add the recognised words to each content. Scans come before pictures, in case there are too many."""
    gaps = [(number, gap) for number, content in contents.items() for gap in content.gaps]
    gaps.sort(key=lambda pair: pair[1].cause == "picture")
    losses = [
        (f"not recognised on {{}}: past the limit of {MOST_PICTURES} scans and pictures", number)
        for number, _ in gaps[MOST_PICTURES:]
    ]
    regions = [(number, gap.box) for number, gap in gaps[:MOST_PICTURES]]
    try:
        results = recognise(rendered, data, regions, count=len(regions)) if regions else []
    except Stopped as cause:
        return [(f"recognising {{}} {cause}", number) for number, _ in gaps]
    for (number, gap), found in zip(gaps, results, strict=False):
        content = contents[number]
        content.words = with_recognised(content.words, found, gap.box, content.turns)
        # Specks in a photograph are taken for letters, and none of them is readable.
        is_unclear = found.doubtful > MOST_DOUBTFUL and (bool(found.lines) or gap.cause != "picture")
        if is_unclear or (gap.cause == "font" and not found.lines):
            losses.append(("some text on {} could not be recognised", number))
    return losses


def _recognise_unknown_words(data: bytes, contents: Mapping[int, Content]) -> list[_Loss]:
    """Only a figure or a plain word is taken, since OCR reads a symbol as the letter that is most like it."""
    unknown = [(number, word) for number, content in contents.items() for word in content.unknown]
    regions = [(number, box_of(word)) for number, word in unknown[:MOST_UNKNOWN_WORDS]]
    try:
        texts = recognise_words(rendered, data, regions, WORD_PIXELS_PER_POINT, count=len(regions)) if regions else []
    except Stopped as cause:
        return [(f"recognising {{}} {cause}", number) for number, _ in unknown]
    for (_, word), text in zip(unknown, texts, strict=False):
        if _FIGURE_OR_WORD.fullmatch(text):
            word.text, word.recognised = text, True
    message = f"some symbols on {{}} could not be recognised, and are shown as {UNKNOWN}"
    return [(message, number) for number, word in unknown if UNKNOWN in word.text]


def _not_on_pages(pdf: pypdfium2.PdfDocument) -> Iterator[Problem]:
    if attached := pdf.count_attachments():
        yield Problem(
            f"{counted(attached, 'attached file')} left out; save attachments beside the PDF to have them read"
        )
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        yield Problem("its form is in Adobe's XFA format, which is not read; print it to PDF first")


def _problems(losses: list[_Loss]) -> Iterator[Problem]:
    pages = defaultdict(set)
    for message, number in losses:
        pages[message].add(number + 1)
    # An answer gives only a file's first problem, and a picture matters least.
    for message in sorted(pages, key=lambda message: message == _GAPS["picture"]):
        yield Problem(message.format(pages_named(sorted(pages[message]))))
