"""The outcome of a task, computed from its run's state."""

from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.safe_text import listed, only_if
from strut.journal import Failure, RunState
from strut.workspace.path_rules import is_test


class Outcome(Data):
    run: str
    status: str
    model: str
    answer: str
    changes: list[str]
    diff: str
    """The combined changes of its edits and commands."""
    verified: bool | None
    """Whether the check passed at the end, or null if there is none."""
    warnings: list[str]
    unknown: list[str]
    """The effects that were interrupted, and may or may not have taken place."""
    usage: Usage
    error: Failure | None


def outcome_of(state: RunState) -> Outcome:
    replies = [event.message for event in state.messages() if event.message["role"] == "assistant"]
    changes = state.changed_files()
    command = state.start.request.get("verify")
    verified = state.status == "completed" if command else None
    named = {word.removeprefix("./") for word in (command or "").split()}
    earlier = state.start.request.get("changed_before", ())
    tests = [name for name in sorted({*changes, *earlier}) if is_test(name) or (name in named and "check" in name)]
    unknown = sorted(state.unknown.values())
    warnings = only_if(verified and tests, f"The check passes, but the agent changed the tests: {listed(tests)}.")
    for step in state.steps.values():
        if step.tool == "run_shell" and step.output:
            warnings += step.output.get("warnings", ())
    warnings += [f"`{effect}` was interrupted, and its outcome is unknown." for effect in unknown]
    return Outcome(
        run=state.run,
        status=state.status,
        model=state.model,
        answer=replies[-1].get("content", "") if replies else "",
        changes=changes,
        diff=state.diff,
        verified=verified,
        warnings=warnings,
        unknown=unknown,
        usage=state.usage,
        error=state.failure,
    )
