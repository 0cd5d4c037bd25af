"""What passes between operators: rows, each with the source text that it rests on."""

import re
from typing import Any, Literal, Self

from strut.base.data import Data
from strut.base.folders import place
from strut.knowledge import Hit
from strut.knowledge.documents import Excerpt, Kind
from strut.knowledge.sentences import plain

_FENCE = re.compile(r"\A(?:`{3,}|~{3,})[\w+-]*$|^[ >]*(?:`{3,}|~{3,})\Z", re.MULTILINE)
_SET_ASIDE = re.compile(r"alternative|reject|considered|not chosen|discarded|abandoned|superseded|non-goal", re.I)


def _cells(row: str) -> list[str]:
    return [
        plain(cell).replace("\\|", "|")
        for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))
    ]


class Source(Data):
    """Whole sentences of one chunk. `chash` carries their span, and `quote` is that span to the letter."""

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
        )

    @property
    def code(self) -> str:
        """The quote without the fences of a code block."""
        return _FENCE.sub("", self.quote).strip("\n") or self.quote

    @property
    def wording(self) -> str:
        """The quote on one line, without markup."""
        if self.kind == "code":
            return " ".join(self.code.split())
        cells, names = _cells(self.quote), _cells(self.section[-1] if self.section else "")
        if self.kind == "row" and len(cells) == len(names) > 1:
            return "; ".join(
                f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True) if cell
            )
        return plain(self.quote)

    @property
    def headings(self) -> tuple[str, ...]:
        """The section, less a table's header, which the wording already has."""
        return self.section[:-1] if self.kind == "row" and self.wording != plain(self.quote) else self.section

    @property
    def place(self) -> str:
        return place(self.path, self.lines[0], self.page)

    @property
    def origin(self) -> tuple[str, str]:
        return self.corpus, self.document

    @property
    def set_aside_under(self) -> str | None:
        """The heading, if any, that says this may not be what was decided."""
        return next(filter(_SET_ASIDE.search, self.section), None)

    def in_context(self, *, titled: bool = True) -> str:
        """As a model sees it. Each token read costs time, so only the headings that matter most are given."""
        nearest = [*filter(_SET_ASIDE.search, self.headings[:-2]), *self.headings[-2:]]
        above = " > ".join(filter(None, [self.title * titled, *nearest]))
        return f"({above})\n{self.wording}" if above else self.wording


class Row(Data):
    fields: dict[str, Any] = {}
    sources: tuple[Source, ...]
    score: float = 0
    """From 0 to 1: how well it met the last step's test."""

    @property
    def wording(self) -> str:
        return " ".join(source.wording for source in self.sources)

    def in_context(self, *, titled: bool = True) -> str:
        return "\n".join(source.in_context(titled=titled) for source in self.sources)


class Statement(Data):
    text: str
    kind: Literal["cited", "computed", "inferred", "unsupported"]
    citations: tuple[str, ...] = ()
    reason: str | None = None
    """Why an unsupported statement failed its check."""


class Coverage(Data):
    """Documents, by how much of each was read. `unknown` ones had a part on which the model gave no usable verdict."""

    total: int = 0
    read_whole: int = 0
    read_partly: int = 0
    unreadable: int = 0
    unknown: int = 0
