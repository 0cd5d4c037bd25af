"""Read a picture of a page or a screen. Icons and photographs are told at a glance, and cost no recognition."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import PurePath

import numpy as np
from PIL import Image, ImageFilter, ImageOps, UnidentifiedImageError

from strut.base.errors import Unreadable
from strut.index.documents import Document, Problem
from strut.index.readers.document_builders import Transcript
from strut.index.readers.ocr.engine import LONGEST_SIDE, MOST_DOUBTFUL, MOST_PICTURES, Pixels, Recognised, recognise
from strut.index.readers.ocr.extra import NOT_A_PAGE
from strut.index.readers.ocr.words import with_recognised
from strut.index.readers.pdf.geometry import Box
from strut.index.readers.pdf.layout.page import Page, pages_named, views_of
from strut.index.readers.pdf.structure import transcribe

MOST_PIXELS = 80_000_000
LARGEST_ICON = 256
GLANCE = 400
"""Pixels along the longer side."""
PAGE_POINTS = 800

_KINDS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP")


def read(data: bytes, path: PurePath) -> Iterator[Document | Problem]:
    image = _open(data)
    count = image.n_frames if image.format == "TIFF" else 1  # type: ignore[attr-defined]
    if count > MOST_PICTURES:
        raise Unreadable(f"it has more than the limit of {MOST_PICTURES} pages to recognise")
    if max(image.size) <= LARGEST_ICON or (count == 1 and not _looks_printed(_frame(data, 0, GLANCE))):
        yield Problem(NOT_A_PAGE)
        return
    results = recognise(_pixels, data, count, count=count)
    if unclear := [page for page, found in enumerate(results, 1) if found.doubtful > MOST_DOUBTFUL]:
        yield Problem(f"some text on {pages_named(unclear)} could not be recognised")
    pages = [Page(views_of(with_recognised([], found, _page_of(found)))) for found in results]
    transcribe(pages, transcript := Transcript())
    yield transcript.document()


def _page_of(found: Recognised) -> Box:
    return Box(0, 0, PAGE_POINTS * found.aspect, PAGE_POINTS).turned(-found.turns)


def _open(data: bytes, frame: int = 0) -> Image.Image:
    too_large = Unreadable(f"it has more than the limit of {MOST_PIXELS:,} pixels")
    try:
        image = Image.open(BytesIO(data), formats=_KINDS)
    except UnidentifiedImageError:
        raise Unreadable("damaged, or not a picture") from None
    except Image.DecompressionBombError:
        raise too_large from None
    image.seek(frame)
    if image.width * image.height > MOST_PIXELS:
        raise too_large
    return image


def _frame(data: bytes, frame: int, side: int) -> Image.Image:
    """Upright, on white, and with no side longer than `side`."""
    image = _open(data, frame)
    image.draft("RGB", (side, side))
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode != "RGB":
        image = image.convert("RGBA" if image.has_transparency_data else "L" if image.mode in {"1", "L"} else "RGB")
    image.thumbnail((side, side))
    image = ImageOps.exif_transpose(image).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _looks_printed(glance: Image.Image) -> bool:
    """Whether it is mostly a screen's one colour or paper in any light, with fine marks on it."""
    grey = glance.convert("L")
    tones, colours = np.asarray(grey, np.int16), np.asarray(glance, np.int16)
    contrast = np.abs(tones - np.asarray(grey.filter(ImageFilter.BoxBlur(2)), np.int16))
    is_screen = np.sort(np.bincount(tones.ravel(), minlength=3))[-3:].sum() > 0.4 * tones.size
    has_usual_tint = np.ptp(colours - np.median(colours, axis=(0, 1)), axis=2) < 45
    is_paper = ((tones > 0.7 * np.percentile(tones, 95)) & has_usual_tint).mean() > 0.4
    return bool((is_screen or is_paper) and (contrast > 12).sum() > 50)


def _pixels(data: bytes, count: int) -> Iterator[Pixels]:
    return (np.asarray(_frame(data, frame, LONGEST_SIDE))[:, :, ::-1] for frame in range(count))
