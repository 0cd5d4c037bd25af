"""Everything that can happen in a run.

These are a stored format. A field at its default is not stored, so a field may be added with one. Any other change,
also of a default, needs a migration in `log`.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from strut.base.budget import Limits, Usage
from strut.base.data_model import Data
from strut.base.errors import as_strut_error
from strut.base.harness import Value
from strut.base.secrets import redact

Status = Literal["completed", "failed", "cancelled", "budget_exhausted", "timeout"]
CallKind = Literal["model", "tool", "decision"]
MessageKind = Literal["tool_error", "test_edit_refused", "check_failed", "objection"]


class Failure(Data):
    code: str
    message: str

    @classmethod
    def of(cls, error: BaseException) -> Self:
        known = as_strut_error(error)
        return cls(code=known.code, message=redact(str(known)))


class RunStarted(Data):
    type: Literal["run_started"] = "run_started"
    command: str
    request: dict[str, Any]
    model: str
    profile: str
    limits: Limits
    harness: dict[str, Value]


class RunResumed(Data):
    type: Literal["run_resumed"] = "run_resumed"
    model: str
    limits: Limits


class PlanAdopted(Data):
    type: Literal["plan_adopted"] = "plan_adopted"
    path: str = ""
    """Of the step that runs it, if it is not the run's own plan."""
    plan: dict[str, Any]
    source: str
    bindings: dict[str, Any]
    reading: str = ""
    """How the question was understood."""
    unapplied: list[str] = []
    """What the question says that the plan does not apply."""


class PlanFailed(Data):
    """The run's plan did not do its task, and a revised one is to take its place."""

    type: Literal["plan_failed"] = "plan_failed"
    reason: str


class ModelChosen(Data):
    """The router moved to a model, and why. `scores` has each model that it weighed."""

    type: Literal["model_chosen"] = "model_chosen"
    model: str
    reason: str
    scores: dict[str, float]


class Escalated(Data):
    """The rest of this turn belongs to the cloud model."""

    type: Literal["escalated"] = "escalated"
    reason: str


class PolicyDecided(Data):
    """Recorded for every call that has side effects, or that was not simply allowed."""

    type: Literal["policy_decided"] = "policy_decided"
    path: str
    tool: str
    action: str
    rule: str
    approved: bool


class MessageAdded(Data):
    """To an agent's conversation. A tool's result comes with what the runtime must remember of it."""

    type: Literal["message_added"] = "message_added"
    path: str = ""
    """Of the step whose agent this is, if it is not the run's own."""
    message: dict[str, Any]
    hashes: dict[str, str] = {}
    """Of the files that the model has now seen."""
    whole: bool | None = None
    """Whether it has seen all of them. `None` if this tells nothing new of that."""
    opened: list[str] = []
    """Tool domains that are shown from here on."""
    kind: MessageKind | None = None


class Compacted(Data):
    """The model is no longer sent the conversation's first so many messages, but this account of them."""

    type: Literal["compacted"] = "compacted"
    path: str = ""
    messages: int
    account: str


class StepStarted(Data):
    type: Literal["step_started"] = "step_started"
    path: str
    tool: str


class StepFinished(Data):
    type: Literal["step_finished"] = "step_finished"
    path: str
    output: dict[str, Any]


class StepFailed(Data):
    type: Literal["step_failed"] = "step_failed"
    path: str
    failure: Failure
    stands: bool = False
    """It was a setback, which a crash is no reason to try again."""


class CallStarted(Data):
    """The intent. `call` names the step path, the request's hash and its occurrence among identical requests."""

    type: Literal["call_started"] = "call_started"
    call: str
    kind: CallKind
    request: dict[str, Any]
    idempotent: bool
    model: str | None = None
    effect: str = ""
    """What it does, if that must not be done twice. Two calls that do the same have the same."""


class CallFinished(Data):
    """A tool that changes files names them in its result's `changes`, and shows how in its `diff`."""

    type: Literal["call_finished"] = "call_finished"
    call: str
    result: dict[str, Any]
    usage: Usage = Usage()


class CallFailed(Data):
    type: Literal["call_failed"] = "call_failed"
    call: str
    failure: Failure


class RunFinished(Data):
    type: Literal["run_finished"] = "run_finished"
    status: Status
    failure: Failure | None = None


Event = Annotated[
    RunStarted
    | RunResumed
    | PlanAdopted
    | PlanFailed
    | ModelChosen
    | Escalated
    | PolicyDecided
    | MessageAdded
    | Compacted
    | StepStarted
    | StepFinished
    | StepFailed
    | CallStarted
    | CallFinished
    | CallFailed
    | RunFinished,
    Field(discriminator="type"),
]
