"""The `Answerer` protocol, with what it is asked and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from pydantic import Field

from strut.base.data_model import Data
from strut.evidence.answers.passages import Passages
from strut.evidence.operator_output import Conclusion
from strut.evidence.operator_rows import Statement
from strut.evidence.verification.statements import Checked
from strut.journal import CallContext

Shape = Literal["fact", "yes_no", "list", "steps", "explanation", "all", "survey", "comparison", "briefing"]
"""A `list` stands in one place. `all` collects from every document, and a `survey` folds what it collects into themes."""


class AnswerTask(Data):
    question: str = Field(pattern=r"\S")
    shape: Shape = "fact"
    sides: list[str] = Field([], description="Of a comparison: what is compared.")
    names: list[str] = Field([], description="Names that a statement may use only if its sources do.")
    tried: list[str] = Field([], description="What has been searched for and opened so far.")
    may_continue: bool = Field(False, description="Whether it may ask for more to be read, in place of answering.")


class Move(Data):
    """Something to read before the next try."""

    action: Literal["search", "open", "find", "links", "documents", "query"]
    argument: str
    within: str = ""


@dataclass(frozen=True)
class Written:
    statements: Sequence[Checked] = ()
    """In the answer's order, with those that failed their check."""
    conclusion: Conclusion = field(default_factory=Conclusion)
    moves: Sequence[Move] = ()
    is_usable: bool = True
    """False if the model's reply could not be read, so that nothing is known about the passages."""

    def in_doubt(self, *why: str) -> "Written":
        return replace(self, conclusion=self.conclusion.but(found="partly", missing=[*self.conclusion.missing, *why]))


class Answerer(Protocol):
    async def answer(self, task: AnswerTask, passages: Passages, context: CallContext) -> Written:
        """Raises `ContextOverflow` if the passages are too many for one call."""


def passed(statements: Sequence[Checked]) -> list[Checked]:
    return [checked for checked in statements if checked.statement.kind != "unsupported"]


def phrase_from(answer: str, quotes: Sequence[Checked]) -> Written:
    """An answer of a few words, followed by the sentences that it rests on."""
    sources = tuple(dict.fromkeys(source for quote in quotes for source in quote.sources))
    text = f"{answer.capitalize()}." if answer in {"yes", "no"} else answer
    citations = tuple(source.chash for source in sources)
    opening = Checked(Statement(text=text, kind="inferred", citations=citations, form="paragraph"), sources)
    return Written([opening, *quotes], Conclusion(found="yes", short_answer=answer.removesuffix(".")))


def laid_out(checked: Checked, **layout: object) -> Checked:
    return checked._replace(statement=checked.statement.but(**layout))
