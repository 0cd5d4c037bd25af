"""The entry point for decisions. It checks their size, records them, and never calls a chat model."""

from collections.abc import Mapping

from strut.base.errors import DownloadError, InputError, ModelError, StorageError
from strut.journal import CallContext, CallResult, record
from strut.models.decisions.decision_types import (
    MOST_BYTES,
    MOST_OPTIONS,
    MOST_QUESTIONS,
    Decision,
    DecisionsOff,
    Engine,
    EngineFailed,
    OutOfBounds,
    Question,
)


class DecisionGateway:
    def __init__(self, engine: Engine | None, *, off_because: str = "") -> None:
        self._engine = engine
        self._off_because = off_because

    async def decide(self, state: str, questions: Mapping[str, Question], context: CallContext) -> dict[str, Decision]:
        """A decision on `state` for each question. Raises a `DecisionError`, and the caller takes its safe path."""
        if (engine := self._engine) is None or context.run.state.escalation:
            raise DecisionsOff(f"The Decision Plane is off: {self._off_because or 'this turn is on the cloud tier'}.")
        _require_bounded(state, questions)
        state = context.run.secrets.masker.text(state)

        async def act() -> CallResult:
            try:
                decisions, usage = await engine.decide(state, questions, context)
            except (ModelError, DownloadError, StorageError, InputError) as error:
                raise EngineFailed(f"The decision model {engine.spec} failed. {error}") from error
            return CallResult(
                {name: _checked(decisions.get(name), question) for name, question in questions.items()}, usage
            )

        asked = {name: question.model_dump() for name, question in questions.items()}
        request = {"engine": engine.spec, "state": state, "questions": asked}
        odds = await record(context, "decision", request, act, at_most=engine.at_most(state, questions))
        return {name: Decision(odds=odds[name]) for name in questions}


def _require_bounded(state: str, questions: Mapping[str, Question]) -> None:
    if not 1 <= len(questions) <= MOST_QUESTIONS:
        raise OutOfBounds(f"A decision takes from 1 to {MOST_QUESTIONS} questions.")
    if not all(2 <= len(question.options) <= MOST_OPTIONS for question in questions.values()):
        raise OutOfBounds(f"A question must have from 2 to {MOST_OPTIONS} options.")
    if sum(len(text.encode()) for text in [state, *map(Question.model_dump_json, questions.values())]) > MOST_BYTES:
        raise OutOfBounds(f"A decision may be given {MOST_BYTES:,} bytes at most.")


def _checked(decision: Decision | None, question: Question) -> dict[str, float]:
    odds = decision.odds if decision else None
    if (
        odds is None
        or not odds.keys() <= question.options.keys()
        or not all(0 <= share <= 1 for share in odds.values())
    ):
        raise EngineFailed("The decision model answered with something other than the odds of the options.")
    return {option: round(share, 4) for option, share in odds.items()}
