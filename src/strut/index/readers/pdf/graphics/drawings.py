"""What a page draws besides text: rules, which part cells and strike words, tick boxes, and pictures."""

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

import pypdfium2
from pypdfium2 import PdfMatrix, raw

from strut.index.readers.pdf.geometry import Box, Point, Word, word_in
from strut.index.readers.pdf.graphics.clips import EVERYWHERE, clip_of, is_cropped_away

MOST_OBJECTS = 30_000
MOST_SEGMENTS = 60_000
"""On a page. One with more is a map or a chart."""
MOST_RULES = 1500
MOST_SMALL_SHAPES = 500
DEEPEST = 8
THICKEST_RULE = 3.2
LARGEST_BOX = 19
ROUND_POINTS = 12
"""Four curves have this many. A small circle then counts as a square."""
FARTHEST_LABEL = 10
"""In ems."""
LIGHTEST_INK = 220
"""Of 255."""
NEAR = 2.0

_Shape = list[Point]


class Drawings:
    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self.pictures: list[Box] = []
        self.texts = 0
        self.moved_texts: dict[int | None, PdfMatrix] = {}
        """By address, the texts that state their own letters and are inside a form, each with the form's matrix."""
        self.cropped: set[int | None] = set()
        """By address, what is inside a form and outside the part of it that shows."""
        self.curves = 0
        """Many of them on a page without text are likely the outlines of its letters."""
        self._rules: list[Box] = []
        self._squares: list[Box] = []
        self._spots: list[Box] = []
        """Small filled squares and circles."""
        self._marks: list[Box] = []
        self._ticks: list[Box] = []
        self._segments_left = MOST_SEGMENTS
        children = (raw.FPDFPage_GetObject(page.raw, at) for at in range(raw.FPDFPage_CountObjects(page.raw)))
        on_page = PdfMatrix()
        for drawn, outer, window in islice(_leaves(children, on_page, EVERYWHERE, DEEPEST), MOST_OBJECTS):
            if outer is not on_page and is_cropped_away(drawn, outer, window):
                self.cropped.add(address(drawn))
            elif (kind := raw.FPDFPageObj_GetType(drawn)) == raw.FPDF_PAGEOBJ_IMAGE:
                self._add_picture(Box.of_pdf(*_matrix(drawn, outer).on_rect(0, 0, 1, 1)))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(drawn, _matrix(drawn, outer))
            elif kind == raw.FPDF_PAGEOBJ_TEXT:
                self.texts += 1
                if outer is not on_page and _states_its_letters(drawn):
                    self.moved_texts[address(drawn)] = outer
        self.rules = _whole_rules(self._rules)

    def tick_boxes(self, words: Sequence[Word]) -> list[Word]:
        """The squares of a form that was filled in. If none is seen to be ticked, they may be ticked in some other way."""
        shapes = (self._squares, self._spots, self._marks)
        if not (self._marks or self._spots) or sum(map(len, shapes)) > MOST_SMALL_SHAPES:
            return []
        labelled: dict[Box, Box] = {}
        for square in (*self._squares, *(spot for spot in self._spots if _held(spot, self._ticks))):
            if not _held(square, labelled) and (place := _at_label(square, words, [*self.rules, *self._squares])):
                labelled[square] = place
        ticked = {square for square in labelled if _held(square, self._marks)}
        dotted = {box for box in labelled if any(spot.width < 0.75 * box.width for spot in _held(box, self._spots))}
        # Where every one has a dot, they are bullets.
        ticked |= dotted if len(dotted) < len(labelled) else set()
        return [word_in(place, "☒" if box in ticked else "☐", box.height) for box, place in labelled.items() if ticked]

    def _add_picture(self, box: Box) -> None:
        (self._rules if min(box.width, box.height) < THICKEST_RULE else self.pictures).append(box)

    def _add_path(self, path: object, matrix: PdfMatrix) -> None:
        filled, stroked = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(path, filled, stroked)
        for points in self._shapes(path, matrix) if filled.value or stroked.value else ():
            box, sides = Box.around(points), [Box.around(ends) for ends in pairwise(points)]
            is_square_cornered = all(min(side.width, side.height) < 0.5 for side in sides)
            is_round = len(points) > ROUND_POINTS and points[0] == points[-1] and abs(box.width - box.height) < 0.5
            if min(box.width, box.height) < THICKEST_RULE:
                self._rules.append(box)
            elif max(box.width, box.height) < LARGEST_BOX and not (is_square_cornered or is_round):
                self._marks.append(box)
                if len(points) == 3 and points[2][1] < points[0][1] < points[1][1]:
                    self._ticks.append(box)
            elif stroked.value and 5 < box.width < LARGEST_BOX and abs(box.width - box.height) < 1:
                self._squares.append(box)
            elif stroked.value:
                self._rules += [side for side in sides if min(side.width, side.height) < 0.5]
            elif box.width < LARGEST_BOX and abs(box.width - box.height) < 1 and _is_dark(path):
                self._spots.append(box)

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


def address(drawn: Any) -> int | None:
    return ctypes.cast(drawn, ctypes.c_void_p).value


def _states_its_letters(text: object) -> bool:
    marks = (raw.FPDFPageObj_GetMark(text, at) for at in range(raw.FPDFPageObj_CountMarks(text)))
    return any(raw.FPDFPageObjMark_GetParamValueType(mark, b"ActualText") == raw.FPDF_OBJECT_STRING for mark in marks)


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


def _is_dark(path: object) -> bool:
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    raw.FPDFPageObj_GetFillColor(path, red, green, blue, opacity)
    return min(red.value, green.value, blue.value) < LIGHTEST_INK


def _held(square: Box, shapes: Iterable[Box]) -> list[Box]:
    return [shape for shape in shapes if square.holds(shape.centre)]


def _at_label(square: Box, words: Sequence[Word], obstacles: Sequence[Box]) -> Box | None:
    """The square, moved up to the label after it. A label that is far off must be much nearer than the text before."""
    beside = [word for word in words if not word.turns and square.top < word.middle < square.bottom]
    after = [word for word in beside if word.left > square.right]
    if not after or any(word.left < square.centre[0] < word.right for word in beside):
        return None
    label = min(after, key=lambda word: word.left)
    if (gap := label.left - square.right) < label.size:
        return square
    between = Box(square.right + 1, square.centre[1], label.left, square.centre[1])
    is_parted = any(min(between.within(other).width, between.within(other).height) >= 0 for other in obstacles)
    is_nearer = all(word.right < square.left - 2 * gap for word in beside if word.left < square.left)
    shift = gap - label.size / 3
    moved = square._replace(left=square.left + shift, right=square.right + shift)
    return moved if is_nearer and not is_parted and gap < FARTHEST_LABEL * label.size else None


def _leaves(
    objects: Iterator[object], outer: PdfMatrix, window: Box, depth: int
) -> Iterator[tuple[object, PdfMatrix, Box]]:
    """Each object, with the matrix of the forms around it, and the part of the page that they show in."""
    for drawn in objects:
        yield drawn, outer, window
        if depth and raw.FPDFPageObj_GetType(drawn) == raw.FPDF_PAGEOBJ_FORM:
            children = (raw.FPDFFormObj_GetObject(drawn, at) for at in range(raw.FPDFFormObj_CountObjects(drawn)))
            yield from _leaves(children, _matrix(drawn, outer), clip_of(drawn, outer, window), depth - 1)


def _matrix(drawn: object, outer: PdfMatrix) -> PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(drawn, matrix)
    return PdfMatrix.from_raw(matrix).multiply(outer)
