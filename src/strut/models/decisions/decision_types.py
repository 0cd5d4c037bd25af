"""The Decision Plane's questions, answers, errors and engine protocol."""

from collections.abc import Mapping, Sequence
from typing import Literal, Protocol, Self

from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.errors import StrutError
from strut.journal import CallContext

MOST_QUESTIONS = 64
MOST_OPTIONS = 26
MOST_BYTES = 64 * 1024


class DecisionError(StrutError):
    code = "decision"


class DecisionsOff(DecisionError):
    code = "decisions_off"


class OutOfBounds(DecisionError):
    """The question is too large, or is not a bounded one."""

    code = "decision_out_of_bounds"


class EngineFailed(DecisionError):
    """The engine could not be reached, or its answer is not one of the options."""

    code = "decision_engine_failed"


class Question(Data):
    kind: Literal["choice", "score", "yes_no"]
    instructions: str
    options: dict[str, str]
    """Each with a description. Further lines of one are examples, which the embedding model matches by meaning."""

    @classmethod
    def choice(cls, instructions: str, options: Mapping[str, str]) -> Self:
        return cls(kind="choice", instructions=instructions, options=dict(options))

    @classmethod
    def score(cls, instructions: str, levels: Sequence[str]) -> Self:
        """`levels` describes the scale, lowest first."""
        return cls(kind="score", instructions=instructions, options={str(n): level for n, level in enumerate(levels)})

    @classmethod
    def yes_no(cls, instructions: str, *, yes: str, no: str) -> Self:
        return cls(kind="yes_no", instructions=instructions, options={"yes": yes, "no": no})

    @property
    def descriptions(self) -> dict[str, str]:
        return {option: text.partition("\n")[0] for option, text in self.options.items()}


class Decision(Data):
    """The probability of each option, or none of them where the engine abstains."""

    odds: dict[str, float] = {}

    @property
    def choice(self) -> str | None:
        return max(self.odds, key=self.odds.__getitem__, default=None)

    @property
    def yes(self) -> float | None:
        return self.odds.get("yes")

    @property
    def score(self) -> float | None:
        """The expected level, counted from 0."""
        return sum(int(level) * share for level, share in self.odds.items()) if self.odds else None


class Engine(Protocol):
    spec: str

    def at_most(self, state: str, questions: Mapping[str, Question]) -> Usage: ...

    async def decide(
        self, state: str, questions: Mapping[str, Question], context: CallContext
    ) -> tuple[dict[str, Decision], Usage]: ...

    async def close(self) -> None:
        """Close only what the engine owns. The embedder and language models are shared."""
        return
