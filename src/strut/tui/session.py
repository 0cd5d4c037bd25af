"""What the screen shows and acts on: the workspace, the turns so far, and the one job that may be under way."""

import re
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

from strut.api.interface_api import InterfaceApi, WorkspaceStatus
from strut.base.budget import Usage
from strut.base.errors import Cancelled, StrutError
from strut.base.progress import Approval
from strut.base.secrets import redact
from strut.journal import RunState
from strut.service import background_jobs
from strut.tui.turn import Turn

SECONDS_TO_WIND_UP = 10

_OWN_COMMAND = re.compile(r"`strut (resume|undo|index|doctor|replay)\b")


class Session:
    def __init__(self, workspace: str | None, **settings: Any) -> None:
        self._settings = {"workspace": workspace, **settings}
        self.desk = self._open(self._settings)
        self.standing: WorkspaceStatus | None = None
        self.turns: list[Turn] = []
        self.history: list[str] = []
        self.approvals: deque[tuple[Approval, Future[bool]]] = deque()
        self.timeline: list[RunState] = []
        """Of the run that is being replayed."""
        self.verify = ""
        self.follows: dict[str, str] = {}
        """The run that the next `ask`, and the next `do`, goes on from."""
        self._job: background_jobs.BackgroundJob[str] | None = None
        self._usage: dict[str, Usage] = {}

    @property
    def is_busy(self) -> bool:
        return self._job is not None

    @property
    def usage(self) -> Usage:
        """Of the runs that were made or resumed here."""
        self._usage |= {turn.state.run: turn.state.usage for turn in self.turns if turn.state}
        return sum(self._usage.values(), Usage())

    def start(self, said: str, work: Callable[[], str]) -> None:
        self.turns.append(turn := Turn(said))
        self._job = background_jobs.BackgroundJob(work, turn.watch)

    def refuse(self, said: str, reason: str) -> None:
        self.turns.append(turn := Turn(said))
        turn.end(error=reason)

    def settle(self) -> None:
        """Take in the job's outcome, if it has one by now."""
        if not (self._job and self._job.outcome.done()):
            return
        turn, outcome, self._job = self.turns[-1], self._job.outcome, None
        self._deny_all()
        try:
            turn.end(reply=outcome.result())
        except StrutError as error:
            turn.end(error=_OWN_COMMAND.sub(r"`/\1", redact(str(error))).replace(" Pass --yes to approve it.", ""))
        if state := turn.state:
            if state.start.command == "undo":
                # The agent would take its edits to be there still.
                self.follows.pop("do", None)
            elif state.start.command == "do" or state.status == "completed":
                self.follows["do" if state.start.command == "do" else "ask"] = state.run

    def clear(self) -> None:
        self.turns, self.follows = [], {}

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def approve(self, approval: Approval) -> bool:
        """Called by a job, which waits for the person, or until it is cancelled."""
        answer: Future[bool] = Future()
        self.approvals.append((approval, answer))
        waiting: list[Future[Any]] = [answer, *([job.cancelled] if (job := background_jobs.current.get()) else [])]
        wait(waiting, return_when="FIRST_COMPLETED")
        if not answer.done():
            raise Cancelled("Interrupted.")
        return answer.result()

    def change(self, **settings: str) -> WorkspaceStatus:
        """If the new settings are wrong, the old ones stay."""
        desk = self._open(wanted := self._settings | settings)
        try:
            standing = desk.standing()
            if "model" in settings and not standing.model.ready and standing.model.note != "not downloaded":
                raise StrutError(standing.model.note)
        except BaseException:
            desk.close()
            raise
        before, self.desk, self.standing, self._settings = self.desk, desk, standing, wanted
        before.close()
        return standing

    def close(self) -> None:
        self.cancel()
        if self._job:
            with suppress(StrutError, TimeoutError):
                self._job.outcome.result(SECONDS_TO_WIND_UP)
        self.desk.close()

    def _open(self, settings: dict[str, Any]) -> InterfaceApi:
        return InterfaceApi(watch=background_jobs.tell, approve=self.approve, **settings)

    def _deny_all(self) -> None:
        while self.approvals:
            self.approvals.popleft()[1].set_result(False)
