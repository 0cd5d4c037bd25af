"""Turn PDFium's characters into words, in the order in which the page draws them."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pypdfium2 import PdfMatrix, raw

from strut.index.readers.pdf.geometry import Box, Point, Word, turned
from strut.index.readers.pdf.graphics.drawings import Drawings, address
from strut.index.readers.pdf.text import fonts
from strut.index.readers.pdf.text.scripts import is_right_to_left, upright_columns
from strut.index.readers.pdf.text.tex_fonts import LARGE_SYMBOLS, symbols_of

MOST_SLANT = 10
"""In degrees."""
WIDEST_KERN = 0.12
"""In ems."""
NARROWEST_ADVANCE = 0.15
"""In ems. A space in a justified line shrinks to about this."""
LARGEST_SCRIPT = 0.81
"""As a share of the size of its line. Math fonts scale a subscript to as much as 0.8."""
SMALLEST_TYPE = 4

_BOLD = re.compile(rb"bold|black|heavy|medi|demi|cmbx|sfbx|cmb10", re.IGNORECASE)
_HYPHEN_MARKS = {"\x02", "\ufffe", "\u00ad"}
_BRACKET_PIECES = set(map(chr, range(0xF8EB, 0xF8FF)))
"""Adobe's private codes for the parts of a bracket that is several lines tall."""


class _Style(NamedTuple):
    font: bytes
    symbols: Mapping[str, str]
    size: float
    baseline: float
    turns: int
    is_slanted: bool
    is_invisible: bool


class PageText:
    def __init__(self, text_page: object, visible: Box, drawings: Drawings) -> None:
        self._moved_texts, self._cropped = drawings.moved_texts, drawings.cropped
        self._handle = text_page
        self._visible = visible
        self._rect = raw.FS_RECTF()
        self._matrix = raw.FS_MATRIX()
        self._origin = ctypes.c_double(), ctypes.c_double()
        self._font = ctypes.create_string_buffer(128)
        self.slanted: list[str] = []
        """Watermarks and the labels of charts, which belong to no line."""
        by_font: defaultdict[tuple[bytes, bool], list[Word]] = defaultdict(list)
        words = []
        for word, font, is_unmapped in list(self._words()):
            if visible.holds(word.centre()):
                words.append(word)
                by_font[font, is_unmapped].append(word)
        for (font, is_unmapped), members in by_font.items():
            fonts.repair(members, font, is_unmapped=is_unmapped)
        self.words = list(upright_columns(list(_without_doubles(words))))

    def _words(self) -> Iterator[tuple[Word, bytes, bool]]:
        """Each as it begins, with its font and whether that fails to name its first character.

        A style is looked up only where the box changes.
        """
        word: Word | None = None
        style: _Style | None = None
        edges: list[float] = []
        last, spaced, guessed = Box(0, 0, 0, 0), False, -2
        for index in range(raw.FPDFText_CountChars(self._handle)):
            character = chr(min(raw.FPDFText_GetUnicode(self._handle, index), 0x10FFFF))
            if character.isspace() and (character >= " " or not self._is_unmapped(index)):
                is_guessed = raw.FPDFText_IsGenerated(self._handle, index)
                spaced, guessed = spaced or not is_guessed, index if is_guessed and character == " " else guessed
                continue
            if not (character := self._shown(character, index)):
                continue
            box = self._box(index)
            if (
                style is None
                or style.symbols is LARGE_SYMBOLS
                or not _is_level(box.turned(style.turns), last.turned(style.turns))
            ):
                style = self._style(index, box)
            is_symbol = character in style.symbols and self._is_unmapped(index)
            if is_symbol and not (character := style.symbols[character]):
                continue
            left, _, right, _ = box.turned(style.turns)
            if word and guessed == index - 1 and left - word.right < WIDEST_KERN * max(word.size, style.size):
                spaced = spaced or self._hides_space(index - 2, index, style.size)
            if style.is_slanted:
                self._add_slanted(character, spaced, is_next=_is_near(box, last, style.size))
                word = None
            elif word and not spaced and _extends(word, character, left, style, is_ligature=box == last):
                word.text += character
                word.right = max(word.right, right)
                edges.append(right)
            else:
                previous, bold, edges = word, _BOLD.search(style.font) is not None, [right]
                word = Word(character, left, right, style.baseline, style.size, bold, style.turns, edges=edges)
                word.recognised, word.drawn = style.is_invisible, index
                yield word, style.font, not is_symbol and self._is_unmapped(index)
                if previous and spaced:
                    _mark_space(previous, word)
            last, spaced = box, False

    def _shown(self, character: str, index: int) -> str:
        is_cropped = self._cropped and address(raw.FPDFText_GetTextObject(self._handle, index)) in self._cropped
        if is_cropped or character in _BRACKET_PIECES:
            return ""
        is_hyphen = character in _HYPHEN_MARKS and (character != "\x02" or raw.FPDFText_IsHyphen(self._handle, index))
        return "-" if is_hyphen else character

    def _is_unmapped(self, index: int) -> bool:
        return bool(raw.FPDFText_HasUnicodeMapError(self._handle, index) == 1)

    def _hides_space(self, before: int, after: int, size: float) -> bool:
        """A character's box includes its ink, and that of an italic f reaches over the space beside it."""
        handle, matrix, width = self._handle, self._matrix, ctypes.c_float()
        code = raw.FPDFText_GetUnicode(handle, before)
        font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(handle, before))
        raw.FPDFFont_GetGlyphWidth(font, code, raw.FPDFText_GetFontSize(handle, before), width)
        raw.FPDFText_GetMatrix(handle, before, matrix)
        advance = width.value * math.hypot(matrix.a, matrix.b)
        (x, y), (next_x, next_y) = self._origin_of(before), self._origin_of(after)
        is_level = min(abs(next_x - x), abs(next_y - y)) < 0.02 * size
        is_text = is_level and advance > 0 and code < 0x250 and chr(raw.FPDFText_GetUnicode(handle, after)).isalnum()
        return is_text and math.hypot(next_x - x, next_y - y) - advance > NARROWEST_ADVANCE * size

    def _origin_of(self, index: int) -> Point:
        raw.FPDFText_GetCharOrigin(self._handle, index, *self._origin)
        return self._origin[0].value, self._origin[1].value

    def _box(self, index: int) -> Box:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._handle, index, rect)
        if move := self._missed_move(index):
            return Box.of_pdf(*move.on_rect(rect.left, rect.bottom, rect.right, rect.top))
        return Box(rect.left, -rect.top, rect.right, -rect.bottom)

    def _ink(self, index: int) -> Box:
        left, right, bottom, top = (ctypes.c_double() for _ in range(4))
        raw.FPDFText_GetCharBox(self._handle, index, left, right, bottom, top)
        return Box.of_pdf(left.value, bottom.value, right.value, top.value)

    def _missed_move(self, index: int) -> PdfMatrix | None:
        """Where a page is placed inside another, PDFium leaves the letters that a text states in their old places."""
        if not self._moved_texts:
            return None
        return self._moved_texts.get(address(raw.FPDFText_GetTextObject(self._handle, index)))

    def _add_slanted(self, character: str, spaced: bool, *, is_next: bool) -> None:
        if is_next and self.slanted:
            self.slanted[-1] += " " * spaced + character
        else:
            self.slanted.append(character)

    def _style(self, index: int, box: Box) -> _Style:
        handle, matrix = self._handle, self._matrix
        raw.FPDFText_GetMatrix(handle, index, matrix)
        raw.FPDFText_GetFontInfo(handle, index, self._font, len(self._font), None)
        size = raw.FPDFText_GetFontSize(handle, index) * math.hypot(matrix.c, matrix.d)
        angle = math.degrees(math.atan2(-matrix.b, matrix.a)) + 180 * (size < 0)
        turns = round(angle / 90) % 4
        height = box.turned(turns).height
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(handle, index))
        x, y = self._origin_of(index)
        if move := self._missed_move(index):
            x, y = move.on_point(x, y)
        baseline = turned(x, -y, turns)[1]
        font, symbols = self._font.value, symbols_of(self._font.value)
        # Bitmap fonts state no useful size, and often no name. They may be drawn upside down, from their tops.
        has_size = height / 3 < abs(size) < height * 3 or (symbols is LARGE_SYMBOLS and abs(size) > SMALLEST_TYPE)
        is_mirrored = matrix.a * matrix.d < matrix.b * matrix.c
        if is_mirrored and not font:
            baseline = baseline if baseline > box.turned(turns).centre[1] else box.turned(turns).bottom
        elif is_mirrored:
            baseline = 2 * self._visible.turned(turns).centre[1] - baseline  # so that lines go upward
        elif symbols is LARGE_SYMBOLS:
            baseline = self._ink(index).turned(turns).centre[1] + abs(size) / 4
        return _Style(
            font,
            symbols,
            round(max(abs(size) if has_size else height, 1), 1),
            baseline,
            turns,
            is_slanted=MOST_SLANT < angle % 90 < 90 - MOST_SLANT,
            is_invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
        )


def _is_level(box: Box, last: Box) -> bool:
    return box.top == last.top and box.bottom == last.bottom and abs(box.left - last.right) < box.bottom - box.top


def _is_near(box: Box, last: Box, size: float) -> bool:
    return math.dist(box.centre, last.centre) < 1.5 * size


def _mark_space(previous: Word, word: Word) -> None:
    """A space between the two in the file counts only if it is between them on the page too."""
    is_reversed = is_right_to_left(word.text[0]) or is_right_to_left(previous.text[-1])
    first, second = (word, previous) if is_reversed and word.left < previous.left else (previous, word)
    if (0.05 if is_reversed else -1) * word.size < second.left - first.right < word.size:
        second.spaced = True


def _extends(word: Word, character: str, left: float, style: _Style, *, is_ligature: bool) -> bool:
    """Right-to-left letters stay apart, to be ordered by their places: PDFium's order is right only for some files."""
    if is_right_to_left(character) or is_right_to_left(word.text[-1]):
        return is_ligature
    if word.text == "√" and style.baseline != word.baseline:  # It is set to fit its bar, and not on the line.
        return False
    # LibreOffice lowers a subscript by only 0.08 of an em.
    leeway = 0.08 if LARGEST_SCRIPT < style.size / word.size < 1.25 else 0.04
    is_on_line = style.turns == word.turns and abs(style.baseline - word.baseline) < leeway * max(word.size, style.size)
    return is_on_line and (is_ligature or -0.7 * word.size < left - word.right < WIDEST_KERN * word.size)


def _without_doubles(words: list[Word]) -> Iterator[Word]:
    """Text is drawn twice, a hair apart, to look bold or to cast a shadow."""
    seen: defaultdict[tuple[str, int], list[Word]] = defaultdict(list)
    for word in words:
        row, reach = round(word.baseline / 4), min(0.15 * word.size, (word.right - word.left) / 3)
        others = (other for near in (row - 1, row, row + 1) for other in seen.get((word.text, near), ())[-100:])
        if not any(abs(other.left - word.left) <= reach >= abs(other.baseline - word.baseline) for other in others):
            seen[word.text, row].append(word)
            yield word
