"""The parts of every operator's output: a tally of what was read, and a view to show in an answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from strut.base.data_model import Data
from strut.evidence.operator_rows import Row, Statement
from strut.index.results import Unread

TOP_HITS = "it covers only the best hits of a search"
VERDICTS = "it rests on a model's verdicts"
MODEL_VALUES = "it rests on values that a model extracted"


class Tally(Data):
    """Tallies add up over the steps of a plan. Documents are named, so that none counts twice."""

    scope: dict[str, int] = {}
    """The documents that could have been read, by corpus."""
    unreadable: dict[str, int] = {}
    unread: list[Unread] = []
    """Some of the unreadable files, and why."""
    unembedded: dict[str, int] = {}
    """The chunks that still had no vector, by corpus."""
    consulted: int = 0
    """Documents whose aspects, links or text were gone through by code."""
    excerpts: int = 0
    whole: list[str] = []
    partly: list[str] = []
    unknown: list[str] = []
    """Those with a part that got no usable verdict."""
    lacking: dict[str, list[str]] = {}
    """Those that lack a field that was needed, by field."""
    inexact: list[str] = []
    """Why a count over these rows is an estimate."""
    notes: list[str] = []
    table_files: list[str] = []
    """The paths behind the tables that were used. Few of their rows are cited, and `forget` must find the run."""

    def __add__(self, other: "Tally") -> "Tally":
        lists = ("whole", "partly", "unknown", "inexact", "notes", "table_files")
        keys = self.lacking | other.lacking
        return Tally(
            scope=_larger(self.scope, other.scope),
            unreadable=_larger(self.unreadable, other.unreadable),
            unread=list(dict.fromkeys([*self.unread, *other.unread])),
            unembedded=_smaller(self.unembedded, other.unembedded),
            consulted=max(self.consulted, other.consulted),
            excerpts=max(self.excerpts, other.excerpts),
            lacking={key: _union(self.lacking.get(key, []), other.lacking.get(key, [])) for key in keys},
            **{name: _union(getattr(self, name), getattr(other, name)) for name in lists},
        )


def tag(row: Row) -> str:
    """How a tally names the row's document, or the row itself if it has none."""
    return f"{row.origin.corpus}:{row.origin.document}" if row.origin else row.id


Found = Literal["yes", "partly", "no"]


class Conclusion(Data):
    found: Found = "no"
    short_answer: str | None = None
    missing: list[str] = []
    """What was asked, and was not found or not read."""


@dataclass(frozen=True)
class View:
    statements: Sequence[Statement] = ()
    rows: Sequence[Row] | None = None
    """The table behind the statements. `None` leaves that to the step before."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading of each field to show. With none, the rows are shown as evidence."""
    warnings: Sequence[Statement] = ()
    """These appear at the top of the answer, whichever step they are from."""
    counts: bool = False
    """It gives a count or a list, so the answer must say if that is an estimate."""
    conclusion: Conclusion | None = None
    """If there is none, it is derived from the rows and the statements."""
    query: str | None = None
    """The SQL that gave the rows."""
    query_in_words: str = ""


class OperatorOutput(Data):
    tally: Tally = Tally()

    def view(self) -> View:
        return View()


def columns_of(rows: Sequence[Row]) -> dict[str, str]:
    """Every field, after the document where there is one. Passages with no fields get none."""
    fields = {name: name for row in rows for name in row.fields if name != "documents"}
    if any(row.document for row in rows):
        return {"document": "document", "title": "title"} | fields
    return {"document": "document"} | fields if fields and any(row.origin for row in rows) else fields


def _larger(one: Mapping[str, int], other: Mapping[str, int]) -> dict[str, int]:
    return {key: max(one.get(key, 0), other.get(key, 0)) for key in {**one, **other}}


def _smaller(one: Mapping[str, int], other: Mapping[str, int]) -> dict[str, int]:
    return {**one, **other} | {key: min(one[key], other[key]) for key in one if key in other}


def _union(one: Sequence[str], other: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*one, *other]))
