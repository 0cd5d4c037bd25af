"""The agent's conversations. Each turn is a run that follows the one before, and `undo --turn` takes turns off."""

from functools import cached_property
from typing import Any

from strut.base.errors import InputError
from strut.base.safe_text import counted, one_line
from strut.journal import Journal
from strut.journal.event_log import RunListing
from strut.presentation.undo_result import UNDO

MOST_TURNS_LISTED = 20


class Conversations:
    """As they are when it is first asked. `undone` maps each run that is undone to the run that undid it."""

    def __init__(self, journal: Journal, undone: dict[str, str]) -> None:
        self._journal = journal
        self._undone = undone

    @cached_property
    def requests(self) -> dict[str, dict[str, Any]]:
        """Each task's, by its run, the latest first."""
        return {task.run: self._journal.request(task) for task in self._journal.runs("do")}

    @cached_property
    def rewound(self) -> dict[str, str]:
        """Maps each turn that was taken off its conversation to the run that did that."""
        return {run: undo for undo, request in self._rewinds.items() for run in request["turns"]}

    @cached_property
    def continued(self) -> dict[str, str]:
        """Maps each task that was continued to the task that continued it."""
        followed = {run: request.get("follows") for run, request in self.requests.items() if run not in self.rewound}
        return {before: run for run, before in followed.items() if before}

    def latest_turns(self) -> list[RunListing]:
        """Of each conversation, the latest first. Going back in one counts, as it does for `--continue` and `--turn`."""
        ended = self.continued.keys() | self.rewound.keys()
        turns = [task for task in self._journal.runs("do") if task.run not in ended]
        current = self.to_continue(None) if turns else None
        return sorted(turns, key=lambda task: task.run != current)

    def turns_up_to(self, run: str) -> list[str]:
        turns = [run]
        while before := self.requests[turns[-1]].get("follows"):
            turns.append(before)
        return turns[::-1]

    def to_continue(self, run: str | None) -> str | None:
        """The turn that a task follows if it continues `run`, or the latest conversation. `None` if all were taken off."""
        run = run or self._last_worked_on()
        if run not in self.requests:
            self._journal.state(run, 1)
            raise InputError(f"Run {run} is not a conversation. `strut conversations` lists them.")
        return next((turn for turn in reversed(self.turns_up_to(run)) if turn not in self.rewound), None)

    def rewind(self, run: str | None, turn: int) -> dict[str, Any]:
        """The request of an undo that goes back to before a turn of the conversation that has `run`. Turns count from 1."""
        last = self.to_continue(run)
        while last in self.continued:
            last = self.continued[last]
        turns = self.turns_up_to(last) if last else []
        if not 1 <= turn <= len(turns):
            texts = [f"{at}. {one_line(self.requests[own]['text'])[:60]}" for at, own in enumerate(turns, 1)]
            has = " ".join([f"{counted(len(turns), 'turn')}{':' if turns else '.'}", *texts[-MOST_TURNS_LISTED:]])
            raise InputError(f"There is no turn {turn}. The conversation has {has}")
        taken_off = turns[turn - 1 :]
        first, to_revert = taken_off[0], [own for own in taken_off if own not in self._undone]
        return {"run": first, "runs": to_revert, "turn": turn, "turns": taken_off, "task": self.requests[first]["text"]}

    @cached_property
    def _rewinds(self) -> dict[str, dict[str, Any]]:
        undos = (undo for undo in self._journal.runs(UNDO) if undo.status == "completed")
        requests = {undo.run: self._journal.request(undo) for undo in undos if undo.run not in self._undone}
        return {run: request for run, request in requests.items() if "turn" in request}

    def _last_worked_on(self) -> str:
        for listing in self._journal.runs():
            if listing.run in self._rewinds and (first := self._rewinds[listing.run]["run"]) in self.requests:
                return str(first)
            if listing.command == "do" and listing.run not in self.continued.keys() | self.rewound.keys():
                return listing.run
        raise InputError("This workspace has no conversation to continue.")
