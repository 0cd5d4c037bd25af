"""A run's plan: its steps, and what each was given and gave."""

import json
from collections.abc import Mapping
from typing import Any

from strut.answering.step_outputs import StepOutputs
from strut.base.errors import InputError
from strut.base.safe_text import counted, listed
from strut.evidence.operator_rows import as_text
from strut.journal import RunState
from strut.plans.bundling import finished_outputs
from strut.presentation.plan_outline import OutlineNode, outline_with_rounds, started_steps
from strut.web.views.grid import Grid
from strut.web.views.wording import for_the_page

MOST_STEPS = 300
LONGEST_TEXT = 6000
MOST_NAMED = 3


def steps_view(state: RunState, now: float) -> list[dict[str, Any]]:
    """With no plan, the steps that have started, each after the one before it or under the one that started it."""
    if nodes := outline_with_rounds(state, now):
        return [_node_view(state, node, node.needs) for node in nodes[:MOST_STEPS]]
    views: list[dict[str, Any]] = []
    latest: dict[str, str] = {}
    for node in started_steps(state, now)[:MOST_STEPS]:
        parent = node.path.rpartition("/")[0]
        views.append(_node_view(state, node, list(filter(None, [latest.get(parent, parent)]))))
        latest[parent] = node.id
    return views


def step_view(state: RunState, path: str) -> dict[str, Any]:
    parent, _, name = path.rpartition("/")
    step, view = state.steps.get(path), _outputs_beside(state, path).views.get(name)
    output = finished_outputs(state, parent).get(name)
    text = "" if output is None or view else json.dumps(output, indent=2, ensure_ascii=False)
    query = view.query if view else None
    return {
        "arguments": [[key, value[:LONGEST_TEXT]] for key, value in _arguments(state, path).items() if value != query],
        "statements": [statement.shown for statement in view.statements[:MOST_STEPS]] if view else [],
        "query": query,
        "has_rows": bool(view and view.rows),
        "output": text[:LONGEST_TEXT],
        "error": for_the_page(step.failure.message) if step and step.failure else "",
    }


def step_grid(state: RunState, path: str) -> Grid:
    if not (view := _outputs_beside(state, path).views.get(path.rpartition("/")[2])):
        raise InputError(f"The step {path} has no rows.")
    return Grid.of(view.rows or (), view.columns)


def _outputs_beside(state: RunState, path: str) -> StepOutputs:
    parent = path.rpartition("/")[0]
    return StepOutputs(state.within(parent) if parent and parent in state.plans else state)


def _arguments(state: RunState, path: str) -> dict[str, str]:
    """As the plan has them, with its inputs filled in. An earlier step's output stays a reference."""
    parent, _, name = path.rpartition("/")
    if not (adopted := state.plans.get(parent)):
        return {}
    plan = adopted.plan
    inputs = dict.fromkeys(plan.get("optional_bindings", ())) | plan.get("default_bindings", {}) | adopted.bindings
    given: Mapping[str, Any] = next((step["args"] for step in plan["steps"] if step["id"] == name), {})

    def filled(value: object) -> str:
        value = inputs.get(value[1:], value) if isinstance(value, str) and value.startswith("$") else value
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return counted(len(value), "row")
        return as_text(value)

    return {key: text for key, value in given.items() if (text := filled(value))}


def _node_view(state: RunState, node: OutlineNode, needs: list[str]) -> dict[str, Any]:
    arguments = _arguments(state, node.path)
    subjects = (arguments.get(name, "") for name in ("document", "text", "query", "question", "topic", "where", "key"))
    return {
        "id": node.id,
        "path": node.path,
        "tool": node.tool,
        "needs": needs,
        "status": node.status,
        "seconds": node.seconds,
        "about": (node.about or next((text for text in subjects if text and text[0] != "$"), ""))[:200],
        "found": _found(state.output(node.path) or {}),
    }


def _found(output: Mapping[str, Any]) -> str:
    if not (isinstance(names := output.get("tumblers"), list) and (documents := list(dict.fromkeys(map(str, names))))):
        return ""
    more = [f"{len(documents) - MOST_NAMED:,} more"] if len(documents) > MOST_NAMED else []
    return f"Found in {listed([*documents[:MOST_NAMED], *more])}"
