"""Whole units of a document: the paragraph, the procedure, the question with its answer, the table, the function.

Search finds chunks, which are cut to fit the embedder. What is read is a unit, whose sources are still the index's
excerpts, so that a citation points at exact lines.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from strut.evidence.operator_rows import Row, Source
from strut.index import Hit, Origin
from strut.index.storage.document_store import DocumentStore
from strut.index.text.strip_markup import plain

BYTES_PER_TOKEN = 4
SHORTEST = 300
"""Characters under which a paragraph is read with the next one of its section."""
LONGEST = 1600
LONGEST_CODE = 4000

_ITEM = re.compile(r"(?:\A|\n)[ \t>]*(?P<marker>[-*+•]|\d{1,3}[.)]|#\.)[ \t]+\Z")
_LINE_BREAK = re.compile(r"\n\n*([ \t]{0,40}(?:[-*+]|\d{1,3}[.)]) )|\n\n")
_HEADING = re.compile(r"\s*(?:#{1,6} |[-=~^*|: ]+$)")


@dataclass(frozen=True)
class Piece:
    """An excerpt, with what stands between it and the one before."""

    source: Source
    before: str | None
    """Spacing, a list's marker, labels and headings. `None` at the start of a chunk, unless that is indented code."""
    headings: tuple[str, ...]
    """The source's section, less its lead-ins and its table's header."""

    @property
    def marker(self) -> str:
        item = _ITEM.search((self.before or "")[-80:])
        return item["marker"] if item else ""


class Units:
    """The units of indexed documents. Valid as long as its store is."""

    def __init__(self, store: DocumentStore) -> None:
        self._store = store
        self.of: Callable[[Origin], list[Row]] = cache(self._of)
        """All of a document's units, in reading order."""
        self._pieces = cache(self._pieces_of)
        self._by_source = cache(self._index_by_source)

    def overlapping(self, row: Row) -> list[Row]:
        """The units that have any of the row's sources, each with the row's score."""
        if not row.origin:
            return []
        units, positions = self.of(row.origin), self._by_source(row.origin)
        found = sorted({positions[source] for source in row.sources if source in positions})
        return [units[at].but(score=row.score) for at in found]

    def widened(self, unit: Row, tokens: int) -> Row:
        """The largest section around the unit that has at most so many tokens, or else the unit and what follows it."""
        origin = unit.sources[0].origin
        units, at = self.of(origin), self._by_source(origin)[unit.sources[0]]
        headings, chosen = self.pieces(unit)[0].headings, []
        # A function's neighbours in its class are seldom about the same thing.
        outermost = len(headings) if all(source.kind == "code" for source in unit.sources) else 1
        for depth in range(len(headings), max(outermost, 1) - 1, -1):
            section = _section(units, at, headings[:depth])
            if tokens_in(section) > tokens:
                break
            chosen = section
        if not chosen:
            section = _section(units, at, headings)
            chosen = first_within(section[section.index(units[at]) :], tokens)
        return unit.but(sources=tuple(source for part in chosen for source in part.sources))

    def pieces(self, row: Row) -> list[Piece]:
        """A source that has left the index, or is part of an excerpt, stands on a line of its own."""
        return [
            self._pieces(source.origin).get(source) or Piece(source, None, source.section) for source in row.sources
        ]

    def as_written(self, row: Row) -> str:
        """The row's text with its paragraphs, numbering and indentation, and without links' targets or emphasis."""
        if row.text or row.fields or not row.sources:
            return row.in_context(titled=False)
        pieces = self.pieces(row)
        parts = (_written(piece, before) for before, piece in zip([None, *pieces], pieces, strict=False))
        return "".join(parts).strip("\n")

    def _pieces_of(self, origin: Origin) -> dict[Source, Piece]:
        return {piece.source: piece for hit in self._store.passages(origin) for piece in _pieces_in(hit)}

    def _of(self, origin: Origin) -> list[Row]:
        units: list[list[Piece]] = []
        size = 0
        for piece in self._pieces(origin).values():
            longest = LONGEST_CODE if piece.source.kind == "code" else LONGEST
            size += len(piece.source.quote)
            if units and size <= longest and _belongs(piece, units[-1], size - len(piece.source.quote)):
                units[-1].append(piece)
            else:
                units.append([piece])
                size = len(piece.source.quote)
        return [Row(sources=tuple(piece.source for piece in unit)) for unit in units]

    def _index_by_source(self, origin: Origin) -> dict[Source, int]:
        return {source: at for at, unit in enumerate(self.of(origin)) for source in unit.sources}


def tokens_in(rows: Sequence[Row]) -> int:
    """About how many tokens a model reads in these rows, with the line that says where each is from."""
    texts = ("".join([*(source.quote for source in row.sources), row.text, row.facts]) for row in rows)
    return sum(len(text.encode(errors="replace")) // BYTES_PER_TOKEN + 10 for text in texts)


def first_within(rows: Sequence[Row], tokens: int) -> list[Row]:
    """The first rows that have at most so many tokens together, and at least one."""
    for count, row in enumerate(rows):
        if (tokens := tokens - tokens_in([row])) < 0 and count:
            return list(rows[:count])
    return list(rows)


def without_repeats(rows: Sequence[Row]) -> list[Row]:
    """Each source once: a row that repeats an earlier one is dropped, and one that contains it takes its place."""
    kept: list[Row] = []
    holder: dict[Source, int] = {}
    for row in rows:
        earlier = sorted({holder[source] for source in row.sources if source in holder})
        fresh = tuple(source for source in row.sources if source not in holder)
        if row.text:
            # Words of its own, such as a query's result, say more than its sources do.
            kept += [] if row in kept else [row]
        elif earlier and fresh and set(kept[earlier[0]].sources) <= set(row.sources):
            whole = tuple(source for source in row.sources if holder.get(source, earlier[0]) == earlier[0])
            kept[earlier[0]] = kept[earlier[0]].but(sources=whole)
            holder |= dict.fromkeys(whole, earlier[0])
        elif fresh or not row.sources:
            holder |= dict.fromkeys(fresh, len(kept))
            kept.append(row.but(sources=fresh))
    return kept


def _pieces_in(hit: Hit) -> Iterator[Piece]:
    end = 0
    for excerpt in hit.excerpts:
        before = hit.text[end : excerpt.start] or (f"\n{excerpt.indent}" if excerpt.indent else None)
        yield Piece(Source.of(hit, excerpt), before, tuple(hit.section))
        end = excerpt.end


def _section(units: Sequence[Row], at: int, headings: tuple[str, ...]) -> list[Row]:
    def is_under(source: Source) -> bool:
        return source.section[: len(headings)] == headings and (bool(headings) or not source.section)

    def is_inside(position: int) -> bool:
        return 0 <= position < len(units) and is_under(units[position].sources[0])

    first = last = at
    while is_inside(first - 1):
        first -= 1
    while is_inside(last + 1):
        last += 1
    return list(units[first : last + 1])


def _belongs(piece: Piece, unit: Sequence[Piece], size: int) -> bool:
    source, previous = piece.source, unit[-1].source
    if source.cut in {"start", "both"}:
        return True
    if piece.headings != unit[0].headings or source.part != previous.part:
        return False
    goes_on = source.lines[0] <= previous.lines[1] + 1 or previous.quote.rstrip("*_ ").endswith(("?", ":", "？", "："))
    in_list = piece.marker or (piece.before is None and any(member.marker for member in unit[-3:]))
    return bool(size < SHORTEST or goes_on or in_list or source.kind != "prose" or source.leads)


def _written(piece: Piece, previous: Piece | None) -> str:
    source = piece.source
    *above, indent = (piece.before or "\n").split("\n")
    if previous and not above:
        return f" {source.wording}"
    is_first = previous is None
    labels = [line for line in above if line.strip() and not (is_first and _is_heading(line, piece))]
    # A row is shown with its columns' names, so its table's header is left out.
    labels = [plain(line) for line in labels if re.search(r"\w", line) and source.headings == source.section]
    if is_first and not labels:
        labels = [f"{lead}:" for lead in source.headings[len(piece.headings) :]]
    if source.kind == "code":
        text = indent + source.quote
    else:
        text = (indent if piece.marker else "") + (source.wording if source.kind == "row" else _prose(source))
    return "\n".join(["", *labels, text])


def _prose(source: Source) -> str:
    """A paragraph is one line. A short list that was indexed with its lead-in keeps a line for each item."""
    first, *rest = _LINE_BREAK.split(source.quote)
    if not rest:
        return source.wording
    lines = (f"{marker or ''}{plain(text)}" for marker, text in zip(rest[::2], rest[1::2], strict=True))
    return "\n".join([plain(first), *lines])


def _is_heading(line: str, piece: Piece) -> bool:
    return bool(_HEADING.match(line)) or plain(line) in (*piece.headings, piece.source.title)
