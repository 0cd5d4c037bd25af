"""The data that passes between operators: rows, their sources, and statements."""

import json
import operator
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from strut.base.data_model import Data
from strut.base.folders import place
from strut.index import Hit, Origin
from strut.index.documents import Cut, Excerpt, Kind
from strut.index.readers import format_of
from strut.index.text.sentences import sentences
from strut.index.text.strip_markup import cells, plain

PROVENANCE = "_row"
SENTENCES_PER_PIECE = 3

_FENCE = re.compile(r"\A(?:`{3,}|~{3,})[\w+-]*$|^[ >]*(?:`{3,}|~{3,})\Z", re.MULTILINE)
_NUMBERED = re.compile(r"([A-Za-z]{2,5})[-_]0*(\d{1,6})(?:[-_ ][^\W\d]|\.[a-z]+$)")
_WRAPPED_SIGN = re.compile(r"\n[ \t]*(?=>)")
SET_ASIDE = re.compile(r"alternative|reject|considered|not chosen|discarded|abandoned|superseded|non-goal", re.I)


class Source(Data):
    """Sentences of one chunk. `chash` carries their span, and `quote` is that span to the letter."""

    chash: str
    corpus: str
    document: str
    path: str
    title: str
    section: tuple[str, ...]
    """The headings and lead-ins above it, which tell a rejected alternative from the decision."""
    lines: tuple[int, int]
    page: int | None = None
    quote: str
    kind: Kind = "prose"
    # These are left out when empty, so that a step's arguments match those in the journal of an earlier release.
    leads: tuple[str, ...] = Field((), exclude_if=operator.not_)
    """The end of `section` that introduces this prose, such as "Never do these" above an item of a list."""
    cut: Cut = Field("", exclude_if=operator.not_)
    part: str = Field("", exclude_if=operator.not_)
    recognised: bool = Field(False, exclude_if=operator.not_)

    @classmethod
    def of(cls, hit: Hit, excerpt: Excerpt) -> Self:
        quote = hit.text[excerpt.start : excerpt.end]
        return cls(
            chash=f"{hit.chash}:{excerpt.start}-{excerpt.end}",
            corpus=hit.corpus,
            document=hit.document,
            path=hit.path,
            title=hit.title,
            section=(*hit.section, *excerpt.leads),
            lines=excerpt.lines,
            page=hit.page,
            quote=quote,
            kind=excerpt.kind,
            leads=tuple(excerpt.leads) if excerpt.kind == "prose" else (),
            cut=excerpt.cut,
            part=excerpt.part,
            recognised=excerpt.recognised,
        )

    @property
    def code(self) -> str:
        """The quote without the fences of a code block, and set flush left, as its first line already is."""
        first, _, rest = (_FENCE.sub("", self.quote).strip("\n") or self.quote).partition("\n")
        if not rest or _FENCE.match(self.quote):
            return textwrap.dedent(f"{first}\n{rest}").rstrip("\n")
        rest = textwrap.dedent(rest)
        opens_block = first.rstrip().endswith((":", "{", "(", "[")) and not rest[:1].isspace()
        return f"{first}\n{textwrap.indent(rest, '    ' * opens_block)}"

    @property
    def wording(self) -> str:
        """The quote on one line, without markup, and with an ellipsis where it is cut in mid-sentence."""
        opening, closing = ("…" if self.cut in {side, "both"} else "" for side in ("start", "end"))
        return f"{opening}{self.wording_of(0, len(self.quote))}{closing}"

    def wording_of(self, start: int, end: int) -> str:
        """That part of the quote on one line, without markup. Code and rows are always given whole."""
        if self.kind == "code":
            return " ".join(self.code.split())
        if self.kind == "row":
            values, names = cells(self.quote), cells(self.section[-1] if self.section else "")
            if len(values) == len(names) > 1:
                return "; ".join(
                    f"{name}: {cell}" if name else cell for name, cell in zip(names, values, strict=True) if cell
                )
        text = self.quote[start:end]
        if ">" in text and (format_ := format_of(PurePath(self.path))) and format_.name not in {"markdown", "notebook"}:
            # Only in Markdown is a ">" that opens a line markup.
            text = _WRAPPED_SIGN.sub(" ", text)
        return plain(text)

    @property
    def named_cells(self) -> list[tuple[str, str]]:
        """Of a table's row, each cell with its column's name. Markdown keeps its bars, and other formats are spelled out."""
        if self.kind != "row":
            return []
        if self.headings != self.section:
            names, values = cells(self.section[-1]), cells(self.quote)
            # Between spaces, an empty cell leaves no trace.
            return list(zip(names, values, strict=False)) if "|" in self.quote or len(names) == len(values) else []
        parts = (part.partition(": ") for part in self.quote.split("; "))
        return [(name, value) if colon else ("", name) for name, colon, value in parts]

    @property
    def headings(self) -> tuple[str, ...]:
        """The section, less a table's header, which the wording already has."""
        has_header = self.kind == "row" and self.wording_of(0, len(self.quote)) != plain(self.quote)
        return self.section[:-1] if has_header else self.section

    @property
    def place(self) -> str:
        return place(self.path, self.lines[0], self.page, self.part, self.recognised)

    @property
    def origin(self) -> Origin:
        return Origin(self.corpus, self.document, self.path, self.title)

    @property
    def chunk(self) -> str:
        """The `chash` without its span."""
        return self.chash.rpartition(":")[0]

    @property
    def set_aside_under(self) -> str | None:
        """The heading, if any, that marks this as a rejected or superseded option."""
        return next(filter(SET_ASIDE.search, self.section), None)

    @property
    def name(self) -> str:
        """Its document's title, after its number if it has one, since the text says only "this proposal"."""
        match = _NUMBERED.match(self.document.rpartition("/")[2])
        return f"{match[1].upper()} {match[2]}: {self.title}" if match and match[2] not in self.title else self.title

    def heading_line(self, *, titled: bool = True) -> str:
        """Each token read costs time, so only the headings that matter most are given."""
        nearest = [*filter(SET_ASIDE.search, self.headings[:-2]), *self.headings[-2:]]
        return " > ".join(filter(None, [self.name if titled else "", *nearest]))

    def in_context(self, *, titled: bool = True) -> str:
        """As a model sees it."""
        above = self.heading_line(titled=titled)
        return f"({above})\n{self.wording}" if above else self.wording


class Row(Data):
    """A passage, a whole document, a record of fields, or a caller's own text.

    As JSON it is flat: its fields beside `id`, `document`, `text` and `score`, and under `_row` what restores it.
    """

    fields: dict[str, Any] = {}
    sources: tuple[Source, ...] = ()
    text: str = ""
    """Words of its own: the caller's, or what an earlier step wrote from the sources."""
    document: Origin | None = None
    """Set if it stands for this whole document. Its sources, if any, are then the part that was read."""
    name: str = ""
    score: float = 0
    """From 0 to 1: how well it met the last step's test."""

    @classmethod
    def of(cls, hit: Hit) -> Self:
        return cls(sources=tuple(Source.of(hit, excerpt) for excerpt in hit.excerpts), score=hit.score)

    @classmethod
    def given(cls, value: Any) -> "Row":
        """A row from its own JSON, or from any other JSON value."""
        if isinstance(value, Row) or (isinstance(value, dict) and PROVENANCE in value):
            return cls.model_validate(value)
        return cls(fields=value) if isinstance(value, dict) else cls(text=as_text(value))

    @model_validator(mode="before")
    @classmethod
    def _restore(cls, flat: Any) -> Any:
        if not (isinstance(flat, dict) and isinstance(saved := flat.get(PROVENANCE), dict)):
            return flat
        return saved | {"fields": {name: flat.get(name) for name in saved.get("fields", ())}}

    @model_serializer
    def _flatten(self) -> dict[str, Any]:
        saved = {name: value for name, value in vars(self).items() if value} | {"fields": list(self.fields)}
        document = self.origin and self.origin.document
        common = {"id": self.id, "document": document, "text": self.wording, "score": self.score}
        return {**common, **self.fields, PROVENANCE: saved}

    @property
    def origin(self) -> Origin | None:
        return self.document or (self.sources[0].origin if self.sources else None)

    @property
    def id(self) -> str:
        default = self.document.document if self.document else self.sources[0].chunk if self.sources else ""
        return as_text(self.fields.get("id")) or self.name or default

    @property
    def facts(self) -> str:
        """Its fields, on one line."""
        stated = {name: as_text(value) for name, value in self.fields.items() if name not in {"id", "documents"}}
        return "; ".join(
            value if name in TEXT_FIELDS else f"{name}: {value}" for name, value in stated.items() if value
        )

    @property
    def wording(self) -> str:
        quotes = " ".join(source.wording for source in self.sources)
        return self.text or (self.document.title if self.document else quotes) or quotes or self.facts or self.id

    def in_context(self, *, titled: bool = True) -> str:
        """As a model sees it. Headings are given where they change."""
        if self.text or not self.sources:
            return self.text or self.facts or self.wording
        lines = [self.facts] if self.facts else []
        for before, source in zip((None, *self.sources), self.sources, strict=False):
            same = before is not None and before.origin == source.origin
            if before and same and before.headings == source.headings:
                lines.append(source.wording)
            else:
                lines.append(source.in_context(titled=titled and not same))
        return "\n".join(lines)

    def pieces(self) -> list["Row"]:
        """The smallest parts that can be quoted."""
        if self.sources and not self.text:
            return [Row(sources=(source,), name=self.id, score=self.score) for source in self.sources]
        parts, size = sentences(self.in_context()), SENTENCES_PER_PIECE
        texts = [" ".join(parts[first : first + size]) for first in range(0, len(parts), size)]
        return [Row(text=text, sources=self.sources, name=self.id, score=self.score) for text in texts]

    def having(self, **fields: Any) -> Self:
        return self.but(fields=self.fields | fields)


TEXT_FIELDS = ("text", "content", "body", "summary")


def as_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(as_text, value))
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def decoded(value: Any) -> Any:
    """A list or an object may come as JSON in a string."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _texts(value: object) -> object:
    parts = [value] if isinstance(value, str) else [] if value is None else value
    return [part for part in parts if not isinstance(part, str) or part.strip()] if isinstance(parts, list) else parts


def _rows_in(value: Any) -> Iterator[Row]:
    if isinstance(value, list | tuple):
        yield from (row for part in value for row in _rows_in(part))
    elif isinstance(value, dict) and value.keys() >= {"key_value", "items"}:
        yield from (row.having(key_value=value["key_value"]) for row in _rows_in(value["items"]))
    elif value is not None and value != "":
        yield Row.given(value)


Texts = Annotated[list[str], BeforeValidator(_texts)]
"""An argument that takes one text or a list. Blank texts are dropped."""
Rows = Annotated[list[Row], BeforeValidator(lambda value: list(_rows_in(decoded(value))))]
"""An argument that takes rows, groups, citations, documents' addresses, objects or texts: one, or a list."""


Form = Literal["paragraph", "sentence", "item", "step", "row", "code"]


class Statement(Data):
    text: str
    """Of a cited statement, a slice of its source, with any markup and line breaks."""
    kind: Literal["cited", "computed", "inferred", "unsupported"]
    citations: tuple[str, ...] = ()
    reason: str | None = None
    """Why an unsupported statement failed its check."""
    heading: str | None = None
    """The group that it speaks of."""
    wording: str | None = None
    """Of a cited statement, the text on one line without markup, after any lead-in of its list."""
    form: Form | None = Field(None, exclude_if=operator.not_)
    """Its place in a written answer. A `paragraph` starts one, and a `sentence` continues what is before it."""
    label: str | None = Field(None, exclude_if=operator.not_)
    """Shown in front of it, such as the side of a comparison that it speaks of."""
    cells: dict[str, str] = Field({}, exclude_if=operator.not_)
    """Of a table's row, by the name of each column."""

    @property
    def shown(self) -> str:
        return self.wording or self.text


def computed(text: str) -> Statement:
    return Statement(text=text, kind="computed")
