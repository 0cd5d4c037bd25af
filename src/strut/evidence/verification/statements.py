"""Decide whether the passages that a model's statement cites support it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from strut.base.safe_text import counted
from strut.evidence.index_reader import IndexReader
from strut.evidence.operator_rows import Row, Source, Statement
from strut.evidence.verification.grounding import check
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway


@dataclass(frozen=True)
class Claimed:
    """A statement as a model wrote it."""

    text: str
    rows: Sequence[Row]
    """The whole passages that it cites."""
    others: Sequence[Row] = ()
    """All that the model was shown. If it cited the wrong one, the right one is looked for here."""
    flaw: str = ""
    """What is already known to be wrong with it."""

    @classmethod
    def numbered(cls, text: str, numbers: Sequence[int], rows: Sequence[Row]) -> Self:
        """`numbers` count the `rows` from 1, as the model saw them."""
        if wrong := [number for number in numbers if not 1 <= number <= len(rows)]:
            return cls(text, [], flaw=f"it cites number {wrong[0]} of {counted(len(rows), 'finding')}")
        return cls(text, [rows[number - 1] for number in dict.fromkeys(numbers)], rows)


class Checked(NamedTuple):
    statement: Statement
    sources: tuple[Source, ...] = ()
    """The excerpts behind its citations."""


@dataclass
class StatementChecker:
    index: IndexReader
    judge: ModelGateway | None = None
    """A large model, for what the encoder would fail."""

    async def check(
        self, claims: Sequence[Claimed], context: CallContext, *, names: Sequence[str] = (), question: str = ""
    ) -> list[Checked]:
        """One result for each claim. `names` are from the question: a model is apt to repeat them as if it read them."""
        results = []
        for claim in claims:
            statement = check(claim.text, range(1, len(claim.rows) + 1), claim.rows, names)
            sources = (source for row in claim.rows for source in row.sources if source.chash in statement.citations)
            results.append(Checked(statement.but(reason=claim.flaw or statement.reason), tuple(dict.fromkeys(sources))))
        return results
