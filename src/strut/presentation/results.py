"""The result of a run, read from its state: an answer, a task's outcome, or what an undo did."""

from collections.abc import Callable

from strut.agent import Outcome, outcome_of
from strut.answering.answer import Answer, answer_of
from strut.journal import RunState
from strut.presentation.undo_result import UNDO, Undone

Result = Answer | Outcome | Undone


def result_of(state: RunState) -> Result:
    readers: dict[str, Callable[[RunState], Result]] = {"do": outcome_of, UNDO: Undone.of}
    return readers.get(state.start.command, answer_of)(state)
