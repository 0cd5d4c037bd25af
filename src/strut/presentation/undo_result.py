"""What an undo did, read from its run's state."""

from collections.abc import Mapping
from typing import Any

from strut.base.data_model import Data
from strut.journal import Failure, RunState

UNDO = "undo"


def undone_runs(request: Mapping[str, Any]) -> list[str]:
    """The runs whose changes an undo's request reverts. Going back to an earlier turn may revert several, or none."""
    return list(request.get("runs", [request["run"]]))


class Undone(Data):
    run: str
    status: str
    undone: str
    restored: list[str]
    kept: list[str]
    reasons: dict[str, str]
    """Why each file in `kept` was not restored."""
    turn: int | None
    """The conversation went back to before this turn, if it did."""
    task: str | None
    """What that turn asked."""
    error: Failure | None

    @classmethod
    def of(cls, state: RunState) -> "Undone":
        request, kept = state.start.request, (state.output(UNDO) or {}).get("kept", {})
        return cls(
            run=state.run,
            status=state.status,
            undone=request["run"],
            restored=state.changed_files(),
            kept=list(kept),
            reasons=kept,
            turn=request.get("turn"),
            task=request.get("task"),
            error=state.failure,
        )
