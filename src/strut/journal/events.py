"""The events that can happen in a run.

These are a stored format. A field at its default is not stored, so a new field with a default is safe to add. Any other
change, including a changed default, needs a migration in `event_log`.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from strut.base.budget import Limits, Usage
from strut.base.config.harness import Value
from strut.base.data_model import Data
from strut.base.errors import as_strut_error
from strut.base.secrets import redact

Status = Literal["completed", "failed", "cancelled", "budget_exhausted", "timeout"]
CallKind = Literal["model", "tool", "decision"]
MessageKind = Literal["tool_error", "test_edit_refused", "check_failed", "objection", "steering", "plan_approved"]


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
    thread: str = ""
    """The conversation that its interface put it in, if any."""


class RunResumed(Data):
    type: Literal["run_resumed"] = "run_resumed"
    model: str
    limits: Limits


class PlanAdopted(Data):
    type: Literal["plan_adopted"] = "plan_adopted"
    path: str = ""
    """The step that runs this plan. Empty for the run's own plan."""
    plan: dict[str, Any]
    source: str
    bindings: dict[str, Any]
    reading: str = ""
    """How the question was understood."""
    unapplied: list[str] = []
    """What the question says that the plan does not apply."""


class PlanFailed(Data):
    """The run's plan failed, and a revised plan will replace it."""

    type: Literal["plan_failed"] = "plan_failed"
    reason: str


class ModelChosen(Data):
    """The router switched to a model. `scores` has each model that it considered."""

    type: Literal["model_chosen"] = "model_chosen"
    model: str
    reason: str
    scores: dict[str, float]


class Escalated(Data):
    """The cloud model handles the rest of this turn."""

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
    """A message in an agent's conversation. A tool's result also has what the agent must remember about it."""

    type: Literal["message_added"] = "message_added"
    path: str = ""
    """The step that runs this agent. Empty for the run's own agent."""
    message: dict[str, Any]
    hashes: dict[str, str] = {}
    """The hashes of the files that the model has now seen."""
    whole: bool | None = None
    """Whether the model has seen those files in full. `None` if this message does not change that."""
    opened: list[str] = []
    """Toolsets that the model is offered from now on."""
    met_guard: bool = False
    """A command failed on something too large to undo, so the model is offered `unguarded` from now on."""
    excerpts: list[str] = []
    """The files of which a message from the user shows only a part."""
    notes: list[str] = []
    """The files of notes for agents, such as a folder's `AGENTS.md`, that this message shows."""
    ended_processes: list[int] = []
    """The background processes that this message tells the model are gone."""
    kind: MessageKind | None = None


class Steered(Data):
    """The user wrote this while the run was working. Each agent is told at its next step."""

    type: Literal["steered"] = "steered"
    text: str


class Compacted(Data):
    """From now on the model is sent the summary in `account` in place of the first `messages` messages."""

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
    """The step itself failed (`StepFailure`), so resuming after a crash does not retry it."""


class CallStarted(Data):
    """A call is about to be made. `call` joins the step's path, the request's hash and its occurrence number."""

    type: Literal["call_started"] = "call_started"
    call: str
    kind: CallKind
    request: dict[str, Any]
    idempotent: bool
    model: str | None = None
    effect: str = ""
    """Describes a side effect that must not happen twice. Calls that do the same thing have the same text."""


class CallFinished(Data):
    """A tool that changes files lists them in its result's `changes`, and gives their `diff`."""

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
    | Steered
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
