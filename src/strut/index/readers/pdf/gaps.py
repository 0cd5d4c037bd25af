"""The parts of pages that have no text to read: scans, pictures, and fonts that do not say what their letters are."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Literal, NamedTuple

import numpy as np
import pypdfium2

from strut.index.readers.ocr.engine import LONGEST_SIDE, Pixels
from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.graphics.drawings import Drawings
from strut.index.readers.pdf.text.fonts import UNKNOWN

SMALLEST_PICTURE = 0.04
"""As a share of the page. A smaller one is taken for a logo or an icon."""
MOST_STAMPED = 200
"""Characters, such as a stamp or a case's number, on a page that is a scan all the same."""
MOST_UNKNOWN = 20
"""Characters, such as the pieces of a large bracket."""
FEWEST_CURVES = 300
PIXELS_PER_POINT = 2.4

Cause = Literal["scan", "font", "picture"]


class Gap(NamedTuple):
    cause: Cause
    box: Box


def unknown_in_lines(words: Sequence[Word]) -> list[Word]:
    """The words with unknown letters that are among known ones, as a figure in a font of its own is."""
    unknown = ((at, word) for at, word in enumerate(words) if UNKNOWN in word.text)
    return [word for at, word in unknown if _is_among_known(word, words[max(at - 4, 0) : at + 5])]


def _is_among_known(word: Word, near: Sequence[Word]) -> bool:
    level = [other for other in near if other is not word and abs(word.baseline - other.baseline) < other.size / 2]
    known = [other for other in level if UNKNOWN not in other.text]
    touches = any(max(other.left - word.right, word.left - other.right) < other.size for other in known)
    return touches and 4 * len(known) >= 3 * len(level)


def box_of(word: Word) -> Box:
    """With a little paper around it, but none of the lines above and below."""
    left, right = word.left - 0.12 * word.size, word.right + 0.12 * word.size
    return Box(left, word.baseline - 0.8 * word.size, right, word.baseline + 0.25 * word.size).turned(-word.turns)


def gaps_of(words: Sequence[Word], drawings: Drawings, page: Box) -> list[Gap]:
    characters = sum(len(word.text) for word in words)
    pictures = [picture.within(page) for picture in dict.fromkeys(drawings.pictures)]
    if any(word.recognised for word in words) and pictures:
        # It was recognised before. That text is incomplete if there are more pieces of it than PDFium gave characters.
        return [Gap("scan", page)] if drawings.texts > 2 * characters else []
    is_covered = sum(picture.area for picture in pictures) > (0.6 * page.area if characters else 0)
    if characters < MOST_STAMPED and (is_covered or drawings.curves > FEWEST_CURVES + 30 * characters):
        return [Gap("scan", page)]
    in_lines = set(map(id, unknown_in_lines(words)))
    unknown = [word for word in words if word.text.count(UNKNOWN) > 2 and id(word) not in in_lines]
    if sum(word.text.count(UNKNOWN) for word in words) > characters / 4:
        return [Gap("font", page)]
    if sum(len(word.text) for word in unknown) > MOST_UNKNOWN:
        return [Gap("font", _around(unknown).within(page))]
    large = (picture for picture in pictures if picture.area > SMALLEST_PICTURE * page.area)
    # A picture with text on it is a background.
    return [Gap("picture", box) for box in large if sum(box.holds(word.centre()) for word in words) < 5]


def rendered(data: bytes, regions: Sequence[tuple[int, Box]], most_scale: float = PIXELS_PER_POINT) -> Iterator[Pixels]:
    """Each region of its page, turned as the page is shown."""
    with closing(pypdfium2.PdfDocument(data)) as pdf:
        for number, region in regions:
            with closing(pdf[number]) as page:
                turns = -page.get_rotation() // 90
                whole, part = Box.of_pdf(*page.get_bbox()).turned(turns), region.turned(turns)
                crop = (
                    part.left - whole.left,
                    whole.bottom - part.bottom,
                    whole.right - part.right,
                    part.top - whole.top,
                )
                scale = min(most_scale, LONGEST_SIDE / max(part.width, part.height))
                yield np.array(page.render(scale, crop=crop, draw_annots=False).to_numpy()[:, :, :3])


def _around(words: Sequence[Word]) -> Box:
    """With room for the lines that they are in."""
    boxes = (
        Box(word.left - 1000, word.middle - 2 * word.size, word.right + 1000, word.middle + 2 * word.size).turned(
            -word.turns
        )
        for word in words
    )
    return Box.enclosing(boxes)
