"""What a command gave, and how a model is shown it."""

import operator
import re

from pydantic import Field

from strut.base.safe_text import only_if
from strut.journal import RunState
from strut.sandbox import Execution

ENDINGS = {
    "timeout": "It ran out of time, and was killed.",
    "output": "It printed more than 2 MiB, and was killed.",
    "memory": "It ran out of memory, and was killed.",
    "pids": "It started too many processes, and was killed.",
    "uncovered": "A hidden file was replaced while it ran, so it was killed and its output dropped. Run it again.",
}
SHORT_OF_MEMORY = "It could not allocate memory. The setting sandbox_memory_mb sets the limit."

_NO_MEMORY = re.compile(r"\bMemoryError\b|Cannot allocate memory|bad_alloc|out of memory", re.IGNORECASE)


class ShellOutput(Execution):
    output: str
    changes: list[str] = []
    diff: str = ""
    notes: list[str] = []
    warnings: list[str] = []
    """The notes on changes that were not applied."""
    met_guard: bool = Field(False, exclude_if=operator.not_)
    """It seems to have failed on something that only an `unguarded` command may change."""
    git: list[str] = Field([], exclude_if=operator.not_)
    """What it did to the repository."""
    process: int | None = Field(None, exclude_if=operator.not_)
    """The number of a background process."""
    is_running: bool = Field(False, exclude_if=operator.not_)

    @classmethod
    def of(cls, execution: Execution, output: str) -> "ShellOutput":
        is_short = execution.exit_status and not execution.killed and _NO_MEMORY.search(output[-2000:])
        return cls(**dict(execution), output=output, notes=only_if(is_short, SHORT_OF_MEMORY))

    def rendered(self) -> str:
        ending = ENDINGS[self.killed] if self.killed else f"Exit status {self.exit_status}."
        if self.process:
            ending = f"Process {self.process} {'is running.' if self.is_running else f'has ended. {ending}'}"
        return "\n".join(
            [*only_if(text := self.output.strip(), text), *(f"[{note}]" for note in (*self.notes, ending))]
        )


def git_actions(state: RunState) -> list[str]:
    """What a run's commands did to the repository, in order."""
    steps = sorted((step for step in state.steps.values() if step.tool == "run_shell"), key=lambda step: step.started)
    return [action for step in steps for action in (step.output or {}).get("git", ())]
