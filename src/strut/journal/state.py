"""`RunState`, computed from a run's events alone. Screens, answers and resumed runs read nothing else."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal, assert_never

from rpds import HashTrieMap, HashTrieSet, Queue

from strut.base.budget import Limits, Usage
from strut.base.diffs import net_diff
from strut.journal import events
from strut.journal.event_summary import EventSummary, summarize_event
from strut.journal.events import Event, Failure, Status


@dataclass(frozen=True)
class StepState:
    tool: str
    started: float
    status: Literal["running", "completed", "failed", "interrupted"] = "running"
    ended: float | None = None
    output: dict[str, Any] | None = None
    failure: Failure | None = None


@dataclass(frozen=True)
class Changes:
    """What one call did to the workspace."""

    step: str
    files: list[str]
    diff: str


@dataclass(frozen=True)
class RunState:
    """The maps are persistent data structures, so applying an event costs the same however long the run is."""

    run: str
    start: events.RunStarted
    model: str
    limits: Limits
    status: Status | Literal["running"] = "running"
    plans: HashTrieMap[str, events.PlanAdopted] = field(default_factory=HashTrieMap)
    plan_failures: tuple[str, ...] = ()
    needs_plan: bool = True
    """True until the run adopts a plan, and again after that plan fails."""
    conversations: HashTrieMap[str, Queue[events.MessageAdded]] = field(default_factory=HashTrieMap)
    compactions: HashTrieMap[str, events.Compacted] = field(default_factory=HashTrieMap)
    steering: tuple[str, ...] = ()
    routing: tuple[events.ModelChosen, ...] = ()
    escalation: events.Escalated | None = None
    steps: HashTrieMap[str, StepState] = field(default_factory=HashTrieMap)
    running: HashTrieSet[str] = field(default_factory=HashTrieSet)
    step_failures: HashTrieMap[str, Failure] = field(default_factory=HashTrieMap)
    """Failures that a resume after a crash does not retry, by step. Cleared when the run ends."""
    calls: HashTrieMap[str, events.CallStarted | events.CallFinished | events.CallFailed] = field(
        default_factory=HashTrieMap
    )
    effects: HashTrieMap[str, str] = field(default_factory=HashTrieMap)
    """Side effects in progress, by call."""
    unknown: HashTrieMap[str, str] = field(default_factory=HashTrieMap)
    """Side effects that were in progress when their step or the run was interrupted."""
    changes: Queue[Changes] = field(default_factory=Queue)
    usage: Usage = field(default_factory=Usage)
    failure: Failure | None = None
    endings: int = 0
    """How many times the run has ended. A crash does not count."""
    log: Queue[EventSummary] = field(default_factory=Queue)
    at: float = 0
    """The time of its latest event."""
    length: int = 1
    """The number of events so far."""

    @classmethod
    def initial(cls, run: str, start: events.RunStarted, at: float) -> RunState:
        return cls(run, start, start.model, start.limits, log=Queue([summarize_event(start, at)]), at=at)

    @property
    def plan(self) -> events.PlanAdopted | None:
        return self.plans.get("")

    def messages(self, path: str = "") -> list[events.MessageAdded]:
        return list(self.conversations.get(path, ()))

    def unheard(self, path: str = "") -> tuple[str, ...]:
        """What the user has written during the run, and that agent has not been told."""
        told = sum(event.kind == "steering" for event in self.conversations.get(path, ())) if self.steering else 0
        return self.steering[told:]

    def changed_files(self, within: str = "") -> list[str]:
        changes = (change for change in self.changes if not within or f"{change.step}/".startswith(f"{within}/"))
        return sorted({name for change in changes for name in change.files})

    @property
    def diff(self) -> str:
        return net_diff([change.diff for change in self.changes if change.diff])

    def within(self, path: str) -> RunState:
        """The state of a step that ran a plan to its end, as if that step were a run."""
        prefix = f"{path}/"
        steps = {name.removeprefix(prefix): step for name, step in self.steps.items() if name.startswith(prefix)}
        plans = {name.removeprefix(prefix): plan for name, plan in self.plans.items() if name.startswith(prefix)}
        plans[""] = self.plans[path]
        return replace(self, status="completed", plans=HashTrieMap(plans), steps=HashTrieMap(steps))

    def output(self, path: str) -> dict[str, Any] | None:
        return step.output if (step := self.steps.get(path)) else None


def reduce(state: RunState, event: Event, at: float) -> RunState:
    log = state.log.enqueue(summarize_event(event, at))
    return replace(state, log=log, at=at, length=state.length + 1, **_updated_fields(state, event, at))


def _updated_fields(state: RunState, event: Event, at: float) -> dict[str, Any]:  # noqa: C901 - a case for each event
    match event:
        case events.RunStarted() | events.PolicyDecided():
            return {}
        case events.RunResumed():
            resumed = {"status": "running", "failure": None, "model": event.model, "limits": event.limits}
            return _interrupt(state) | resumed
        case events.PlanAdopted():
            return {"plans": state.plans.insert(event.path, event), "needs_plan": state.needs_plan and bool(event.path)}
        case events.PlanFailed():
            return {"plan_failures": (*state.plan_failures, event.reason), "needs_plan": True}
        case events.MessageAdded():
            messages = state.conversations.get(event.path, Queue()).enqueue(event)
            return {"conversations": state.conversations.insert(event.path, messages)}
        case events.Steered():
            return {"steering": (*state.steering, event.text)}
        case events.Compacted():
            return {"compactions": state.compactions.insert(event.path, event)}
        case events.ModelChosen():
            return {"routing": (*state.routing, event)}
        case events.Escalated():
            return {"escalation": event}
        case events.StepStarted():
            steps = state.steps.insert(event.path, StepState(event.tool, at))
            return {"steps": steps, "running": state.running.insert(event.path)}
        case events.StepFinished():
            return _end_step(state, event.path, status="completed", ended=at, output=event.output)
        case events.StepFailed():
            step_failures = (
                state.step_failures.insert(event.path, event.failure) if event.stands else state.step_failures
            )
            ended = _end_step(state, event.path, status="failed", ended=at, failure=event.failure)
            return ended | _mark_unknown(state, f"{event.path}:") | {"step_failures": step_failures}
        case events.CallStarted():
            effects = state.effects if event.idempotent else state.effects.insert(event.call, event.effect)
            return {"calls": state.calls.insert(event.call, event), "effects": effects}
        case events.CallFailed():
            return _end_call(state, event)
        case events.CallFinished():
            return _end_call(state, event) | {
                "usage": state.usage + event.usage,
                "changes": _with_file_changes(state, event),
            }
        case events.RunFinished():
            ended = {"status": event.status, "failure": event.failure, "endings": state.endings + 1}
            return _interrupt(state) | ended | {"step_failures": HashTrieMap()}
        case _:
            assert_never(event)


def _end_step(state: RunState, path: str, **changes: Any) -> dict[str, Any]:
    steps = state.steps.insert(path, replace(state.steps[path], **changes))
    return {"steps": steps, "running": state.running.discard(path)}


def _end_call(state: RunState, event: events.CallFinished | events.CallFailed) -> dict[str, Any]:
    unknown = state.unknown.discard(event.call) if isinstance(event, events.CallFinished) else state.unknown
    calls = state.calls.insert(event.call, event)
    return {"calls": calls, "effects": state.effects.discard(event.call), "unknown": unknown}


def _with_file_changes(state: RunState, event: events.CallFinished) -> Queue[Changes]:
    if not (files := event.result.get("changes")):
        return state.changes
    return state.changes.enqueue(Changes(event.call.rsplit(":", 2)[0], files, event.result.get("diff", "")))


def _interrupt(state: RunState) -> dict[str, Any]:
    steps = state.steps.update({path: replace(state.steps[path], status="interrupted") for path in state.running})
    return _mark_unknown(state, "") | {"steps": steps, "running": HashTrieSet()}


def _mark_unknown(state: RunState, prefix: str) -> dict[str, Any]:
    """Mark as unknown the side effects in progress in calls whose names start with `prefix`."""
    lost = {call: effect for call, effect in state.effects.items() if call.startswith(prefix)}
    effects = HashTrieMap({call: effect for call, effect in state.effects.items() if call not in lost})
    return {"effects": effects, "unknown": state.unknown.update(lost)}
