"""Two builders that readers use to make a `Document`. Both track the headings above each block."""

from collections.abc import Sequence
from itertools import accumulate, chain, repeat
from typing import Any

from strut.base.decoding import normalise
from strut.index.documents import Block, Document, Grid, GridRow, Kind, Lines, TextLimit
from strut.index.text.sentences import sentences
from strut.index.text.strip_markup import plain

LONGEST_LABEL = 160
CAPTION_LEVEL = 99
NO_TITLES = {"abstract", "summary", "introduction", "motivation", "contents", "table of contents"}

Leads = tuple[str, ...]


def shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"


def lead_of(paragraph: str) -> Leads:
    """A paragraph's last sentence, which introduces the list, table or code that follows."""
    return (shortened(sentences(plain(paragraph))[-1].rstrip(":：")),)


class _Builder:
    def __init__(self, title: str) -> None:
        self.title = shortened(title)
        self.blocks: list[Block] = []
        self.grids: list[Grid] = []
        self.headings: tuple[str, ...] = ()
        self._levels: list[tuple[int, str]] = []
        self._has_heading = False

    def enter(self, level: int, words: str) -> None:
        """The first heading names the document if it is of the top level, and is then no part of the path."""
        words = shortened(words)
        if level <= 1 and not self._has_heading and self.title in {"", words} and words.lower() not in NO_TITLES:
            self.title, words = words, ""
        self._has_heading = True
        self._levels = [*(above for above in self._levels if above[0] < level), (level, words)]
        self.headings = tuple(words for _, words in self._levels if words)


class OutlineBuilder(_Builder):
    """For a document that is the file's own text. Lines are counted from 0 here, and `last` is excluded."""

    def __init__(self, text: str, title: str = "") -> None:
        super().__init__(title)
        self.text = text
        self.lines = text.split("\n")
        self._offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def heading(self, level: int, words: str, first: int, last: int) -> None:
        self.enter(level, words)
        self.add("label", first, last)

    def add(self, kind: Kind, first: int, last: int, leads: Leads = (), *, indent: int = 0) -> None:
        """Add these lines as a block, less `indent` characters of bullet and the white space around them."""
        start = self._offsets[first] + indent
        raw = self.text[start : self._offsets[last]]
        if body := raw.strip():
            skipped = len(raw) - len(raw.lstrip())
            line = first + 1 + raw.count("\n", 0, skipped)
            start += skipped
            line_range = (line, line + body.count("\n"))
            self.blocks.append(Block(start, start + len(body), line_range, kind, self.headings, leads))

    def document(self, **more: Any) -> Document:
        return Document(self.text, self.blocks, self.title, grids=self.grids, **more)


class Transcript(_Builder):
    """For a document whose text is extracted, a block at a time. Set `page` as it changes."""

    def __init__(self, title: str = "", limit: TextLimit | None = None) -> None:
        super().__init__(_tidy(title))
        self._limit = limit
        self.page: int | None = None
        self._parts: list[str] = []
        self._size = 0

    def heading(self, level: int, words: str, lines: Lines) -> None:
        if words := _tidy(words):
            self.enter(level, words)
            self.add("label", words, lines)

    def add(self, kind: Kind, text: str, lines: Lines, leads: Leads = ()) -> None:
        if text := normalise(text).strip():
            self.expect(len(text))
            self.blocks.append(Block(self._size, self._size + len(text), lines, kind, self.headings, leads, self.page))
            self._parts.append(text)
            self._size += len(text) + 1

    def expect(self, characters: int) -> None:
        """Refuse the file now if this much more text would pass its limit."""
        if self._limit:
            self._limit.check(self._size + characters)

    def table(self, caption: str, rows: Sequence[tuple[Sequence[str], Lines]], *, headed: bool = True) -> None:
        """Each row is written out with its column names, under the caption, so that it can stand alone."""
        if not rows:
            return
        header = [_tidy(name) for name in rows[0][0]] if headed and len(rows) > 1 else []
        body = [GridRow([_tidy(cell) for cell in cells], lines, self.page) for cells, lines in rows[bool(header) :]]
        self.grids.append(Grid(_tidy(caption), self.headings, header, body))
        if caption := _tidy(caption):
            self.enter(CAPTION_LEVEL, caption)
            self.add("prose", caption, rows[0][1])
        for cells, lines in rows[bool(header) :]:
            named = [(name, _tidy(cell)) for name, cell in zip(chain(header, repeat("")), cells, strict=False) if cell]
            pairs = [f"{name}: {cell}" if name else cell for name, cell in named if cell]
            self.add("row", (": " if len(cells) == 2 and not header else "; ").join(pairs).replace(":: ", ": "), lines)
        if caption:
            self.enter(CAPTION_LEVEL, "")

    def document(self, **more: Any) -> Document:
        return Document("\n".join(self._parts), self.blocks, self.title, literal=False, grids=self.grids, **more)


def _tidy(text: str) -> str:
    return " ".join(normalise(text).split())
