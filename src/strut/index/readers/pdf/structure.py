"""Make a document of pages: give headings their levels and tables their captions, and carry tables over pages."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from strut.index.documents import Kind
from strut.index.readers.document_builders import Transcript
from strut.index.readers.pdf.layout.figures import with_figures
from strut.index.readers.pdf.layout.fragments import line_text
from strut.index.readers.pdf.layout.interruptions import join_over_pages, rejoined
from strut.index.readers.pdf.layout.margins import margins_of
from strut.index.readers.pdf.layout.page import Page
from strut.index.readers.pdf.layout.parts import NUMBERED, Part, parts_of, size_of
from strut.index.readers.pdf.tables.table import CAPTION, Table
from strut.index.readers.table_shape import INNER_TABLE

MOST_NOTES_BELOW = 3

_LEADER = re.compile(r"(?:\. ?){8} ?(?:(\d{1,4})|[ivx]+)(?=$|, | [^\W\d]{4}| \d+\.)")
_CONTINUED = re.compile(r"\bcont(?:inued|['’]d|\.)", re.IGNORECASE)


def transcribe(pages: Sequence[Page], transcript: Transcript) -> None:
    body = _body_size(pages)
    parted = _parted(pages, body)
    for number, parts in enumerate(parted, 1):
        _place_tables(parts, number, len(pages))
        _share_headers(parts)
    _join_tables(parted)
    levels = _levels_by_size(part for parts in parted for part in parts)
    largest = max((size_of(line) for view in pages[0].views[:1] for line in view.lines), default=0)
    for transcript.page, (page, parts) in enumerate(zip(pages, parted, strict=True), 1):
        # Nothing comes between the halves of a paragraph.
        half = parts.pop() if parts and parts[-1].runs_over else None
        for part in parts:
            transcript.recognised = part.is_recognised
            if part.table:
                _write_table(part.table, transcript)
            elif part.kind in {"chart", "diagram"}:
                # Without its lines and bars, the numbers of a chart state nothing.
                kind: Kind = "label" if part.kind == "chart" else "prose"
                transcript.add(kind, f"[Figure] {' | '.join(part.labels)}", part.span)
            elif _points_to_pages(part, len(pages)):
                transcript.add("label", part.text, part.span)
            elif part.kind == "heading":
                is_title = transcript.page == 1 and part.size == largest > 1.2 * body
                transcript.heading(1 if is_title else _level(part, body, levels), part.text, part.span)
            else:
                transcript.add("prose", part.text, part.span)
        transcript.recognised = False
        for line, note in enumerate(page.notes, sum(view.height for view in page.views) + 1):
            transcript.add("prose", note, (line, line))
        if half:
            transcript.recognised = half.is_recognised
            transcript.add("prose", half.text, half.span)


def _write_table(table: Table, transcript: Transcript) -> None:
    if any(cell not in {"", INNER_TABLE} for row in table.rows for cell in row.cells):
        transcript.table(table.caption, table.grid_rows(), headed=bool(table.header))
    for inner in table.inner:
        _write_table(inner, transcript)


def _body_size(pages: Sequence[Page]) -> float:
    sizes: Counter[float] = Counter()
    for fragment in (fragment for page in pages for view in page.views for line in view.lines for fragment in line):
        sizes[fragment.size] += len(fragment.text) or 200
    return max(sizes, key=sizes.__getitem__, default=10)


def _parted(pages: Sequence[Page], body: float) -> list[list[Part]]:
    margins = list(margins_of([page.views[0].lines if page.views else [] for page in pages]))
    kept, repeats = ({id(margin.line) for margin in margins if margin.is_repeat == value} for value in (False, True))
    parted: list[list[Part]] = []
    for page in pages:
        parts: list[Part] = []
        parted.append(parts)
        for view in page.views:
            if lines := [line for line in view.lines if id(line) not in repeats]:
                found = rejoined(with_figures(parts_of(replace(view, lines=lines), body, kept), body), body)
                parts += [replace(part, is_turned=view is not page.views[0]) for part in found]
    join_over_pages(parted, body)
    for parts in parted:
        _number_lines(parts)
    return parted


def _number_lines(parts: Sequence[Part]) -> None:
    """Headers and footers are not counted."""
    first = 1
    for part in parts:
        part.first = first
        first += 0 if part.kind == "margin" else len(part.lines)


def _points_to_pages(part: Part, pages: int) -> bool:
    """Whether it is part of a table of contents or an index, which matches many queries but states nothing."""
    numbers = [int(match[1] or 0) for line in part.lines if (match := _LEADER.search(line_text(line)))]
    return 2 * len(numbers) >= len(part.lines) and max(numbers) <= pages


def _place_tables(parts: list[Part], page: int, pages: int) -> None:
    """Each takes its caption out of the page's parts, with a line below that, such as "(in millions)"."""
    for part in parts:
        if part.table:
            part.table = None if _points_to_pages(part, pages) else part.table.placed(page, part.first)
    taken: set[int] = set()
    for at, caption in _captions(parts).items():
        if table := parts[at].table:
            between = [part.text for part in parts[caption + 1 : at] if len(part.lines) <= 2]
            table.caption = " ".join([parts[caption].text, *between])
            taken.update(range(caption, caption + 1 + len(between)))
    parts[:] = [part for at, part in enumerate(parts) if at not in taken]


def _share_headers(parts: Sequence[Part]) -> None:
    """A table may be interrupted by a line or two that name the rows below."""
    tables = [(at, part.table) for at, part in enumerate(parts) if part.table]
    for (start, above), (end, below) in pairwise(tables):
        if sum(len(part.lines) for part in parts[start + 1 : end]) <= 2 and not below.caption:
            below.borrow_header(above)


def _join_tables(parted: Sequence[list[Part]]) -> None:
    """A table at the top of a page may continue the one that ended the page before."""
    open_table: Table | None = None
    for parts in parted:
        content = [
            part for part in parts if part.kind != "margin" and (part.table or not _CONTINUED.search(part.text[:200]))
        ]
        first = content[0].table if content else None
        is_uncaptioned = first and (not first.caption or _CONTINUED.search(first.caption))
        if open_table and first and is_uncaptioned and open_table.takes_over(first):
            parts[:] = [part for part in parts if part is not content[0]]
            content[0].table = open_table
        open_table = _last_table(content)


def _last_table(parts: Sequence[Part]) -> Table | None:
    """If nothing follows it but notes in small print, or a lone line such as a footer."""
    for below, part in enumerate(reversed(parts[-MOST_NOTES_BELOW - 1 :])):
        if part.table:
            notes = parts[len(parts) - below :]
            is_last = all(
                note.size < 0.95 * part.size or (len(note.lines) == 1 and note.kind != "heading") for note in notes
            )
            return part.table if is_last else None
    return None


def _levels_by_size(parts: Iterable[Part]) -> dict[float, int]:
    """The level that numbered headings of each size most often have."""
    headings = (part for part in parts if part.kind == "heading" and not _LEADER.search(part.text))
    numbered = ((part, NUMBERED.match(part.text)) for part in headings)
    counts = Counter((part.size, 2 + number[1].count(".")) for part, number in numbered if number)
    return dict(pair for pair, _ in reversed(counts.most_common()))


def _level(heading: Part, body: float, by_size: Mapping[float, int]) -> int:
    """An unnumbered heading gets the level of the numbered headings of its size, or one below the larger ones."""
    if numbered := NUMBERED.match(heading.text):
        return 2 + numbered[1].count(".")
    if (size := heading.size) <= 1.12 * body:
        return 6
    return by_size.get(size) or max((level + 1 for larger, level in by_size.items() if larger > size), default=2)


def _captions(parts: Sequence[Part]) -> dict[int, int]:
    """For each table, its caption: above or below, whichever suits more of the page's tables, or else is nearer."""
    named = {at for at, part in enumerate(parts) if not part.table and CAPTION.match(part.text)}
    tables = {at for at, part in enumerate(parts) if part.table}

    def on_side(side: int) -> dict[int, int]:
        near = ((table, table + side * step) for step in (2, 1) for table in tables)
        return {
            table: caption for table, caption in near if caption in named and caption - side not in tables - {table}
        }

    def gaps(captions: dict[int, int]) -> float:
        return sum(
            abs(parts[max(pair)].lines[0][0].baseline - parts[min(pair)].lines[-1][0].baseline)
            for pair in captions.items()
        )

    return min(on_side(-1), on_side(1), key=lambda captions: (-len(captions), gaps(captions)))
