"""What a page draws besides text: rules, which part cells and strike words, tick boxes, and pictures."""

import ctypes
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from strut.index.readers.pdf.geometry import Box, Point, Word, word_in

MOST_OBJECTS = 30_000
MOST_SEGMENTS = 60_000
"""On a page. One with more is a map or a chart."""
MOST_RULES = 1500
MOST_SMALL_SHAPES = 500
DEEPEST = 8
THICKEST_RULE = 3.2
NEAR = 2.0

_Shape = list[Point]


class Drawings:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.pictures: list[Box] = []
        self.texts = 0
        self.curves = 0
        """Many of them on a page without text are likely the outlines of its letters."""
        self._rules: list[Box] = []
        self._squares: list[Box] = []
        self._marks: list[Box] = []
        self._segments_left = MOST_SEGMENTS
        children = (raw.FPDFPage_GetObject(page.raw, at) for at in range(raw.FPDFPage_CountObjects(page.raw)))
        for drawn, outer in islice(_leaves(children, PdfMatrix(), DEEPEST), MOST_OBJECTS):
            if (kind := raw.FPDFPageObj_GetType(drawn)) == raw.FPDF_PAGEOBJ_IMAGE:
                self._add_picture(Box.of_pdf(*_matrix(drawn, outer).on_rect(0, 0, 1, 1)))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(drawn, _matrix(drawn, outer))
            self.texts += kind == raw.FPDF_PAGEOBJ_TEXT
        self.rules = _whole_rules(self._rules)

    def tick_boxes(self, words: Sequence[Word]) -> list[Word]:
        """The squares of a form that was filled in. If none is seen to be ticked, they may be ticked in some other way."""
        if not self._marks or not 1 < len(self._squares) + len(self._marks) < MOST_SMALL_SHAPES:
            return []
        boxes = [
            word_in(square, "☒" if any(square.holds(mark.centre) for mark in self._marks) else "☐", square.height)
            for square in dict.fromkeys(self._squares)
            if _has_label(square, words)
        ]
        return boxes if any(box.text == "☒" for box in boxes) else []

    def _add_picture(self, box: Box) -> None:
        (self._rules if min(box.width, box.height) < THICKEST_RULE else self.pictures).append(box)

    def _add_path(self, path: object, matrix: PdfMatrix) -> None:
        filled, stroked = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, filled, stroked)
        for points in self._shapes(path, matrix) if filled.value or stroked.value else ():
            box, sides = Box.around(points), [Box.around(ends) for ends in pairwise(points)]
            is_square_cornered = all(min(side.width, side.height) < 0.5 for side in sides)
            if min(box.width, box.height) < THICKEST_RULE:
                self._rules.append(box)
            elif max(box.width, box.height) < 15 and not is_square_cornered:
                self._marks.append(box)
            elif stroked.value and 5 < box.width < 15 and abs(box.width - box.height) < 1:
                self._squares.append(box)
            elif stroked.value:
                self._rules += [side for side in sides if min(side.width, side.height) < 0.5]

    def _shapes(self, path: object, matrix: PdfMatrix) -> Iterator[_Shape]:
        count = min(raw.FPDFPath_CountSegments(path), self._segments_left)
        self._segments_left -= count
        x, y, shape = ctypes.c_float(), ctypes.c_float(), _Shape()
        for at in range(count):
            segment = raw.FPDFPath_GetPathSegment(path, at)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            kind = raw.FPDFPathSegment_GetType(segment)
            self.curves += kind == raw.FPDF_SEGMENT_BEZIERTO
            if kind == raw.FPDF_SEGMENT_MOVETO and shape:
                yield shape
                shape = []
            across, up = matrix.on_point(x.value, y.value)
            shape.append((across, -up))
        if shape:
            yield shape


def _whole_rules(pieces: Sequence[Box]) -> list[Box]:
    """Whole rules of no thickness, from the pieces in which they are drawn."""
    level = _joined([piece for piece in pieces if piece.width >= piece.height])
    upright = _joined([piece.turned(1) for piece in pieces if piece.width < piece.height])
    rules = [*level, *(rule.turned(-1) for rule in upright)]
    return rules if len(rules) <= MOST_RULES else []


def _joined(pieces: Sequence[Box]) -> list[Box]:
    rows: list[list[Box]] = []
    for piece in sorted(pieces, key=lambda piece: piece.centre[1]):
        if rows and piece.centre[1] - rows[-1][0].centre[1] < NEAR / 2:
            rows[-1].append(piece)
        else:
            rows.append([piece])
    rules: list[Box] = []
    for row in rows:
        y = row[0].centre[1]
        for piece in sorted(row):
            if rules and rules[-1].top == y and piece.left < rules[-1].right + NEAR:
                rules[-1] = rules[-1]._replace(right=max(rules[-1].right, piece.right))
            else:
                rules.append(Box(piece.left, y, piece.right, y))
    return [rule for rule in rules if rule.width > THICKEST_RULE]


def _has_label(square: Box, words: Sequence[Word]) -> bool:
    beside = [word for word in words if not word.turns and square.top < word.middle < square.bottom]
    is_empty = not any(word.left < square.centre[0] < word.right for word in beside)
    return is_empty and any(0 < word.left - square.right < word.size for word in beside)


def _leaves(objects: Iterator[object], outer: PdfMatrix, depth: int) -> Iterator[tuple[object, PdfMatrix]]:
    """Each object, with the matrix of the forms around it."""
    for drawn in objects:
        yield drawn, outer
        if depth and raw.FPDFPageObj_GetType(drawn) == raw.FPDF_PAGEOBJ_FORM:
            children = (raw.FPDFFormObj_GetObject(drawn, at) for at in range(raw.FPDFFormObj_CountObjects(drawn)))
            yield from _leaves(children, _matrix(drawn, outer), depth - 1)


def _matrix(drawn: object, outer: PdfMatrix) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(drawn, matrix)
    return PdfMatrix.from_raw(matrix).multiply(outer)
