"""The result of a run, read from its state: an answer, a task's outcome, or what an undo did."""

from collections.abc import Callable

from strut.agent import Outcome, outcome_of
from strut.answering.answer import Answer, answer_of
from strut.base.data_model import Data
from strut.journal import Failure, RunState

UNDO = "undo"


class Undone(Data):
    run: str
    status: str
    undone: str
    restored: list[str]
    kept: list[str]
    reasons: dict[str, str]
    """Why each file in `kept` was not restored."""
    error: Failure | None

    @classmethod
    def of(cls, state: RunState) -> "Undone":
        kept = (state.output(UNDO) or {}).get("kept", {})
        return cls(
            run=state.run,
            status=state.status,
            undone=state.start.request["run"],
            restored=state.changed_files(),
            kept=list(kept),
            reasons=kept,
            error=state.failure,
        )


Result = Answer | Outcome | Undone


def result_of(state: RunState) -> Result:
    readers: dict[str, Callable[[RunState], Result]] = {"do": outcome_of, UNDO: Undone.of}
    return readers.get(state.start.command, answer_of)(state)
