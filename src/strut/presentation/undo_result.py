"""What an undo did, read from its run's state."""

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
