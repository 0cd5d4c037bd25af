"""The outcome of a task, computed from its run's state."""

from strut.agent.changed_tests import suspect_changes
from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.safe_text import listed, only_if
from strut.journal import Failure, RunState
from strut.tools.shell.output import git_actions


class Outcome(Data):
    run: str
    status: str
    model: str
    answer: str
    changes: list[str]
    diff: str
    """The combined changes of its edits and commands."""
    git: list[str]
    """What it did to the repository, a line for each change."""
    verified: bool | None
    """Whether the check passed at the end, or null if there is none."""
    is_proposal: bool
    """The answer is a plan that was not approved, so nothing was changed."""
    warnings: list[str]
    unknown: list[str]
    """The effects that were interrupted, and may or may not have taken place."""
    usage: Usage
    error: Failure | None


def outcome_of(state: RunState) -> Outcome:
    replies = [event.message for event in state.messages() if event.message["role"] == "assistant"]
    changes = state.changed_files()
    request = state.start.request
    is_proposal = bool(request.get("propose")) and all(event.kind != "plan_approved" for event in state.messages())
    verified = state.status == "completed" if request.get("verify") and not is_proposal else None
    tests = suspect_changes(state) if verified else []
    unknown = sorted(state.unknown.values())
    warnings = only_if(tests, f"The check passes, but the agent changed the tests: {listed(tests)}.")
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
        git=git_actions(state),
        verified=verified,
        is_proposal=is_proposal and state.status == "completed",
        warnings=warnings,
        unknown=unknown,
        usage=state.usage,
        error=state.failure,
    )
