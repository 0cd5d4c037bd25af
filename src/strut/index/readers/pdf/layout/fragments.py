"""Join words into fragments: a line of a column, or of a table's cell."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, TypeVar

from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.text.characters import LARGEST_SCRIPT
from strut.index.readers.pdf.text.scripts import UNSPACED, as_seen, is_right_to_left, logical_order, reads_right_to_left
from strut.index.text.notation import struck, subscript, superscript

if TYPE_CHECKING:
    from strut.index.readers.pdf.tables.table import Table

WIDEST_SPACE = 0.9
"""In ems. A wider gap lies between columns or cells."""
NARROWEST_SPACE = 0.12
WIDEST_JOIN = 0.22
"""Some files give an Arabic letter only the width of its ink."""
LONGEST_SHIFT = 30

_FIGURE = re.compile(r"[-−–+(<$€£]{0,2}\d[\d.,]*\)?[%*†]*")
_DECIMAL = re.compile(r"[-−+]?\d*[.,]\d+(?:±\d+(?:\.\d+)?)?[%*†]?")
_LINE_END = re.compile(
    rf"(?<![\w-])([^\W\d]*[a-zß-ÿа-я])-\n(?=[a-zß-ÿа-я]+(?![\w-]))|(?<=\w-)\n|(?<=[{UNSPACED}])\n(?=[{UNSPACED}])"
)


@dataclass(slots=True)
class Fragment:
    """Text on one baseline with no gap wider than a space. Or else it holds the place of a ruled table."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    recognised: bool = False
    words: Sequence[Word] = ()
    table: "Table | None" = None
    drawn: int = 0

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Fragment":
        main = max(words, key=lambda word: len(word.text) * word.size**3)
        right, bold = max(word.right for word in words), all(word.bold for word in words if word.text[0].isalnum())
        text, left, bold = _written(words), words[0].left, bold and main.bold
        recognised = any(word.recognised for word in words)
        return cls(text, left, right, main.baseline, main.size, bold, recognised, words, drawn=main.drawn)

    @property
    def middle(self) -> float:
        return self.baseline - 0.3 * self.size

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


Line = list[Fragment]
"""From left to right. A line of prose is one fragment, and a row of a table is several."""
Placed = TypeVar("Placed", Word, Fragment)


def fragments_of(words: Sequence[Word], rules: Sequence[Box] = ()) -> list[Fragment]:
    """Words that are drawn in a row stay together, even under other text. An upright rule parts them."""
    walls = [rule for rule in rules if rule.height > rule.width]
    runs = [_extent(run) for run in _grouped(words, _follows)]
    fragments: list[Fragment] = []
    for row in rows_of(runs):
        crossing = [wall.left for wall in walls if wall.top < row[0].middle < wall.bottom]
        for joined in _grouped(row, _touches):
            members = _with_marks_first([word for run in joined for word in run.words])
            fragments += map(Fragment.of, _cells(members, crossing))
    return fragments


def rows_of(fragments: Iterable[Fragment]) -> list[Line]:
    rows: list[Line] = []
    for fragment in sorted(fragments, key=lambda fragment: fragment.middle):
        first = rows[-1][0] if rows else None
        reach = first and 0.55 * min(max(first.size, fragment.size), 1.6 * min(first.size, fragment.size))
        if first and reach and fragment.middle - first.middle < reach and not (first.table or fragment.table):
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    return [sorted(row, key=lambda fragment: fragment.left) for row in rows]


def text_of(words: Sequence[Word]) -> str:
    """The words of a cell or of a highlight as one line, whichever way they are turned."""
    by_turn = groupby(sorted(words, key=lambda word: word.turns), lambda word: word.turns)
    return unwrap(line_text(row) for _, alike in by_turn for row in rows_of(fragments_of(list(alike))))


def line_text(line: Line) -> str:
    return _in_reading_order([fragment.text for fragment in line])


def _in_reading_order(texts: Sequence[str]) -> str:
    return " ".join(reversed(texts) if len(texts) > 1 and reads_right_to_left("".join(texts)) else texts)


def unwrap(lines: Iterable[str]) -> str:
    """One line of text, with the words that were hyphenated at a line's end made whole."""
    return _LINE_END.sub(lambda end: end[1] or "", "\n".join(lines)).replace("\n", " ")


def _grouped(items: Iterable[Placed], belongs: Callable[[Placed, Placed], bool]) -> list[list[Placed]]:
    groups: list[list[Placed]] = []
    for item in items:
        if groups and belongs(groups[-1][-1], item):
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def _extent(words: Sequence[Word]) -> Fragment:
    main = max(words, key=lambda word: len(word.text) * word.size**3)
    return Fragment("", words[0].left, max(word.right for word in words), main.baseline, main.size, words=words)


def _follows(before: Word, word: Word) -> bool:
    size, gap = max(before.size, word.size), word.left - before.right
    if is_right_to_left(word.text[0]) or is_right_to_left(before.text[-1]):
        return False
    # A subscript and a superscript start at the same place.
    is_stacked = abs(word.left - before.left) < 0.3 * size < abs(word.baseline - before.baseline)
    is_near = (gap > -0.5 * size or is_stacked) and gap < WIDEST_SPACE * size
    return is_near and abs(word.middle - before.middle) < 0.75 * size


def _touches(before: Fragment, fragment: Fragment) -> bool:
    """Text that is written over other text stays apart, unless that is the blank of a form."""
    size, gap = max(before.size, fragment.size), fragment.left - before.right
    return gap < 0.7 * size and (gap > -size or "__" in before.words[-1].text)


def _with_marks_first(words: list[Word]) -> list[Word]:
    """A vowel sign goes to the left of its letter, so as to follow it when the line is reversed."""
    for at, word in enumerate(words):
        is_sign = is_right_to_left(word.text[0]) and unicodedata.combining(word.text[0])
        if at and is_sign and (word.left + word.right) / 2 < words[at - 1].right:
            words[at - 1 : at + 1] = word, words[at - 1]
    return words


def _cells(words: list[Word], walls: Sequence[float]) -> Iterator[list[Word]]:
    """Part a run at rules, and at figures in a row, which in a tight table are as close together as words."""
    decimals = next((count for count, word in enumerate(reversed(words)) if not _DECIMAL.fullmatch(word.text)), None)
    trailing = len(words) if decimals is None else decimals
    start = 0
    for at, (before, word) in enumerate(pairwise(words), 1):
        gap = (word.left - before.right) / word.size
        is_walled = any(before.right - 1 < x < word.left + 1 for x in walls)
        is_trailing = trailing > 1 and at >= len(words) - trailing and gap > NARROWEST_SPACE and before.text != "±"
        is_after_leader = before.text.endswith("....") and word.text[0] != "."
        is_among_figures = gap > 0.45 and _FIGURE.fullmatch(word.text) and _FIGURE.fullmatch(before.text)
        if is_walled or is_trailing or is_after_leader or is_among_figures:
            yield words[start:at]
            start = at
    yield words[start:]


def _written(words: Sequence[Word]) -> str:
    texts, right = [], words[0].left
    for before, word in zip([None, *words], words, strict=False):
        gap = (word.left - right) / word.size
        is_apart = before and (word.spaced or _is_space(gap, before.text, word.text))
        texts.append(" " * bool(is_apart) + as_seen(word.text))
        right = max(right, word.right)
    parts = []
    for is_struck, run in groupby(zip(words, _shifts(words), texts, strict=True), lambda each: each[0].struck):
        shifted = groupby(run, lambda each: each[1])
        text = logical_order("".join(_shifted("".join(each[2] for each in group), shift) for shift, group in shifted))
        parts.append(struck(text.strip()) if is_struck else text.strip())
    return _in_reading_order(parts)


def _is_space(gap: float, before: str, after: str) -> bool:
    """The blank of a form and its value are apart however close they are, and so are words of two directions."""
    reversed_ends = is_right_to_left(before[-1]) + is_right_to_left(after[0])
    if "__" in before or (reversed_ends == 1 and (before[-1] + after[0]).isalpha()):
        return True
    return gap > (WIDEST_JOIN if reversed_ends == 2 else NARROWEST_SPACE)


def _shifted(text: str, shift: int) -> str:
    if not shift or len(text) > LONGEST_SHIFT or reads_right_to_left(text):
        return text
    return superscript(text) if shift > 0 else subscript(text)


def _shifts(words: Sequence[Word]) -> Iterator[int]:
    """For each word, 1 if it is raised and -1 if it is lowered. A footnote's mark is raised before its first word."""
    base = next((word for word in words[1:4] if word.size > 1.15 * words[0].size), words[0])
    base, shift = base if len(words[0].text) < 4 else words[0], 0
    for before, word in zip([words[0], *words], words, strict=False):
        rise, is_smaller = (base.baseline - word.baseline) / base.size, 0.4 < word.size / base.size < 0.93
        gap = (word.left - before.right) / base.size
        if word.recognised or before.text in {"☐", "☒"} or (gap > 0.4 and not shift):
            shift = 0
        elif 0.2 < rise < 0.8 and (is_smaller or (gap < NARROWEST_SPACE and word.text[-1].isdigit())):
            shift = 1
        else:
            least_drop = 0.08 if word.size > LARGEST_SCRIPT * base.size else 0.04
            shift = -1 if is_smaller and least_drop < -rise < 0.6 else 0
        base = base if shift else word
        yield shift
