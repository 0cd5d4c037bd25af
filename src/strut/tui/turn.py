"""`Turn`: one thing that the user entered, and its progress and result."""

import time
from dataclasses import dataclass, field

from strut.base.progress import Activity, Draft, Finding, Notice, Progress, ProgressUpdate
from strut.journal import RunState
from strut.presentation.results import Result, result_of
from strut.service.chat import with_slash_commands


@dataclass(eq=False)
class Turn:
    entered: str
    state: RunState | None = None
    notices: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    progress: dict[str, Progress] = field(default_factory=dict)
    draft: str = ""
    reply: str = ""
    """A slash command's reply, as Markdown."""
    error: str = ""
    result: Result | None = None
    is_over: bool = False
    began: float = field(default_factory=time.time)
    version: int = 0

    @classmethod
    def of(cls, state: RunState) -> "Turn":
        """A turn that shows one state of a past run."""
        turn = cls(state.start.request.get("text") or state.start.command, state)
        turn.end(error=state.failure.message if state.failure else "")
        return turn

    @property
    def now(self) -> float:
        return self.state.at if self.state and self.is_over else time.time()

    def watch(self, update: RunState | ProgressUpdate) -> None:
        match update:
            case Activity():
                return
            case Notice(text):
                if text not in self.notices:
                    self.notices.append(text)
            case Finding():
                self.findings.append(update)
            case Progress():
                tasks = self.progress | {update.task: update}
                self.progress = {task: item for task, item in tasks.items() if item.done < item.total}
            case Draft(_, text):
                self.draft = text
            case _:
                self.state, self.draft = update, ""
        self.version += 1

    def end(self, *, reply: str = "", error: str = "") -> None:
        self.result = result_of(self.state) if self.state and self.state.status != "running" else None
        error = with_slash_commands(error, ["resume", "undo", "index", "doctor", "replay"])
        error = error.replace("with --model", "with `/model`")
        self.reply, self.error, self.is_over = reply, error, True
        self.version += 1
