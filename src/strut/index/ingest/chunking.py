"""Cut a document into chunks that stay under one heading, fit an embedder, and know their lines."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby

from strut.base.safe_text import sha256
from strut.index.documents import Block, Chunk, Document, Excerpt, cut_at
from strut.index.text.sentences import sentence_spans
from strut.index.text.token_estimate import estimate_tokens

EXCERPT_CHARACTERS = 400
"""Neighbouring sentences are quoted together up to this length, so that "it" and "this" keep their meaning."""
CHUNK_TOKENS = 254
CAPTION_TOKENS = 80
LONGEST_FORMER_CHUNK = 5000
LONGEST_INDENT = 200
LONGEST_WORD_RUN = 2000

Span = tuple[int, int]

_LINE = re.compile(r"\S[^\n]*")
_WORD = re.compile(r"\S+")


def caption(title: str, headings: Sequence[str]) -> str:
    """The title and headings that are indexed with a chunk, to give its context."""
    text = " > ".join(filter(None, [title, *headings]))
    while estimate_tokens(text) > CAPTION_TOKENS:
        keep = len(text) * 2 // 5
        text = f"{text[:keep]} {text[-keep:]}"
    return text


def chunk(document: Document, former: Collection[bytes] = ()) -> Iterator[Chunk]:
    """Every block lands in a chunk, and each chunk with its caption has at most `CHUNK_TOKENS`, by estimate.

    A chunk whose hash is in `former` is cut as it was, whatever its size, so that citations of it outlive a rebuild.
    """
    for section in _sections(document.blocks):
        headings = section[-1].headings
        cutter = _Cutter(document, CHUNK_TOKENS - estimate_tokens(caption(document.title, headings)))
        pieces = [piece for block in section for piece in cutter.split(block)]
        done = 0
        for first, last in _former_runs(document.text, pieces, former) if former else ():
            for run in (*cutter.pack(pieces[done:first]), pieces[first:last]):
                yield _chunk(document.text, run, headings)
            done = last
        for run in cutter.pack(pieces[done:]):
            yield _chunk(document.text, run, headings)


def _former_runs(text: str, pieces: Sequence[Block], former: Collection[bytes]) -> Iterator[Span]:
    """The longest runs of pieces whose text has one of these hashes."""
    first = 0
    while first < len(pieces):
        start, end_of_run = pieces[first].start, None
        for last in range(first, len(pieces)):
            if pieces[last].end - start > LONGEST_FORMER_CHUNK:
                break
            if bytes.fromhex(sha256(text[start : pieces[last].end])) in former:
                end_of_run = last + 1
        if end_of_run:
            yield first, end_of_run
        first = end_of_run or first + 1


def _sections(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Runs of blocks under one heading and on one page. A heading with nothing under it joins its first child."""
    pending: list[Block] = []
    for (headings, *place), group in groupby(blocks, lambda block: (block.headings, block.page, block.part)):
        if pending and not (
            place == [pending[-1].page, pending[-1].part]
            and headings[: len(pending[-1].headings)] == pending[-1].headings
            and all(block.kind == "label" for block in pending)
        ):
            yield pending
            pending = []
        pending.extend(group)
    if pending:
        yield pending


class _Cutter:
    def __init__(self, document: Document, room: int) -> None:
        self._text = document.text
        self._room = room

    def split(self, block: Block) -> Iterator[Block]:
        """Prose splits at sentences and code at lines. Only what is too large for a chunk is cut finer."""
        if block.kind == "code":
            units: Iterable[Span] = self._matches(_LINE, (block.start, block.end))
        elif block.kind == "prose" and block.end - block.start > EXCERPT_CHARACTERS:
            units = sentence_spans(self._text, block.start, block.end)
        else:
            units = [(block.start, block.end)]
        line, position = block.lines[0], block.start
        # Text that was extracted need not have the file's line breaks. Its pieces then have the whole block's lines.
        is_literal = self._text.count("\n", block.start, block.end) == block.lines[1] - block.lines[0]
        for group in _joined(units, lambda start, end: end - start <= EXCERPT_CHARACTERS):
            for parts in self._parts(group, is_prose=block.kind == "prose"):
                for start, end in parts:
                    line += self._text.count("\n", position, start)
                    position = start
                    lines = (line, line + self._text.count("\n", start, end)) if is_literal else block.lines
                    cut = cut_at(
                        start=start > parts[0][0] or (start == block.start and block.cut in {"start", "both"}),
                        end=end < parts[-1][1] or (end == block.end and block.cut in {"end", "both"}),
                    )
                    yield block._replace(start=start, end=end, lines=lines, cut=cut)

    def pack(self, pieces: Iterable[Block]) -> Iterator[list[Block]]:
        pending: list[Block] = []
        used = 0
        for piece in pieces:
            cost = estimate_tokens(self._text[pending[-1].end if pending else piece.start : piece.end])
            if pending and used + cost > self._room:
                # A label belongs with what follows it.
                carry = pending[-1].kind == "label" and len(pending) > 1 and self._fits(pending[-1].start, piece.end)
                carried = [pending.pop()] if carry else []
                yield pending
                pending, used = carried, 0
                cost = estimate_tokens(self._text[(pending[0] if pending else piece).start : piece.end])
            pending.append(piece)
            used += cost
        if pending:
            yield pending

    def _parts(self, group: Span, *, is_prose: bool) -> Iterator[list[Span]]:
        """Each list is a run of whole sentences or lines, or else the parts of one that is too large."""
        if self._fits(*group):
            yield [group]
            return
        units = sentence_spans(self._text, *group) if is_prose else [group]
        for unit in _joined(units, self._fits):
            yield list(self._fitted(unit, [_LINE, _WORD]))

    def _fits(self, start: int, end: int) -> bool:
        size = end - start
        is_surely_small = size <= self._room // 3
        return is_surely_small or (size <= LONGEST_WORD_RUN and estimate_tokens(self._text[start:end]) <= self._room)

    def _fitted(self, span: Span, finer: Sequence[re.Pattern[str]]) -> Iterator[Span]:
        start, end = span
        if self._fits(start, end):
            yield span
        elif finer:
            parts = self._matches(finer[0], span)
            for group in _joined(parts, lambda first, last: last - first <= EXCERPT_CHARACTERS):
                yield from self._fitted(group, finer[1:])
        else:
            middle = (start + end) // 2
            yield from self._fitted((start, middle), [])
            yield from self._fitted((middle, end), [])

    def _matches(self, pattern: re.Pattern[str], span: Span) -> Iterator[Span]:
        for match in pattern.finditer(self._text, *span):
            yield match.start(), match.start() + len(match[0].rstrip())


def _joined(spans: Iterable[Span], allowed: Callable[[int, int], bool]) -> Iterator[Span]:
    pending: Span | None = None
    for start, end in spans:
        if pending and allowed(pending[0], end):
            pending = (pending[0], end)
        else:
            if pending:
                yield pending
            pending = (start, end)
    if pending:
        yield pending


def _chunk(text: str, pieces: Sequence[Block], headings: tuple[str, ...]) -> Chunk:
    first, last = pieces[0], pieces[-1]
    excerpts = [_excerpt(piece, first.start) for piece in pieces if piece.kind != "label"]
    if first.kind == "code":
        margin = text[max(first.start - LONGEST_INDENT, 0) : first.start].rpartition("\n")[2]
        excerpts[0] = excerpts[0]._replace(indent=margin if margin.isspace() else "")
    lines = (min(piece.lines[0] for piece in pieces), max(piece.lines[1] for piece in pieces))
    return Chunk(text[first.start : last.end], lines, first.page, headings, excerpts)


def _excerpt(piece: Block, offset: int) -> Excerpt:
    start, end = piece.start - offset, piece.end - offset
    return Excerpt(start, end, piece.lines, piece.kind, piece.leads, piece.cut, piece.part, piece.recognised)
