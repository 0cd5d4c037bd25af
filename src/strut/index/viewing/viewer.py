"""Choose how to show a document: as its lines, a page, a sheet's rows, or the text that was extracted from it.

Lines and pages come from the file, and only while it is exactly what was indexed. All else comes from the index.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from strut.base.decoding import decode
from strut.base.errors import InputError
from strut.base.limited_process import Stopped, call_limited
from strut.base.secrets.masking import MASK, Masker
from strut.index.documents import Document, Lines
from strut.index.ingest.masking import masked
from strut.index.knowledge_base import KnowledgeBase
from strut.index.readers import CODE, format_of, limits_for
from strut.index.readers.front_matter import front_matter
from strut.index.results import Hit, Passage
from strut.index.storage.row_passages import row_text
from strut.index.viewing.excerpts import (
    Content,
    OpenedDocument,
    Passages,
    SheetRows,
    ShownPassage,
    Span,
    TextLines,
    window,
)
from strut.index.viewing.indexed_file import IndexedFile, bytes_as_indexed

LINES, PASSAGES, ROWS = 2000, 80, 200
"""Shown at one time."""
PLAIN_FORMATS = {"markdown", "rst", "text", "asciidoc", "org"}
CHANGED = "The file has changed since. This is the passage as it was cited."
GONE = "The file has changed since, and no longer has that passage."
NOT_AS_INDEXED = "The file has changed since it was indexed. This is the text that was read from it."
HAS_SECRET = "The file holds a secret, so this is the text that was read from it, with that masked."
SECRET_ON_PAGE = "This page holds a secret, so it is not drawn. Its text can be read with the secret masked."


class _Cited(NamedTuple):
    passage: Passage
    span: Span
    lines: Lines
    position: int | None
    """Among the document's passages. A row of a long table has none."""

    @property
    def quote(self) -> str:
        return self.passage.text[slice(*self.span)]


@dataclass(frozen=True)
class Viewer:
    """`at` is the line, page, row or passage to show, by default the cited one. `as_text` asks for the passages."""

    knowledge: KnowledgeBase
    corpus: str
    document: str
    path: str = ""
    chash: str = ""
    at: int | None = None
    as_text: bool = False

    def open(self) -> OpenedDocument:
        try:
            with self.knowledge.indexed_file(self.corpus, self.document, self.path) as file:
                cited, format_ = self._cited(file), format_of(file.path) or CODE
                is_records = format_.family == "records"
                rows = self._rows(file, cited) if is_records and not (self.as_text and file.chunks) else None
                is_original = format_.name in {"pdf", *PLAIN_FORMATS} or format_.family == "code"
                content = rows or self._passages(file, cited, self.at if self.as_text or not is_original else None)
                with_masks = file.with_masks()
        except InputError:
            if not self.chash:
                raise
            return self._as_cited()
        if self.chash and not (cited and (cited.position or rows)):
            return self._as_cited()
        quote, title = cited.quote if cited else "", file.title or file.path.name
        opened = OpenedDocument(self.corpus, self.document, str(file.path), title, format_.name, content, quote)
        if self.as_text or not is_original:
            return opened
        if (data := bytes_as_indexed(file.path, file.hash)) is None:
            return replace(opened, note=NOT_AS_INDEXED)
        masker = Masker(self.knowledge.secrets_near(file.corpus), tagged=False)
        if format_.name == "pdf":
            return self._on_page(opened, data, cited, masker, with_masks)
        return self._in_lines(opened, data, cited, masker, with_masks)

    def _cited(self, file: IndexedFile) -> _Cited | None:
        if not self.chash:
            return None
        passage = self.knowledge.citations.resolve(self.chash)
        digest, span = passage.chash.removeprefix("chash:"), self._span(passage)
        position = next((at for at, (_, own) in enumerate(file.chunks, 1) if own == digest), None)
        if position is None:
            return _Cited(passage, span, passage.lines, None)
        (hit,) = file.passages([position])
        touched = [excerpt.lines for excerpt in hit.excerpts if excerpt.start < span[1] and span[0] < excerpt.end]
        return _Cited(hit, span, (touched[0][0], touched[-1][1]) if touched else hit.lines, position)

    def _span(self, passage: Passage) -> Span:
        start, _, end = self.chash.rpartition(":")[2].partition("-")
        return (int(start), int(end)) if end else (0, len(passage.text))

    def _as_cited(self) -> OpenedDocument:
        """Only what an answer cited is kept. For another passage that is gone, the document is opened at its start."""
        try:
            passage = self.knowledge.citations.resolve(self.chash)
        except InputError:
            return replace(replace(self, chash="").open(), note=GONE)
        span = self._span(passage)
        content = Passages([_shown(passage, span)], 1, 1)
        name, quote = (format_of(PurePath(passage.path)) or CODE).name, passage.text[slice(*span)]
        return OpenedDocument(
            passage.corpus, passage.document, passage.path, passage.title, name, content, quote, CHANGED, is_past=True
        )

    def _passages(self, file: IndexedFile, cited: _Cited | None, at: int | None) -> Content:
        position = cited.position if cited else None
        positions = window(at or position or 1, len(file.chunks), PASSAGES)
        shown = [
            _shown(hit, cited.span if cited and own == position else None)
            for own, hit in zip(positions, file.passages(positions), strict=True)
        ]
        return Passages(shown, positions.start, len(file.chunks))

    def _rows(self, file: IndexedFile, cited: _Cited | None) -> SheetRows | None:
        """Around the row that is cited, or that is this document. Otherwise the first table, for a file of no records."""
        own = cited.passage if cited else next(iter(file.passages([1] if file.chunks else [])), None)
        is_record = bool(cited.position if cited else file.chunks)
        found = (
            (sheet, number, row.lines)
            for sheet in file.sheets
            for number, row in (file.rows_at(sheet, own.lines[0]) if own else {}).items()
            if own and (row_text(sheet, row) == own.text or (is_record and row.document == self.document))
        )
        if not (match := next(found, None)) and (own or not file.sheets):
            return None
        sheet, number, lines = match or (file.sheets[0], 1, None)
        about = sheet.description
        numbers = window(self.at or number, about.rows, ROWS)
        rows = [(row.lines[0], row.cells) for _, row in sorted(file.rows(sheet, numbers).items())]
        column = about.span[0] if about.span else ""
        return SheetRows(about.name, about.header, column, rows, numbers.start, about.rows, lines)

    def _in_lines(
        self, opened: OpenedDocument, data: bytes, cited: _Cited | None, masker: Masker, with_masks: list[Hit]
    ) -> OpenedDocument:
        text = decode(data)
        whole = masked(Document(text, [], fields=front_matter(text).fields), opened.path, masker)
        lines = whole.text.removesuffix("\n").split("\n")
        for hit in with_masks:
            # A reader may show something to be a secret that the bare lines do not.
            if len(MASK.findall("\n".join(lines[hit.lines[0] - 1 : hit.lines[1]]))) < len(MASK.findall(hit.text)):
                return replace(opened, note=HAS_SECRET)
        numbers = window(self.at or (cited.lines[0] if cited else 1), len(lines), LINES)
        shown = lines[numbers.start - 1 : numbers.stop - 1]
        return replace(opened, content=TextLines(shown, numbers.start, len(lines), cited.lines if cited else None))

    def _on_page(
        self, opened: OpenedDocument, data: bytes, cited: _Cited | None, masker: Masker, with_masks: list[Hit]
    ) -> OpenedDocument:
        from strut.index.viewing.pdf_page import draw

        cited_page = cited.passage.page if cited else None
        number = self.at or cited_page or 1
        quote, before = (
            (cited.quote, cited.passage.text[: cited.span[0]]) if cited and number == cited_page else ("", "")
        )
        with suppress(Stopped):
            page = call_limited(limits_for(len(data)), draw, data, number, quote, before)
            has_secret = masker.spans(page.text) or any(hit.page == page.first for hit in with_masks)
            if has_secret:
                return replace(opened, content=replace(page, png=b"", text="", boxes=[]), note=SECRET_ON_PAGE)
            return replace(opened, content=page)
        return replace(opened, note="This page takes too long to draw, so the text is shown.")


def _shown(passage: Passage, cited: Span | None) -> ShownPassage:
    place = passage.part or (f"page {passage.page}" if passage.page else "")
    return ShownPassage(passage.text, place, passage.section, cited)
