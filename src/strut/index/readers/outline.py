"""Build a document from a file's own lines."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from strut.index.documents import Document, Grid, GridRow, Kind, TextLimit
from strut.index.readers.document_builders import Leads, Transcript
from strut.index.text.strip_markup import cells

Span = tuple[int, int]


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
        self.rewrite: Callable[[str], str] = str
        """Applied to each block that is kept, unless it is code. It must keep the line breaks."""

    def keep_heading(self, level: int, words: str, first: int, last: int) -> None:
        self.enter(level, words)
        self.keep("label", first, last)

    def keep(self, kind: Kind, first: int, last: int, leads: Leads = (), *, indent: int = 0, hidden: int = 0) -> None:
        """Add these lines as a block, less `indent` characters of bullet and the white space around them.

        The first `hidden` characters are markup, and are left out of the document.
        """
        start = self._offsets[first] + indent
        raw = self.text[start : self._offsets[last]].rstrip()
        self._copy_to(start)
        self._copied = start + len(raw)
        text = raw[hidden:] if kind == "code" else self.rewrite(raw[hidden:]).rstrip()
        self.expect(len(text))
        if body := text.lstrip():
            space = text[: len(text) - len(body)]
            line = first + 1 + space.count("\n")
            self._write(space)
            self._write_block(kind, body, (line, max(line, first + 1 + raw.count("\n"))), leads)

    def keep_table(self, header: Span | None, rows: Sequence[Span], leads: Leads) -> None:
        """The last lead of each row is the header, written as a row of Markdown. Without one, its names are empty."""
        body = [GridRow(cells("\n".join(self.lines[first:last])), (first + 1, last)) for first, last in rows]
        names = cells("\n".join(self.lines[slice(*header)])) if header else []
        self.grids.append(Grid("".join(leads[-1:]), self.headings, names if any(names) else [], body))
        if header:
            self.keep("label", *header, leads)
        escaped = (name.replace("|", "\\|") for name in names or [""] * len(body[0].cells))
        lead = f"| {' | '.join(escaped)} |"
        self.expect(len(lead) * len(rows) // 10)
        for row in rows:
            self.keep("row", *row, (*leads, lead))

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
