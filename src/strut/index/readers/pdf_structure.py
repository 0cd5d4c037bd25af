"""Find headings, paragraphs and tables among the lines of a PDF. Lines are counted on each page, in reading order."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Literal

from strut.index.documents import Lines
from strut.index.readers.document_builders import Transcript
from strut.index.readers.pdf_layout import CAPTION, Line, unwrap
from strut.index.readers.pdf_tables import blocks_of, cells_of, has_header, table_height

LONGEST_HEADING_WORDS = 16

_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*|[IVX]+(?=\.))\.? +[^\W\d]")
_BULLET = re.compile(r"[•◦▪‣·*–-] |\[\d+\] ")
_LEADER = re.compile(r"(?:\. ?){8} ?(?:(\d{1,4})|[ivx]+)(?=$|, | [^\W\d]{4}| \d+\.)")
_PAGE_NUMBER = re.compile(r"\W*(?:page )?\d{1,4}(?: (?:of|/) \d+)?\W*", re.IGNORECASE)


@dataclass
class _Part:
    kind: Literal["heading", "paragraph", "table"]
    lines: list[Line]
    first: int

    @property
    def span(self) -> Lines:
        return self.first, self.first + len(self.lines) - 1

    @property
    def text(self) -> str:
        return unwrap(map(_text, self.lines))

    def points_to_pages(self, pages: int) -> bool:
        """Whether it is part of a table of contents or an index, which matches many queries but states nothing."""
        numbers = [int(match[1] or 0) for line in self.lines if (match := _LEADER.search(_text(line)))]
        return 2 * len(numbers) >= len(self.lines) and max(numbers) <= pages


def transcribe(pages: Sequence[list[Line]]) -> Transcript:
    sizes: Counter[float] = Counter()
    for fragment in (fragment for page in pages for line in page for fragment in line):
        sizes[fragment.size] += len(fragment.text)
    body = max(sizes, key=sizes.__getitem__)
    transcript = Transcript()
    parted = [list(_parts(lines, body)) for lines in _without_margins(pages)]
    numbered = _levels_by_size(part for parts in parted for part in parts)
    for transcript.page, parts in enumerate(parted, 1):
        captions = _captions(parts)
        for index, part in enumerate(parts):
            if part.points_to_pages(len(pages)):
                transcript.add("label", part.text, part.span)
            elif part.kind == "table":
                caption = parts[captions[index]].text if index in captions else ""
                for first, block in blocks_of(part.lines):
                    rows = [(cells, (part.first + first + at,) * 2) for at, cells in cells_of(block)]
                    transcript.table(caption, rows, headed=has_header(block))
            elif part.kind == "heading" and index not in captions.values():
                sizes_here = (_size(line) for other in parts for line in other.lines)
                is_title = transcript.page == 1 and _size(part.lines[0]) == max(sizes_here) > 1.2 * body
                transcript.heading(1 if is_title else _level(part, body, numbered), part.text, part.span)
            elif part.kind == "paragraph" and index not in captions.values():
                transcript.add("prose", part.text, part.span)
    return transcript


def _text(line: Line) -> str:
    return " ".join(fragment.text for fragment in line)


def _size(line: Line) -> float:
    return max(line, key=lambda fragment: len(fragment.text)).size


def _without_margins(pages: Sequence[list[Line]]) -> Iterator[list[Line]]:
    """Drop page numbers, and running headers and footers."""
    edges = [[edge(page, key=lambda line: line[0].top) for edge in (min, max) if page] for page in pages]
    # What a page of a few lines repeats may be all that it has to say.
    is_full = [len(page) > 3 for page in pages]
    repeats = Counter(shape for edge_lines in compress(edges, is_full) for shape in set(map(_shape, edge_lines)))
    # A header that names its chapter changes too often for that, but its number keeps step with the page's.
    repeats.update(
        shape
        for at, edge_lines in compress(enumerate(edges), is_full)
        for shape in {_step(line, at) for line in edge_lines}
        if shape
    )
    for at, (page, edge_lines) in enumerate(zip(pages, edges, strict=True)):
        often = max(3, len(pages) / 3)
        running = [line for line in edge_lines if max(repeats[_shape(line)], repeats[_step(line, at)]) >= often]
        dropped = running + [line for line in edge_lines if is_full[at] and _PAGE_NUMBER.fullmatch(_text(line))]
        yield [line for line in page if not any(line is other for other in dropped)]


def _shape(line: Line) -> str:
    """A key for repeated lines: the text without a page number at either end, and its height on the page."""
    return f"{re.sub(r'^[0-9]+|[0-9]+( of [0-9]+)?$', '', _text(line))} {line[0].top:.0f}"


def _step(line: Line, page: int) -> str:
    """A key for running headers: the difference between the page's index and a number at one end of the line."""
    ends = (fragment.text.strip() for fragment in (line[0], line[-1]) if len(line) > 1)
    return next((f"{int(end) - page:+} at {line[0].top:.0f}" for end in ends if re.fullmatch("[0-9]{1,4}", end)), "")


def _parts(lines: list[Line], body: float) -> Iterator[_Part]:
    current: _Part | None = None
    at = 0
    while at < len(lines):
        height = table_height(lines, at)
        kind: Literal["heading", "paragraph", "table"] = "heading" if _is_heading(lines[at], body) else "paragraph"
        part = _Part("table" if height else kind, lines[at : at + (height or 1)], at + 1)
        at += len(part.lines)
        if current and part.kind != "table" and current.kind != "table" and _continues(current, part):
            current.lines += part.lines
            if len(current.lines) > 3 or current.kind != part.kind:
                current.kind = "paragraph"
        else:
            if current:
                yield current
            current = part
    if current:
        yield current


def _is_heading(line: Line, body: float) -> bool:
    text = _text(line)
    stands_out = _size(line) > 1.12 * body or (all(fragment.bold for fragment in line) and _size(line) > 0.95 * body)
    stands_out = stands_out or (text.isupper() and _NUMBERED.match(text) is not None)
    is_words = sum(map(str.isalpha, text)) > max(2, len(text.lstrip("0123456789. ")) / 2)
    is_short = len(line) <= 2 and text.count(" ") < LONGEST_HEADING_WORDS
    return stands_out and is_words and is_short and text[-1] not in ".,;"


def _continues(current: _Part, part: _Part) -> bool:
    above, line = current.lines[-1], part.lines[0]
    size, text, before = _size(line), _text(line), _text(above)
    step = line[0].top - above[0].top
    mid_sentence = text[0].islower() and before[-1] not in ".!?:"
    if abs(size - _size(above)) > 0.15 * size or _BULLET.match(text) or (CAPTION.match(text) and step > 1.5 * size):
        return mid_sentence and abs(step) < 1.6 * size
    if current.kind != part.kind or (part.kind == "heading" and _NUMBERED.match(text)):
        return mid_sentence and 0 < step < 1.6 * size
    if mid_sentence:
        return step < 2.6 * size
    usual = min(
        (after[0].top - one[0].top for one, after in pairwise(current.lines[-3:]) if after[0].top > one[0].top),
        default=1.4 * size,
    )
    is_indented = line[0].left > above[0].left + size / 2 and before[-1] in ".!?:"
    return 0 < step < max(usual, size) * 1.25 and not is_indented


def _levels_by_size(parts: Iterable[_Part]) -> dict[float, int]:
    """The level that numbered headings of each size most often have."""
    headings = (part for part in parts if part.kind == "heading" and not _LEADER.search(part.text))
    numbered = ((part, _NUMBERED.match(part.text)) for part in headings)
    counts = Counter((_size(part.lines[0]), 2 + number[1].count(".")) for part, number in numbered if number)
    return dict(pair for pair, _ in reversed(counts.most_common()))


def _level(heading: _Part, body: float, by_size: Mapping[float, int]) -> int:
    """An unnumbered heading gets the level of the numbered headings of its size, or one below the larger ones."""
    if numbered := _NUMBERED.match(heading.text):
        return 2 + numbered[1].count(".")
    if (size := _size(heading.lines[0])) <= 1.12 * body:
        return 6
    return by_size.get(size) or max((level + 1 for larger, level in by_size.items() if larger > size), default=2)


def _captions(parts: Sequence[_Part]) -> dict[int, int]:
    """For each table, its caption: above or below, whichever suits more of the page's tables, or else is nearer."""
    named = {at for at, part in enumerate(parts) if part.kind != "table" and CAPTION.match(part.text)}
    tables = [at for at, part in enumerate(parts) if part.kind == "table"]

    def on_side(side: int) -> dict[int, int]:
        near = ((table, table + side * step) for step in (2, 1) for table in tables)
        return {
            table: caption for table, caption in near if caption in named and caption - side not in {*tables} - {table}
        }

    def gaps(captions: dict[int, int]) -> float:
        return sum(
            abs(parts[max(pair)].lines[0][0].top - parts[min(pair)].lines[-1][0].top) for pair in captions.items()
        )

    return min(on_side(-1), on_side(1), key=lambda captions: (-len(captions), gaps(captions)))
