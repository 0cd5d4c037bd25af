"""A plan's steps for display: what each waits for, its status and its duration."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Any

from strut.answering.step_outputs import StepOutputs
from strut.base.safe_text import counted
from strut.journal import RunState, StepState
from strut.operators import OPERATORS
from strut.plans.bundling import BUNDLE
from strut.plans.plan import Plan

MARKS = {"waiting": "○", "running": "●", "completed": "✓", "failed": "✗", "interrupted": "◌"}
COLOURS = {"waiting": "dim", "running": "bold cyan", "completed": "green", "failed": "red", "interrupted": "yellow"}


@dataclass(frozen=True)
class OutlineNode:
    id: str
    tool: str
    needs: list[str]
    status: str
    seconds: float | None
    bundle: str | None
    about: str
    path: str = ""
    """Of its step in the run."""
    problem: str = ""


def outline(state: RunState, now: float, path: str = "") -> list[OutlineNode]:
    """The run's plan, or the plan that the step at `path` ran. Each node comes after the nodes that it needs."""
    if not (adopted := state.plans.get(path)):
        return []
    plan, prefix = Plan.model_validate(adopted.plan), f"{path}/" if path else ""
    needs, steps = plan.needs(), {step.id: step for step in plan.steps}
    bundles = {
        name: bundle.removeprefix(prefix)
        for bundle, step in state.steps.items()
        if step.tool == BUNDLE and bundle.startswith(prefix) and (step.output is None or step.output["outputs"])
        for name in bundle.removeprefix(prefix).split("+")
    }

    def node(name: str) -> OutlineNode:
        step, planned = state.steps.get(prefix + bundles.get(name, name)), steps[name]
        task = "" if planned.tool in OPERATORS else str(planned.args.get("task", ""))
        status, about = step.status if step else "waiting", planned.description or task
        return OutlineNode(
            name, planned.tool, sorted(needs[name]), status, seconds(step, now), bundles.get(name), about, prefix + name
        )

    positions = {name: position for position, name in enumerate(steps)}
    is_in_order = all(positions[before] < positions[name] for name in steps for before in needs[name])
    return list(map(node, steps if is_in_order else TopologicalSorter(needs).static_order()))


def outline_with_rounds(state: RunState, now: float) -> list[OutlineNode]:
    """The run's plan, with the steps of each round of research in place of the step that does the research."""
    nodes: list[OutlineNode] = []
    ends: dict[str, str] = {}
    for node in outline(state, now):
        needs, rounds = [ends.get(name, name) for name in node.needs], StepOutputs(state).rounds_of(node.id)
        for number, path in enumerate(rounds, 1):
            prefix = f"{node.id}." * (len(state.plans[""].plan["steps"]) > 1) + f"{number}." * (number > 1)
            for inner in outline(state, now, path):
                nodes.append(
                    replace(inner, id=prefix + inner.id, needs=[prefix + name for name in inner.needs] or needs)
                )
            ends[node.id] = nodes[-1].id
            needs = [nodes[-1].id]
        if not rounds:
            nodes.append(replace(node, needs=needs))
    return nodes


def seconds(step: StepState | None, now: float) -> float | None:
    """How long a step took, or has taken so far. None if it has not started or was interrupted."""
    return None if step is None or step.status == "interrupted" else max(0, (step.ended or now) - step.started)


def duration(taken: float | None) -> str:
    if taken is None:
        return ""
    return f"{taken:.1f}s" if taken < 60 else f"{taken // 60:.0f}m{taken % 60 // 1:02.0f}s"


def started_steps(state: RunState, now: float) -> list[OutlineNode]:
    """Every step that has started, as a flattened tree: parents before children, and siblings by start time."""
    about = {
        f"{path}/{call['id']}".lstrip("/"): call_subject(call)
        for path in state.conversations
        for event in state.messages(path)
        for call in event.message.get("tool_calls", ())
    }
    about |= {f"{path}/{node.id}".lstrip("/"): node.about for path in state.plans for node in outline(state, now, path)}

    def lineage(path: str) -> list[tuple[float, str]]:
        key = [(step.started, path)] if (step := state.steps.get(path)) else []
        return [*lineage(path.rpartition("/")[0]), *key] if path else []

    def node(path: str) -> OutlineNode:
        step = state.steps[path]
        description = about.get(path) or (step.output or {}).get("command", [""])[-1]
        return OutlineNode(
            path, step.tool, [], step.status, seconds(step, now), None, description, path, _problem(step)
        )

    return list(map(node, sorted(state.steps, key=lineage)))


def _problem(step: StepState) -> str:
    """Why it failed. A command's step completes whatever its exit status, so that is given too."""
    exit_status = (step.output or {}).get("exit_status")
    return step.failure.message if step.failure else f"exit status {exit_status}" if exit_status else ""


def call_subject(call: Mapping[str, Any]) -> str:
    """A tool call's first argument, which says what the call is about."""
    first = next(iter(call["arguments"].values()), "")
    if isinstance(first, list):
        return " ".join(first) if all(isinstance(item, str) for item in first) else counted(len(first), "item")
    return str(first)
