"""The result of a run, read from its state: an answer, a task's outcome, or what an undo did."""

from strut.agent import Outcome, outcome_of
from strut.answering.answer import Answer, answer_of
from strut.journal import RunState
from strut.presentation.undo_result import UNDO, Undone

Result = Answer | Outcome | Undone


def result_of(state: RunState) -> Result:
    if state.start.command == "do":
        return outcome_of(state)
    return Undone.of(state) if state.start.command == UNDO else answer_of(state)
