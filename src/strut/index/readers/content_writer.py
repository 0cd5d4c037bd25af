"""Write paragraphs and tables into a transcript, each with the heading, caption and words that introduce it."""

import re
from collections.abc import Iterator, Sequence

from strut.index.documents import Kind
from strut.index.readers.content import Content, Paragraph, Table
from strut.index.readers.document_builders import Leads, Transcript, lead_of
from strut.index.readers.table_cells import own_text, rows_of

LONGEST_HEADING_WORDS = 25
LONGEST_LABEL_WORDS = 8

_CAPTION = re.compile(r"Table \d+(?:[.-]\d+)*[.:]")
_KINDS: dict[str, Kind] = {"code": "code", "label": "label"}


class ContentWriter:
    def __init__(self, transcript: Transcript, *, cites_sections: bool = False, outermost_level: int = 1) -> None:
        """With `cites_sections` a block's place is its section, for files that have no lines or pages to point at."""
        self._transcript = transcript
        self._cites_sections = cites_sections
        self._outermost_level = outermost_level
        self._added = 0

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
        if (found := rows_of(table, self._spend)) is None:
            self._layout(table)
            return
        self._transcript.table(table.caption, found.rows, headed=found.has_header)
        for inner in found.inner:
            self._table(inner)

    def _spend(self, characters: int) -> None:
        self._added += characters
        self._transcript.expect(self._added)

    def _layout(self, table: Table) -> None:
        """Its cells are read as ordinary text. A short first cell introduces the rest of its row."""
        if table.rows:
            self._transcript.add("prose", table.caption, table.rows[0].lines)
        for row in table.rows:
            label = own_text(row.cells[0]) if len(row.cells) > 1 else ""
            is_label = 0 < len(label.split()) <= LONGEST_LABEL_WORDS
            for at, cell in enumerate(row.cells):
                self.write(cell.content, lead_of(label) if is_label and at else ())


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
