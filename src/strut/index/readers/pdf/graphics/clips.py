"""What a cropped figure hides. A chart that is cut out of a spreadsheet's page still holds the rest of that page."""

import ctypes
import math

from pypdfium2 import PdfMatrix, raw

from strut.index.readers.pdf.geometry import Box

EVERYWHERE = Box(-math.inf, -math.inf, math.inf, math.inf)
MOST_CLIPS = 8
MOST_CORNERS = 6


def clip_of(drawn: object, outer: PdfMatrix, window: Box) -> Box:
    """The part of `window` in which the object can show. Only rectangles and other simple shapes narrow it."""
    clip, x, y = raw.FPDFPageObj_GetClipPath(drawn), ctypes.c_float(), ctypes.c_float()
    for path in range(min(raw.FPDFClipPath_CountPaths(clip), MOST_CLIPS)):
        count, corners = raw.FPDFClipPath_CountPathSegments(clip, path), []
        for at in range(count if count <= MOST_CORNERS else 0):
            raw.FPDFPathSegment_GetPoint(raw.FPDFClipPath_GetPathSegment(clip, path, at), x, y)
            across, up = outer.on_point(x.value, y.value)
            corners.append((across, -up))
        if corners:
            window = window.within(Box.around(corners))
    return window


def is_cropped_away(drawn: object, outer: PdfMatrix, window: Box) -> bool:
    if (window := clip_of(drawn, outer, window)) == EVERYWHERE:
        return False
    sides = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(drawn, *sides)
    shown = window.within(Box.of_pdf(*outer.on_rect(*(side.value for side in sides))))
    return min(shown.width, shown.height) < -1
