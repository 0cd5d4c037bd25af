"""Build a `Document` a block at a time, with the headings above each block."""

from collections.abc import Sequence
from typing import Any

from strut.base.decoding import normalise
from strut.index.documents import Block, Document, Grid, GridRow, Kind, Lines, TextLimit
from strut.index.readers.page_cuts import with_page_cuts
from strut.index.readers.table_shape import Cells, column_names, header_height, is_band, looks_like_header, row_text
from strut.index.text.sentences import sentences
from strut.index.text.strip_markup import plain

LONGEST_LABEL = 160
LONGEST_ROW = 700
CAPTION_LEVEL = 99
NO_TITLES = {"abstract", "summary", "introduction", "motivation", "contents", "table of contents"}

Leads = tuple[str, ...]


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
                text = row_text(header, row.cells)
                # A long row is quoted a few sentences at a time, each after the cell that names the row.
                is_long = len(text) > LONGEST_ROW and 0 < len(row.cells[0]) <= LONGEST_LABEL
                self.add("prose" if is_long else "row", text, row.lines, (*band, row.cells[0]) if is_long else band)
        records = [row for row in body if not is_band(row.cells)]
        if empty := _empty_columns(header, records):
            self.add("prose", f"[Columns without text] {'; '.join(empty)}", filled[-1].lines)
        self.grids.append(Grid(caption, headings, header, records))
        if caption:
            self.enter(CAPTION_LEVEL, "")
        self.page = page

    def include(self, document: Document, heading: str, part: str, lines: Lines) -> None:
        """Append a file that this one holds, under a heading. Its blocks get these `lines`, and keep their pages."""
        self.expect(len(document.text))
        self._write("\n")
        for block in document.blocks:
            section = f"section “{block.headings[-1]}”" if block.headings else ""
            inner = block.part or (f"page {block.page}" if block.page else section)
            start, end, headings = self._size + block.start, self._size + block.end, (heading, *block.headings)
            place = f"{part}, {inner}" if inner else part
            self.blocks.append(block._replace(start=start, end=end, lines=lines, headings=headings, part=place))
        for grid in document.grids:
            rows = [row._replace(lines=lines) for row in grid.rows]
            self.grids.append(grid._replace(headings=(heading, *grid.headings), rows=rows))
        self._write(document.text)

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


def _split_header(rows: Sequence[GridRow], headed: bool | None) -> tuple[list[str], list[GridRow]]:
    """The names of the columns, and the other rows. A title may be above the header, which may recur on each page."""
    start = next((at for at, row in enumerate(rows) if not is_band(row.cells)), len(rows))
    table = [row.cells for row in rows[start:]]
    if len(table) < 2 or not (looks_like_header(table) if headed is None else headed):
        return [], list(rows)
    header = table[: header_height(table)]
    body = [row for row in rows[start + len(header) :] if row.cells not in header]
    return (column_names(header), [*rows[:start], *body]) if body else ([], list(rows))


def _empty_columns(header: Cells, rows: Sequence[GridRow]) -> list[str]:
    """Their names, which no row gives."""
    filled = {name for row in rows for name, cell in zip(header, row.cells, strict=False) if cell}
    return [name for name in dict.fromkeys(header) if name and name not in filled] if rows else []


def _tidy_row(row: GridRow, page: int | None) -> GridRow:
    return GridRow([type(cell)(_tidy(cell)) for cell in row.cells], row.lines, row.page or page)


def _tidy(text: str) -> str:
    return " ".join(normalise(text).split())
