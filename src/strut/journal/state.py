"""`RunState`, a pure fold over a run's events. Screens, answers and resumption all read it and nothing else."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Literal, assert_never

from rpds import HashTrieMap

from strut.base.budget import Limits, Usage
from strut.journal import events
from strut.journal.events import Event, Failure, Status


@dataclass(frozen=True)
class StepState:
    tool: str
    started: float
    status: Literal["running", "completed", "failed"] = "running"
    ended: float | None = None
    output: dict[str, Any] | None = None
    failure: Failure | None = None


@dataclass(frozen=True)
class RunState:
    """The maps are persistent, so an event costs the same however long the run is."""

    run: str
    start: events.RunStarted
    model: str
    limits: Limits
    status: Status | Literal["running"] = "running"
    plans: HashTrieMap[str, events.PlanAdopted] = field(default_factory=HashTrieMap)
    messages: tuple[events.MessageAdded, ...] = ()
    compaction: events.Compacted | None = None
    routing: tuple[events.ModelChosen, ...] = ()
    escalation: events.Escalated | None = None
    steps: HashTrieMap[str, StepState] = field(default_factory=HashTrieMap)
    calls: HashTrieMap[str, events.CallStarted | events.CallFinished | events.CallFailed] = field(
        default_factory=HashTrieMap
    )
    usage: Usage = field(default_factory=Usage)
    failure: Failure | None = None

    @classmethod
    def initial(cls, run: str, start: events.RunStarted) -> RunState:
        return cls(run, start, start.model, start.limits)

    @property
    def plan(self) -> events.PlanAdopted | None:
        return self.plans.get("")

    def within(self, path: str) -> RunState:
        """What happened inside one step that ran a plan to its end, as if it were a run."""
        prefix = f"{path}/"
        steps = {name.removeprefix(prefix): step for name, step in self.steps.items() if name.startswith(prefix)}
        return replace(self, status="completed", plans=HashTrieMap({"": self.plans[path]}), steps=HashTrieMap(steps))

    def output(self, path: str) -> dict[str, Any] | None:
        return step.output if (step := self.steps.get(path)) else None


def reduce(state: RunState, event: Event, at: float) -> RunState:  # noqa: C901 - a case for each event
    match event:
        case events.RunStarted():
            return RunState.initial(state.run, event)
        case events.RunResumed():
            return replace(state, status="running", failure=None, model=event.model, limits=event.limits)
        case events.PlanAdopted():
            return replace(state, plans=state.plans.insert(event.path, event))
        case events.PolicyDecided():
            return state
        case events.MessageAdded():
            return replace(state, messages=(*state.messages, event))
        case events.Compacted():
            return replace(state, compaction=event)
        case events.ModelChosen():
            return replace(state, routing=(*state.routing, event))
        case events.Escalated():
            return replace(state, escalation=event)
        case events.StepStarted():
            return replace(state, steps=state.steps.insert(event.path, StepState(event.tool, at)))
        case events.StepFinished():
            return _end_step(state, event.path, status="completed", ended=at, output=event.output)
        case events.StepFailed():
            return _end_step(state, event.path, status="failed", ended=at, failure=event.failure)
        case events.CallStarted() | events.CallFailed():
            return replace(state, calls=state.calls.insert(event.call, event))
        case events.CallFinished():
            return replace(state, calls=state.calls.insert(event.call, event), usage=state.usage + event.usage)
        case events.RunFinished():
            return replace(state, status=event.status, failure=event.failure)
        case _:
            assert_never(event)


def _end_step(state: RunState, path: str, **changes: Any) -> RunState:
    return replace(state, steps=state.steps.insert(path, replace(state.steps[path], **changes)))
