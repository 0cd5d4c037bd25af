"""Read the visible text of HTML, without scripts, styles or navigation. Each block keeps its lines in the file."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import PurePath

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.index.documents import Document, Lines, TextLimit
from strut.index.readers.document_builders import Transcript, shortened

DEEPEST_TABLE = 100
WIDEST_SPAN = 100
MOST_EXPANSION = 20
FREE_CELLS = 100_000
CELLS_PER_BYTE = 5
LONGEST_CELL = 1000
"""A cell with more text than this lays out a page, and is no part of a table of data."""

_CHARSET = re.compile(rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "select", "button"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS,
    *"address article aside blockquote body dd details div dl dt figcaption figure footer form header hr".split(),
    *"li main ol p pre section summary title ul".split(),
}
_METADATA = {"author", "description", "keywords", "date", "status", "category"}


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    parser = _Parser(len(data))
    parser.feed(_without_open_ends(decode(data, _declared(data))))
    parser.close()
    yield parser.document()


def _without_open_ends(text: str) -> str:
    """Python's parser searches the rest of the file afresh for each comment or tag that is never closed."""
    if (comment := text.find("<!--", text.rfind("-->") + 1)) >= 0:
        text = text[:comment] + text[comment:].replace("<!--", "&lt;!--")
    closed, end, rest = text.rpartition(">")
    return closed + end + rest.replace("<", "&lt;")


def _declared(data: bytes) -> str | None:
    with suppress(LookupError):
        if match := _CHARSET.search(data[:2048]):
            name = codecs.lookup(match[1].decode()).name
            return None if name.startswith(("utf", "ascii", "iso8859-1")) else name
    return None


@dataclass
class _Table:
    caption: list[str] = field(default_factory=list)
    rows: list[tuple[list[list[str]], int]] = field(default_factory=list)
    header_cells: list[int] = field(default_factory=list)
    target: list[str] | None = None
    """The caption or cell that text goes to."""
    spanning: dict[int, tuple[list[str], int]] = field(default_factory=dict)
    """By column: a cell from above, and the row at which it ends."""

    def new_row(self, line: int) -> None:
        self.rows.append(([], line))
        self.header_cells.append(0)
        self.target = None

    def new_cell(self, *, is_header: bool, columns: int, rows: int) -> int:
        """Start a cell, and return how many columns of the row were filled, counting cells that span from above."""
        cells = self.rows[-1][0]
        before = len(cells)
        while (above := self.spanning.get(len(cells))) and above[1] >= len(self.rows):
            cells.append(above[0])
        self.target = []
        for column in range(columns):
            self.spanning[len(cells)] = (self.target, len(self.rows) + rows - 1)
            cells.append(self.target if is_header or not column else [])
        self.header_cells[-1] += is_header
        return len(cells) - before


class _Parser(HTMLParser):
    def __init__(self, size: int) -> None:
        super().__init__()
        self._transcript = Transcript(limit=TextLimit(size, MOST_EXPANSION))
        self._most_cells = FREE_CELLS + CELLS_PER_BYTE * size
        self._cells = 0
        self._fields: dict[str, object] = {}
        self._hyperlinks: list[str] = []
        self._unseen: list[str] = []
        self._tables: list[_Table] = []
        self._block = ""
        self._pieces: list[str] = []
        self._lines: Lines | None = None
        self._lead: tuple[str, ...] = ()
        self._page_title = ""

    def document(self) -> Document:
        while self._tables:
            self._end_table()
        self._end_block()
        self._transcript.title = self._transcript.title or shortened(self._page_title)
        return self._transcript.document(fields=self._fields, hyperlinks=self._hyperlinks)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if tag in _UNSEEN:
            self._unseen.append(tag)
        elif self._unseen:
            return
        elif tag == "a" and attributes.get("href"):
            self._hyperlinks.append(attributes["href"])
        elif tag == "meta" and attributes.get("name", "").lower() in _METADATA:
            self._fields[attributes["name"]] = attributes.get("content", "")
        elif tag == "br":
            self._write("\n" if self._block == "pre" else "\u2028")
        elif tag == "table" or (self._tables and tag in {"caption", "tr", "td", "th"}):
            self._start_table_part(tag, attributes)
        elif tag in _BLOCKS:
            self._end_block()
            self._block = self._block if (self._block, tag) == ("li", "p") else tag

    def handle_endtag(self, tag: str) -> None:
        if tag in self._unseen[-DEEPEST_TABLE:]:
            while self._unseen.pop() != tag:
                pass
        elif tag == "table" and self._tables:
            self._end_table()
        elif tag in _BLOCKS and not self._unseen:
            self._end_block()
            self._block = ""

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._write(data)
            if data.strip() and self._cell() is None:
                line = self.getpos()[0]
                first = line + data.count("\n", 0, len(data) - len(data.lstrip()))
                self._lines = (self._lines[0] if self._lines else first, line + data.rstrip().count("\n"))

    def _cell(self) -> list[str] | None:
        """The pieces of text of the table cell or caption that is open."""
        return self._tables[-1].target if self._tables else None

    def _write(self, text: str) -> None:
        (self._pieces if (cell := self._cell()) is None else cell).append(text)

    def _end_block(self) -> None:
        if self._cell() is not None:
            self._write("\u2029")
            return
        text, lines = "".join(self._pieces), self._lines
        self._pieces, self._lines = [], None
        if lines is None:
            return
        words = "\n".join(" ".join(line.split()) for line in text.split("\u2028")).strip()
        if self._block == "title":
            self._page_title = words
        elif self._block in _HEADINGS:
            self._transcript.heading(_HEADINGS[self._block], words.rstrip("¶ "), lines)
        elif self._block == "pre":
            self._transcript.add("code", text, lines)
        else:
            self._transcript.add("prose", words, lines, self._lead if self._block == "li" else ())
        if self._block != "li":
            self._lead = (shortened(words[:-1]),) if words.endswith(":") else ()

    def _start_table_part(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table":
            if len(self._tables) == DEEPEST_TABLE:
                raise Unreadable(f"its tables are nested more than {DEEPEST_TABLE} deep")
            self._end_block()
            self._tables.append(_Table())
            return
        table = self._tables[-1]
        if tag == "caption":
            table.target = table.caption
            return
        if tag == "tr" or not table.rows:
            table.new_row(self.getpos()[0])
        if tag != "tr":
            columns, rows = (_span(attributes.get(name, "")) for name in ("colspan", "rowspan"))
            self._cells += table.new_cell(is_header=tag == "th", columns=columns, rows=rows)
            if self._cells > self._most_cells:
                raise Unreadable(f"its tables span more than the limit of {self._most_cells:,} cells")

    def _end_table(self) -> None:
        table = self._tables.pop()
        # A cell that spans is one list in many places, so it is measured once, and before it is written out in each.
        places = [cell for cells, _ in table.rows for cell in cells if cell]
        sizes = {key: sum(map(len, cell)) for key, cell in {id(cell): cell for cell in places}.items()}
        self._transcript.expect(sum(sizes[id(cell)] for cell in places))
        ends = [line - 1 for _, line in table.rows[1:]] + [self.getpos()[0]]
        rows = [
            (["".join(cell) for cell in cells], (line, max(line, end)))
            for (cells, line), end in zip(table.rows, ends, strict=False)
        ]
        if any(len(cell) > LONGEST_CELL for cells, _ in rows for cell in cells):
            for cells, lines in rows:
                for paragraph in "\u2029".join(cells).split("\u2029"):
                    self._transcript.add("prose", " ".join(paragraph.split()), lines)
        else:
            # One header cell at the start of each row names that row, not a column.
            by_row = len(rows) > 1 and all(count == 1 for count in table.header_cells)
            self._transcript.table(
                "".join(table.caption), rows, headed=None if not any(table.header_cells) else not by_row
            )


def _span(value: str) -> int:
    return min(max(int(value), 1), WIDEST_SPAN) if value.isdecimal() and len(value) < 9 else 1
