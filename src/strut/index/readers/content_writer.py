"""Write paragraphs and tables into a transcript, each with the heading, caption and words that introduce it."""

import re
from collections.abc import Iterator, Sequence

from strut.index.documents import GridRow, Kind
from strut.index.readers.content import Cell, Content, Paragraph, Table, words_of
from strut.index.readers.document_builders import Leads, Transcript, lead_of, shortened
from strut.index.readers.table_shape import (
    Spanned,
    column_names,
    could_be_header,
    is_band,
    looks_like_header,
    names_figures,
)

WIDEST_SPAN = 100
MERGED_CELL_COST = 4
"""How many characters of text each place that a merged cell covers counts for."""
LONGEST_CELL = 1000
"""Without a header, a table that has a longer cell lays out a page, and holds no data."""
LONGEST_HEADING_WORDS = 25
LONGEST_LABEL_WORDS = 8

_CAPTION = re.compile(r"Table \d+(?:[.-]\d+)*[.:]")
_NUMBER = re.compile(r"\A(?:[^\W\d]+ )?[\d.]+[):]? ")
_KINDS: dict[str, Kind] = {"code": "code", "label": "label"}


class ContentWriter:
    def __init__(self, transcript: Transcript, *, cites_sections: bool = False, outermost_level: int = 1) -> None:
        """With `cites_sections` a block's place is its section, for files that have no lines or pages to point at."""
        self._transcript = transcript
        self._cites_sections = cites_sections
        self._outermost_level = outermost_level
        self._merged_cells = 0

    def write(self, content: Sequence[Content], outer: Leads = ()) -> None:
        leads: dict[int, Leads] = {}
        for item in _with_captions(content):
            if isinstance(item, Table):
                self._table(item)
                leads = {}
            elif _is_heading(item):
                self._heading(item)
                leads = {}
            elif item.role == "note":
                self._transcript.add("prose", item.text, item.lines)
            else:
                depth = item.level + 1 if item.role == "item" else 0
                leads = {above: lead for above, lead in leads.items() if above < depth}
                nearest = [words for lead in (outer, *leads.values()) for words in lead][-2:]
                self._transcript.add(_KINDS.get(item.role, "prose"), item.text, item.lines, tuple(nearest))
                leads[depth] = lead_of(item.text) if _introduces(item) else ()

    def _heading(self, heading: Paragraph) -> None:
        words = " ".join(heading.text.split())
        self._transcript.enter(heading.level + self._outermost_level - 1, words)
        if self._cites_sections and self._transcript.headings:
            self._transcript.part = f"section “{self._transcript.headings[-1]}”"
        self._transcript.add("label" if heading.role == "heading" else "prose", words, heading.lines)

    def _table(self, table: Table) -> None:
        places = self._places(table)
        texts = {id(cell): _own_text(cell) for row in table.rows for cell in row.cells}
        self._transcript.expect(sum(len(texts.get(id(cell), "")) for row in places for cell in row))
        rows = [
            GridRow([_text_at(cells, at, texts) for at in range(len(cells))], row.lines)
            for cells, row in zip(places, table.rows, strict=True)
        ]
        if rows and len(first := rows[0].cells) > 2 and first[0] and not any(first[1:]):
            # A title in the first cell, which its author did not merge across the table.
            rows[0] = rows[0]._replace(cells=[first[0], Spanned(first[0])])
        filled = [at for at, row in enumerate(rows) if any(row.cells) and not is_band(row.cells)]
        body = [rows[at].cells for at in filled]
        height = _header_height(table, [places[at] for at in filled], body)
        if _is_layout(table, body, height):
            self._layout(table)
            return
        if height > 1:
            rows[filled[0] : filled[height - 1] + 1] = [rows[filled[0]]._replace(cells=column_names(body[:height]))]
        self._transcript.table(table.caption, rows, headed=height > 0)
        for row in table.rows:
            for inner in (item for cell in row.cells for item in cell.content if isinstance(item, Table)):
                self._table(inner._replace(caption=inner.caption or shortened(texts[id(row.cells[0])])))

    def _layout(self, table: Table) -> None:
        """Its cells are read as ordinary text. A short first cell introduces the rest of its row."""
        if table.rows:
            self._transcript.add("prose", table.caption, table.rows[0].lines)
        for row in table.rows:
            label = _own_text(row.cells[0]) if len(row.cells) > 1 else ""
            is_label = 0 < len(label.split()) <= LONGEST_LABEL_WORDS
            for at, cell in enumerate(row.cells):
                self.write(cell.content, lead_of(label) if is_label and at else ())

    def _places(self, table: Table) -> list[list[Cell]]:
        """Each row, with a merged cell in every place that it covers."""
        places: list[list[Cell]] = []
        hanging: dict[int, tuple[Cell, int]] = {}
        for number, row in enumerate(table.rows):
            cells: list[Cell] = []
            for cell in row.cells:
                cells += _hanging_from(len(cells), hanging, number)
                start = len(cells)
                above = places[-1][start : start + 1] if cell.is_merged_up and places and not _has_words(cell) else []
                cells += (above or [cell]) * min(cell.columns, WIDEST_SPAN)
                if cell.rows > 1:
                    hanging |= dict.fromkeys(range(start, len(cells)), (cell, number + cell.rows))
            cells += _hanging_from(len(cells), hanging, number)
            self._merged_cells += len(cells) - len(row.cells)
            self._transcript.expect(MERGED_CELL_COST * self._merged_cells)
            is_one_cell = len(cells) > 2 and all(cell is cells[0] for cell in cells)
            places.append(cells[:2] if is_one_cell else cells)
        return places


def with_bold_headings(content: Sequence[Content], level: int) -> list[Content]:
    """Many authors make a heading by setting a line in bold. One that gives a figure or a value stays text."""

    def is_heading(item: Paragraph) -> bool:
        words = _NUMBER.sub("", item.text.strip())
        states_something = re.search(r"\d|: |[.,;:!]\Z|\n", words) is not None
        is_short = 0 < len(words.split()) <= LONGEST_LABEL_WORDS
        return item.is_bold and item.role in {"text", "item"} and is_short and not states_something

    def is_text(item: Content | None) -> bool:
        return isinstance(item, Table) or (item is not None and not item.is_bold and item.role != "heading")

    filled = [item for item in content if isinstance(item, Table) or item.text.strip()]
    return [
        item._replace(role="heading", level=level)
        if isinstance(item, Paragraph) and is_heading(item) and is_text(following)
        else item
        for item, following in zip(filled, [*filled[1:], None], strict=False)
    ]


def _is_heading(item: Paragraph) -> bool:
    """Contracts set whole clauses in a heading's style, for its numbering."""
    count = len(item.text.split())
    is_sentence = count > LONGEST_LABEL_WORDS and item.text.rstrip().endswith((".", ";", ":"))
    return item.role in {"heading", "statement"} and count <= LONGEST_HEADING_WORDS and not is_sentence


def _introduces(item: Paragraph) -> bool:
    is_short_item = item.role == "item" and len(item.text.split()) <= LONGEST_LABEL_WORDS
    return item.role != "code" and (item.role == "term" or is_short_item or item.text.rstrip().endswith((":", "：")))


def _with_captions(content: Sequence[Content]) -> Iterator[Content]:
    """Without empty paragraphs. Each table takes the caption just above it, or else just below."""
    items = [item for item in content if isinstance(item, Table) or item.text.strip()]
    taken = set()
    for at, item in enumerate(items):
        for near in (at - 1, at + 1) if isinstance(item, Table) and not item.caption else ():
            caption = items[near] if 0 <= near < len(items) and near not in taken else None
            if isinstance(item, Table) and isinstance(caption, Paragraph) and _is_table_caption(caption):
                items[at] = item._replace(caption=caption.text)
                taken.add(near)
                break
    return (item for at, item in enumerate(items) if at not in taken)


def _is_table_caption(item: Paragraph) -> bool:
    return (item.role == "caption" and not item.text.startswith("Fig")) or _CAPTION.match(item.text) is not None


def _hanging_from(column: int, hanging: dict[int, tuple[Cell, int]], row: int) -> Iterator[Cell]:
    """The cells from above that cover this row, from this column on. `hanging` has the row at which each ends."""
    while column in hanging and hanging[column][1] > row:
        yield hanging[column][0]
        column += 1


def _has_words(cell: Cell) -> bool:
    return bool(words_of(cell.content))


def _own_text(cell: Cell) -> str:
    """Without the tables inside it. Its paragraphs stay apart, so that "12" above "500" is not 12 500."""
    paragraphs = (item for item in cell.content if isinstance(item, Paragraph) and item.text.strip())
    text = "\n".join(
        f"– {item.text}" if item.role == "item" and at else item.text for at, item in enumerate(paragraphs)
    )
    return re.sub(r"(?<=\d)[^\S\n]*\n\s*(?=\d)", " / ", text).strip()


def _text_at(cells: Sequence[Cell], at: int, texts: dict[int, str]) -> str:
    text = texts[id(cells[at])]
    return Spanned(text) if at and cells[at] is cells[at - 1] else text


def _header_height(table: Table, places: Sequence[Sequence[Cell]], texts: Sequence[Sequence[str]]) -> int:
    """How many rows are a header: by the file's own marks, then by their looks, then by their words."""
    if len(texts) < 2:
        return 0
    filled = [[cell for cell, text in zip(*row, strict=True) if text] for row in zip(places, texts, strict=True)]
    if marked := next((at for at, cells in enumerate(filled) if not all(cell.is_header for cell in cells)), 0):
        return marked
    if places[0][0].is_header and not places[0][-1].is_header:
        return 0
    first_is_bold, second_is_bold = (all(map(_is_bold, cells)) for cells in filled[:2])
    if first_is_bold and (not second_is_bold or any(isinstance(text, Spanned) for text in texts[0])):
        return int(len(texts[0]) > 2 or could_be_header(texts))
    is_styled = table.styles_first_row and could_be_header(texts) and (len(texts[0]) > 2 or names_figures(texts))
    return int(is_styled or looks_like_header(texts))


def _is_bold(cell: Cell) -> bool:
    return all(item.is_bold for item in cell.content if isinstance(item, Paragraph) and item.text.strip())


def _is_layout(table: Table, texts: Sequence[Sequence[str]], header_height: int) -> bool:
    if header_height and len(texts[0]) > 1 and all(texts[0][1:]):
        return False
    has_tables = any(isinstance(item, Table) for row in table.rows for cell in row.cells for item in cell.content)
    is_one_column = not header_height and all(len(row) == 1 for row in texts)
    return has_tables or is_one_column or any(len(text) > LONGEST_CELL for row in texts for text in row)
