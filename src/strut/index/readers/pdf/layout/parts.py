"""Group the lines of a page into headings, paragraphs and tables."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from typing import Literal

from strut.index.documents import Lines
from strut.index.readers.pdf.layout.fragments import Line, line_text, unwrap
from strut.index.readers.pdf.layout.page import View
from strut.index.readers.pdf.tables.aligned_tables import table_of, table_span
from strut.index.readers.pdf.tables.table import CAPTION, Table, is_figure

LONGEST_HEADING_WORDS = 16
NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*|[IVX]+(?=\.))\.? +[^\W\d]")
FIGURE_CAPTION = re.compile(
    r"(?:Figure|FIGURE|Fig\.|FIG\.|Chart|Algorithm|Listing|Abbildung|Abb\.|Figura|图) ?"
    r"[A-Z]?\d+(?:[-.]\d+)*[a-z]?(?:[.:](?!\d)| [A-Z–—-]|$)"
)
ITEM = re.compile(r"[•◦▪‣·*–☐☒☑-] |\[\d+\] |[⁰¹²³⁴-⁹]+ ?[A-Z]")

_CLAUSE = re.compile(r"(?:\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{2,4})[.)]|\d{1,2}(?:\.\d{1,2})+\.?) ")
_FIELD = re.compile(r"[A-Z][\w #/.'-]{0,30}: \S")


@dataclass
class Part:
    kind: Literal["heading", "paragraph", "margin", "table", "chart", "diagram"]
    lines: list[Line]
    first: int = 0
    """Lines are counted on each page, in reading order."""
    table: Table | None = None
    is_turned: bool = False
    """It runs another way than most of its page."""
    runs_over: bool = False
    """The rest of it is on the next page."""

    @property
    def span(self) -> Lines:
        return self.first, self.first + len(self.lines) - 1

    @property
    def text(self) -> str:
        return unwrap(map(line_text, self.lines))

    @property
    def is_caption(self) -> bool:
        opening = line_text(self.lines[0])
        return self.kind != "margin" and bool(CAPTION.match(opening) or FIGURE_CAPTION.match(opening))

    @property
    def is_recognised(self) -> bool:
        return any(cell.recognised for line in self.lines for cell in line)

    @property
    def labels(self) -> list[str]:
        """Of a chart or a diagram, which may have been taken for a ruled table."""
        cells = [cell for line in self.lines for cell in line]
        texts = (
            [text for row in cell.table.rows for text in row.cells] if cell.table else [cell.text] for cell in cells
        )
        return [text for text, _ in groupby(chain.from_iterable(texts)) if text]

    @property
    def size(self) -> float:
        return size_of(self.lines[0])


def size_of(line: Line) -> float:
    return max(line, key=lambda fragment: len(fragment.text)).size


def parts_of(view: View, body: float, margins: Collection[int]) -> list[Part]:
    """`body` is the size of the running text, and `margins` has the `id` of each header and footer."""
    lines = [line for line in view.lines if id(line) not in margins]
    parts = _with_panels(_grouped(lines, view, body), view, body)
    middle = sum(line[0].baseline for line in view.lines) / len(view.lines)
    for line in (line for line in view.lines if id(line) in margins):
        is_header = line[0].baseline < middle
        kind: Literal["heading", "margin"] = (
            "heading" if size_of(line) > 1.2 * body and _is_heading(line, body) else "margin"
        )
        at = sum(part.lines[0][0].baseline < line[0].baseline for part in parts[:3]) if is_header else len(parts)
        parts.insert(at, Part(kind, [line]))
    return parts


def _grouped(lines: Sequence[Line], view: View, body: float) -> list[Part]:
    parts: list[Part] = []
    for part in _tables_and_lines(lines, view, body):
        if parts and not part.table and not parts[-1].table and _continues(parts[-1], part):
            parts[-1].lines += part.lines
            if len(parts[-1].lines) > 3 or parts[-1].kind != part.kind:
                parts[-1].kind = "paragraph"
        else:
            parts.append(part)
    return parts


def _with_panels(parts: list[Part], view: View, body: float) -> list[Part]:
    """A panel's heading is not that of the text after it. One that is alone in the left margin is."""
    places = {(cell.left, cell.baseline): at for at, part in enumerate(parts) for line in part.lines for cell in line}
    placed = [((at, 0, 0.0), part) for at, part in enumerate(parts)]
    for panel in view.panels:
        own = _grouped(panel.lines, view, body)
        at = places.get((panel.beside.left, panel.beside.baseline), len(parts))
        for part in own:
            if part.kind == "heading" and not (panel.is_before and len(own) == 1):
                part.kind = "paragraph"
            placed.append(((at, -1 if panel.is_before else 1, panel.lines[0][0].baseline), part))
    return [part for _, part in sorted(placed, key=lambda pair: pair[0])]


def _tables_and_lines(lines: Sequence[Line], view: View, body: float) -> Iterator[Part]:
    def single_lines(start: int, end: int) -> Iterator[Part]:
        for at in range(start, end):
            if table := lines[at][0].table:
                yield Part("table", [lines[at]], table=table)
            else:
                yield Part("heading" if _is_heading(lines[at], body) else "paragraph", [lines[at]])

    done = at = 0
    while at < len(lines):
        if span := table_span(lines, at, done):
            yield from single_lines(done, span.start)
            members = list(lines[span.start : span.stop])
            yield Part("table", members, table=table_of(members, view.rules))
            done = span.stop
        at = max(done, at + 1)
    yield from single_lines(done, len(lines))


def _is_heading(line: Line, body: float) -> bool:
    text, size = line_text(line), size_of(line)
    is_larger = size > (1.3 if line[0].recognised else 1.12) * body
    stands_out = is_larger or (all(fragment.bold for fragment in line) and size > 0.95 * body)
    stands_out = stands_out or (text.isupper() and NUMBERED.match(text) is not None)
    is_words = sum(map(str.isalpha, text)) > max(2, len(text.lstrip("0123456789. ")) / 2)
    is_short = len(line) <= 2 and text.count(" ") < LONGEST_HEADING_WORDS
    states_figure = re.search(r"[$€£] ?\d|: \S*\d", text) is not None
    return (
        stands_out
        and is_words
        and is_short
        and text[-1] not in ".,;"
        and not (states_figure or FIGURE_CAPTION.match(text))
    )


def _is_wrapped(above: Line, line: Line) -> bool:
    return above[-1].right >= line[-1].right - 2 * size_of(line)


def _continues(current: Part, part: Part) -> bool:
    above, line = current.lines[-1], part.lines[0]
    size, text, before = size_of(line), line_text(line), line_text(above)
    step = line[0].baseline - above[0].baseline
    is_ended = before.rstrip('”’")⁰¹²³⁴⁵⁶⁷⁸⁹')[-1:] in ".!?:;" or before.endswith(("; and", "; or"))
    if (_CLAUSE.match(text) and is_ended) or (_FIELD.match(text) and _FIELD.match(before) and len(current.lines) == 1):
        return False
    if len(above) > 1 and is_figure(above[-1].text) and len(line) > 1:
        return False
    mid_sentence = text[0].islower() and before[-1] not in ".!?:"
    is_resized = abs(size - size_of(above)) > (0.3 if line[0].recognised else 0.15) * size
    if is_resized or ITEM.match(text) or (part.is_caption and step > 1.5 * size):
        return mid_sentence and abs(step) < 1.6 * size
    if current.is_caption and not 0 < step < 1.4 * size:
        return (
            mid_sentence
            and 0 < step < 2.6 * size
            and abs(line[0].left - above[0].left) < 1
            and _is_wrapped(above, line)
        )
    if current.is_caption and not is_ended and _is_wrapped(above, line):
        return True
    if current.kind != part.kind or (part.kind == "heading" and NUMBERED.match(text)):
        return mid_sentence and 0 < step < 1.6 * size
    if mid_sentence:
        # A footnote that began in the column before has no mark, and may be only a little smaller than the text.
        is_note = step > 1.6 * size and size < 0.93 * size_of(above) and not line[0].recognised
        return step < 2.6 * size and not is_note
    steps = (after[0].baseline - one[0].baseline for one, after in pairwise(current.lines[-3:]))
    is_full = not is_ended and _is_wrapped(above, line) and len(before) > 30
    usual = min((step for step in steps if step > 0), default=(2 if is_full else 1.4) * size)
    is_indented = line[0].left > above[0].left + size / 2 and before[-1] in ".!?:。"
    return 0 < step < max(usual, size) * 1.25 and not is_indented
