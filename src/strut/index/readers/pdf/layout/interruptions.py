"""Put together a paragraph that a figure, a table, a footnote or the end of a page interrupts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from strut.index.readers.pdf.layout.fragments import Line, line_text
from strut.index.readers.pdf.layout.parts import ITEM, NUMBERED, Part
from strut.index.readers.pdf.layout.reading_order import is_prose

_FINISHED = re.compile(r"""[.!?:;。！？]["'”’)\]」]*[⁰¹²³⁴-⁹*†∗]*$""")
_LETTERED = re.compile(r"\(?(?:[a-z]|[ivx]{2,4})[.)] ")
_BROKEN_WORD = re.compile(r" ([^\W\d]*[a-zß-ÿа-я])-$")
_REST_OF_WORD = re.compile(r"[a-zß-ÿа-я]+(?![\w-])")


def rejoined(parts: Sequence[Part], body: float) -> list[Part]:
    """The parts of one page, with what interrupted a paragraph after it. `body` is the size of the running text."""
    text = _RunningText(parts, body)
    whole: list[Part] = []
    last: int | None = None
    for part in parts:
        if last is not None and text.resumes(part, whole[last]) and _is_interrupted(whole[last:], part):
            whole[last].lines += part.lines
            _demote_headings(whole[last + 1 :])
            continue
        if text.includes(part):
            last = len(whole)
        whole.append(part)
    return whole


def join_over_pages(pages: Sequence[list[Part]], body: float) -> None:
    """Make the halves of a paragraph the last part of one page and the first of the next, so that each keeps its page."""
    for before, after in pairwise(pages):
        text = _RunningText([*before, *after], body)
        end = next((at for at in reversed(range(len(before))) if text.includes(before[at])), None)
        start = next((at for at, part in enumerate(after) if text.includes(part)), None)
        if end is None or start is None or not text.resumes(after[start], before[end]):
            continue
        below, above = before[end + 1 :], after[:start]
        may_be_one_table = all(any(part.table for part in parts) for parts in (below, above))
        if not may_be_one_table and _are_floats(below, body) and _are_floats(above, body):
            _demote_headings([*below, *above])
            before.append(replace(before.pop(end), runs_over=True))
            after.insert(0, after.pop(start))
            _move_broken_word(before[-1], after[0])


class _RunningText:
    def __init__(self, parts: Sequence[Part], size: float) -> None:
        self._size = size
        lines = (line for part in parts if self._has_its_size(part) for line in part.lines)
        self._width = median([_width(line) for line in lines if any(map(is_prose, line))] or [0])

    def includes(self, part: Part) -> bool:
        """With its headings. Code in a figure may be of the same size, but its lines do not fill the column."""
        if part.kind == "heading":
            return part.size > 0.95 * self._size and NUMBERED.match(part.text) is not None
        if not self._has_its_size(part) or part.is_caption:
            return False
        return 2 * sum(map(self._is_full, part.lines)) >= len(part.lines) or part.text.endswith(".")

    def resumes(self, part: Part, start: Part) -> bool:
        """A name may come next as well as a small letter, if both are justified and the second is not indented."""
        if not (part.kind == start.kind == "paragraph" and self.includes(part) and self._is_full(start.lines[-1])):
            return False
        if _FINISHED.search(line_text(start.lines[-1])) or ITEM.match(part.text) or _LETTERED.match(part.text):
            return False
        if part.text[0].islower():
            return True
        if min(len(start.lines), len(part.lines)) < 2 or part.lines[0][0].bold or NUMBERED.match(part.text):
            return False
        is_justified = abs(start.lines[-1][-1].right - start.lines[-2][-1].right) < 1
        return is_justified and abs(part.lines[0][0].left - part.lines[1][0].left) < 1

    def _has_its_size(self, part: Part) -> bool:
        leeway = 0.2 if part.is_recognised else 0.04
        return part.kind == "paragraph" and not part.is_turned and abs(part.size / self._size - 1) < leeway

    def _is_full(self, line: Line) -> bool:
        return any(map(is_prose, line)) and _width(line) > 0.75 * self._width


def _width(line: Line) -> float:
    return line[-1].right - line[0].left


def _is_interrupted(parts: Sequence[Part], rest: Part) -> bool:
    """A formula or a piece of code in mid-sentence is no interruption. It has no caption, and the text goes on below."""
    start, *between = parts
    is_next_column = rest.lines[0][0].left > start.lines[-1][-1].right
    return any(part.is_caption for part in between) or (is_next_column and _are_floats(between, start.size))


def _are_floats(parts: Sequence[Part], body: float) -> bool:
    """Whether they are no part of the sentence around them: they have a caption, or are notes, or are turned."""
    loose = (part for part in parts if part.kind not in {"margin", "chart"} and not part.is_turned)
    return any(part.is_caption for part in parts) or all(part.size < 0.96 * body and not part.table for part in loose)


def _demote_headings(parts: Sequence[Part]) -> None:
    """No section begins in mid-sentence, so these are the titles of figures."""
    for part in parts:
        if part.kind == "heading":
            part.kind = "paragraph"


def _move_broken_word(start: Part, rest: Part) -> None:
    end, opening = start.lines[-1][-1], rest.lines[0][0]
    if (broken := _BROKEN_WORD.search(end.text)) and _REST_OF_WORD.match(opening.text):
        start.lines[-1] = [*start.lines[-1][:-1], replace(end, text=end.text[: broken.start()])]
        rest.lines[0] = [replace(opening, text=broken[1] + opening.text), *rest.lines[0][1:]]
