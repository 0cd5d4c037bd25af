"""Two builders that readers use to make a `Document`. Both track the headings above each block."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from strut.base.decoding import normalise
from strut.index.documents import Block, Document, Grid, GridRow, Kind, Lines, TextLimit
from strut.index.readers.page_cuts import with_page_cuts
from strut.index.readers.table_shape import Cells, column_names, header_height, is_band, looks_like_header, row_text
from strut.index.text.sentences import sentences
from strut.index.text.strip_markup import cells, plain

LONGEST_LABEL = 160
CAPTION_LEVEL = 99
NO_TITLES = {"abstract", "summary", "introduction", "motivation", "contents", "table of contents"}

Leads = tuple[str, ...]
Span = tuple[int, int]
Rewrite = Callable[[str], str]


def shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"


def lead_of(paragraph: str) -> Leads:
    """A paragraph's last sentence, which introduces the list, table or code that follows."""
    return (shortened(sentences(plain(paragraph))[-1].rstrip(":：")),)


class Transcript:
    """For a document whose text is extracted, a block at a time. Set `page`, `part` and `recognised` as they change."""

    def __init__(self, title: str = "", limit: TextLimit | None = None, *, runs_over_pages: bool = True) -> None:
        self.title = shortened(_tidy(title))
        self.blocks: list[Block] = []
        self.grids: list[Grid] = []
        self.headings: tuple[str, ...] = ()
        self.page: int | None = None
        self.part = ""
        self.recognised = False
        self._limit = limit
        self._runs_over_pages = runs_over_pages
        self._levels: list[tuple[int, str]] = []
        self._has_heading = False
        self._texts: list[str] = []
        self._size = 0

    def enter(self, level: int, words: str) -> None:
        """The first heading names the document if it is of the top level, and is then no part of the path."""
        words = shortened(words)
        if level <= 1 and not self._has_heading and self.title in {"", words} and words.lower() not in NO_TITLES:
            self.title, words = words, ""
        self._has_heading = True
        self._levels = [*(above for above in self._levels if above[0] < level), (level, words)]
        self.headings = tuple(words for _, words in self._levels if words)

    def heading(self, level: int, words: str, lines: Lines) -> None:
        if words := _tidy(words):
            self.enter(level, words)
            self.add("label", words, lines)

    def add(self, kind: Kind, text: str, lines: Lines, leads: Leads = ()) -> None:
        if text := normalise(text).strip():
            self.expect(len(text))
            self._write("\n" if self._size else "")
            self._write_block(kind, text, lines, leads)

    def expect(self, characters: int) -> None:
        """Refuse the file now if this much more text would pass its limit."""
        if self._limit:
            self._limit.check(self._size + characters)

    def table(self, caption: str, rows: Sequence[GridRow | tuple[Cells, Lines]], *, headed: bool | None = None) -> None:
        """Each row is written out with its column names, under the caption, so that it can stand alone.

        Unless `headed` says whether the first row is a header, its words decide.
        """
        page, caption = self.page, _tidy(caption)
        filled = [row for row in (_tidy_row(GridRow(*row), page) for row in rows) if any(row.cells)]
        if not filled:
            return
        headings, self.page = self.headings, filled[0].page
        if caption:
            self.enter(CAPTION_LEVEL, caption)
            self.add("prose", caption, filled[0].lines)
        header, body = _split_header(filled, headed)
        band: Leads = ()
        for row in body:
            self.page = row.page
            if is_band(row.cells):
                self.add("row", row.cells[0], row.lines)
                band = (shortened(row.cells[0]),)
            else:
                self.add("row", row_text(header, row.cells), row.lines, band)
        self.grids.append(Grid(caption, headings, header, [row for row in body if not is_band(row.cells)]))
        if caption:
            self.enter(CAPTION_LEVEL, "")
        self.page = page

    def document(self, **more: Any) -> Document:
        text = "".join(self._texts)
        blocks = with_page_cuts(text, self.blocks) if self._runs_over_pages else self.blocks
        return Document(text, blocks, self.title, grids=self.grids, **more)

    def _write(self, text: str) -> None:
        self._texts.append(text)
        self._size += len(text)

    def _write_block(self, kind: Kind, text: str, lines: Lines, leads: Leads) -> None:
        start, end = self._size, self._size + len(text)
        self.blocks.append(
            Block(start, end, lines, kind, self.headings, leads, self.page, part=self.part, recognised=self.recognised)
        )
        self._write(text)


class OutlineBuilder(Transcript):
    """For a document that is the file's own text, but for lines that are skipped or rewritten.

    Lines are taken in order. They are counted from 0 here, and `last` is excluded.
    """

    def __init__(self, text: str, title: str = "", limit: TextLimit | None = None) -> None:
        super().__init__(title, limit)
        self.text = text
        self.lines = text.split("\n")
        self._offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self._copied = 0

    def keep_heading(self, level: int, words: str, first: int, last: int) -> None:
        self.enter(level, words)
        self.keep("label", first, last)

    def keep(
        self, kind: Kind, first: int, last: int, leads: Leads = (), *, indent: int = 0, rewrite: Rewrite = str
    ) -> None:
        """Add these lines as a block, less `indent` characters of bullet and the white space around them."""
        start = self._offsets[first] + indent
        raw = self.text[start : self._offsets[last]].rstrip()
        self._copy_to(start)
        self._copied = start + len(raw)
        text = raw if kind == "code" else rewrite(raw).rstrip()
        if body := text.lstrip():
            space = text[: len(text) - len(body)]
            line = first + 1 + space.count("\n")
            self._write(space)
            self._write_block(kind, body, (line, max(line, first + 1 + raw.count("\n"))), leads)

    def keep_grid(self, caption: str, header: Span | None, rows: Sequence[Span]) -> None:
        """Record the cells of a table whose lines were kept."""
        names = cells("\n".join(self.lines[slice(*header)])) if header else []
        body = [GridRow(cells("\n".join(self.lines[first:last])), (first + 1, last)) for first, last in rows]
        self.grids.append(Grid(caption, self.headings, names if any(names) else [], body))

    def skip(self, first: int, last: int) -> None:
        """Leave these lines out. What `add` writes next takes their place."""
        self._copy_to(self._offsets[first])
        self._copied = max(self._copied, self._offsets[last] - 1)

    def document(self, **more: Any) -> Document:
        self._copy_to(len(self.text))
        return super().document(**more)

    def _copy_to(self, offset: int) -> None:
        self._write(self.text[self._copied : offset])
        self._copied = max(self._copied, offset)


def _split_header(rows: Sequence[GridRow], headed: bool | None) -> tuple[list[str], list[GridRow]]:
    """The names of the columns, and the other rows. A title may be above the header, which may recur on each page."""
    start = next((at for at, row in enumerate(rows) if not is_band(row.cells)), len(rows))
    table = [row.cells for row in rows[start:]]
    if len(table) < 2 or not (looks_like_header(table) if headed is None else headed):
        return [], list(rows)
    header = table[: header_height(table)]
    body = [row for row in rows[start + len(header) :] if row.cells not in header]
    return (column_names(header), [*rows[:start], *body]) if body else ([], list(rows))


def _tidy_row(row: GridRow, page: int | None) -> GridRow:
    return GridRow([type(cell)(_tidy(cell)) for cell in row.cells], row.lines, row.page or page)


def _tidy(text: str) -> str:
    return " ".join(normalise(text).split())
