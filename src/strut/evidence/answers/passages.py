"""The passages that an answer is written from: how a model is shown them, and where a text appears in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import NamedTuple, Self

from strut.base.safe_text import one_line
from strut.evidence.operator_rows import Form, Row, Source, Statement, as_text
from strut.evidence.row_loader import RowLoader
from strut.evidence.verification.quoting import cite, quoted
from strut.evidence.verification.statements import Checked
from strut.evidence.whole_passages import Piece, Units
from strut.index.text.sentences import sentences
from strut.index.text.terms import terms

LONGEST_ASPECT = 120
MOST_BEHIND_A_SENTENCE = 3
SAME_SENTENCE = 0.6
"""The share of a text's words that a sentence must have, to be taken for its source."""


class Passage(NamedTuple):
    row: Row
    text: str
    pieces: Sequence[Piece]
    status: str = ""
    """Its document's, such as Draft or Superseded."""

    @property
    def heading(self) -> str:
        return self.row.sources[0].heading_line() if self.row.sources else self.row.id

    @property
    def address(self) -> str:
        return f"{origin.corpus}:{origin.document}" if (origin := self.row.origin) else ""

    @property
    def is_code(self) -> bool:
        return bool(self.pieces) and all(piece.source.kind == "code" for piece in self.pieces)

    @property
    def has_steps(self) -> bool:
        return sum(piece.marker[:1].isdigit() for piece in self.pieces) > 1

    @property
    def is_procedure(self) -> bool:
        """It has numbered steps, or commands with the words that introduce them."""
        return self.has_steps or {"prose", "code"} <= {piece.source.kind for piece in self.pieces}

    def in_full(self) -> list[Checked]:
        """The whole passage, quoted in order. A function is one block, whatever excerpts it is stored in."""
        if self.is_code and len(self.pieces) > 1:
            citations = tuple(source.chash for source in self.row.sources)
            whole = Statement(text=self.text, kind="inferred", citations=citations, form="code")
            return [Checked(whole, self.row.sources)]
        quotes = [_quote(piece.source, _form_of(piece, at, self.pieces)) for at, piece in enumerate(self.pieces)]
        return [_after(quotes[:at], quote) for at, quote in enumerate(quotes)]


@dataclass(frozen=True)
class Passages:
    items: Sequence[Passage]
    documents: Sequence[Row] = ()
    """Documents that could be opened."""

    @classmethod
    def load(cls, rows: Sequence[Row], documents: Sequence[Row], loader: RowLoader) -> Self:
        """A row that stands for a whole document is shown by its fields."""
        units, aspects_of = Units(loader.store), cache(loader.store.aspects)

        def passage(row: Row) -> Passage:
            if row.document and not row.sources:
                aspects = aspects_of(row.document).items()
                row = row.but(fields={key: as_text(value)[:LONGEST_ASPECT] for key, value in aspects} | row.fields)
            status = as_text(aspects_of(row.origin).get("status")) if row.origin and row.sources else ""
            return Passage(row, units.as_written(row), units.pieces(row), status[:LONGEST_ASPECT])

        return cls(list(map(passage, rows)), documents)

    @property
    def rows(self) -> list[Row]:
        return [passage.row for passage in self.items]

    def only(self, items: Sequence[Passage]) -> Self:
        return replace(self, items=items)

    def numbered(self, numbers: Sequence[int] | None = None) -> str:
        """For a model that cites by number, and opens documents by name."""
        return "\n\n".join(
            f"[{number}] {one_line(' | '.join(filter(None, [passage.address, *_path(passage)])))}\n{passage.text}"
            for number, passage in enumerate(self.items, 1)
            if numbers is None or number in numbers
        )

    def briefly(self) -> str:
        """For a model that pays for every token, and loses its way among scraps.

        Each document's passages are in reading order, with no heading twice. The best document is last, by the question.
        """
        documents: dict[object, list[Passage]] = {}
        for passage in self.items:
            documents.setdefault(passage.row.origin or passage.row.id, []).append(passage)
        return "\n\n".join(map(_in_reading_order, reversed(documents.values())))

    def holding(self, source: Source) -> Passage:
        return next(passage for passage in self.items if source in passage.row.sources)

    def holding_any(self, statements: Sequence[Checked]) -> list[Passage]:
        sources = {source for checked in statements for source in checked.sources}
        return [passage for passage in self.items if not sources.isdisjoint(passage.row.sources)]

    def behind(self, text: str) -> Self:
        """The passage that has the most of a text's words, and any that adds several more."""
        wanted, chosen = set(terms(text)), list[Passage]()
        has = [set(terms(f"{passage.heading} {passage.text}")) for passage in self.items]
        while self.items and len(chosen) < MOST_BEHIND_A_SENTENCE:
            best = max(range(len(has)), key=lambda at: len(wanted & has[at]))
            if len(wanted & has[best]) < (2 if chosen else 1):
                break
            chosen.append(self.items[best])
            wanted -= has[best]
        return self.only(chosen)

    def locate(self, text: str) -> Checked | None:
        """The source's own sentence that the text copies, or nearly copies."""
        return self.nearest(text, SAME_SENTENCE)

    def nearest(self, text: str, share: float = 0) -> Checked | None:
        """The sentence that has the most of the text's words, if it has any, and at least this share of them."""
        wanted = set(terms(text))
        shared = [(len(wanted & set(terms(sentence))), sentence, source) for sentence, source in self._sentences()]
        count, sentence, source = max(shared, key=lambda match: match[0], default=(0, "", None))
        return quote_sentence(sentence, source) if source and count and count >= share * len(wanted) else None

    def _sentences(self) -> Iterator[tuple[str, Source]]:
        for source in (source for passage in self.items for source in passage.row.sources):
            parts = sentences(source.wording) if source.kind == "prose" else [source.wording]
            yield from ((part, source) for part in parts)


def quote_sentence(sentence: str, source: Source) -> Checked:
    """That sentence of the source, or all of the source if the sentence cannot stand alone."""
    statement = cite(sentence, [source]) if source.kind == "prose" else None
    if statement is None:
        return _quote(source, "code" if source.kind == "code" else "item")
    return Checked(statement.but(form="item"), (source,))


def _quote(source: Source, form: Form) -> Checked:
    (statement,) = quoted(Row(sources=(source,)))
    return Checked(statement.but(form=form), (source,))


def _after(earlier: Sequence[Checked], quote: Checked) -> Checked:
    """An item need not repeat the lead-in that has been quoted above it."""
    (source,), above = quote.sources, " ".join(other.statement.shown for other in earlier)
    if source.leads and quote.statement.kind == "cited" and all(lead in above for lead in source.leads):
        return quote._replace(statement=quote.statement.but(wording=source.wording))
    return quote


def _form_of(piece: Piece, at: int, pieces: Sequence[Piece]) -> Form:
    """The index has no marker for a list's item that starts a chunk, so its neighbours decide."""
    if piece.source.kind == "code":
        return "code"
    marker = piece.marker
    if piece.before is None and at:
        marker = next((other.marker for other in reversed(pieces[:at]) if other.marker), "")
    elif piece.before is None and len(pieces) > 1 and pieces[1].marker[:-1] == "2":
        marker = "1."
    if marker:
        return "step" if marker[-1] in ".)" else "item"
    return "sentence" if at and piece.before and "\n\n" not in piece.before else "paragraph"


def _path(passage: Passage) -> list[str]:
    if not passage.pieces:
        return []
    headings = " > ".join(filter(None, [passage.pieces[0].source.title, *passage.pieces[0].headings]))
    return [headings, passage.status and f"status: {passage.status}"]


def _in_reading_order(passages: Sequence[Passage]) -> str:
    """Of one document."""
    if not all(passage.row.sources for passage in passages):
        return "\n\n".join(f"# {one_line(passage.heading)}\n{passage.text}" for passage in passages)
    first = passages[0].row.sources[0]
    ordered = sorted(passages, key=lambda passage: (passage.row.sources[0].page or 0, passage.row.sources[0].lines))
    sections = []
    for heading, section in groupby(ordered, lambda passage: passage.row.sources[0].heading_line(titled=False)):
        text = "\n\n".join(passage.text for passage in section)
        sections.append(f"## {one_line(heading)}\n{text}" if heading else text)
    return f"# {one_line(first.name or first.document)}\n" + "\n\n".join(sections)
