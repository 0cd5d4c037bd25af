"""Find what is wrong with a plan before anything is spent on it. Each finding names the step and the field."""

from collections import Counter
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pydantic import ValidationError

from strut.base.errors import InputError
from strut.control.plan import Plan, Step
from strut.control.references import references, resolve
from strut.tool_gateway import Tool

Tools = Mapping[str, Tool[Any, Any]]


def require_sound(plan: Plan, bindings: Mapping[str, Any], tools: Tools) -> None:
    if errors := list(errors_in(plan, bindings, tools)):
        raise InputError(f"The plan {plan.name} can't run: {'; '.join(errors)}.")


def errors_in(plan: Plan, bindings: Mapping[str, Any], tools: Tools) -> Iterator[str]:
    bindings = {**plan.default_bindings, **bindings}
    yield from (f"the binding {name} is missing" for name in plan.required_bindings if name not in bindings)
    for name, uses in Counter([*bindings, *(step.id for step in plan.steps)]).items():
        if uses > 1:
            yield f"step {name}: another step or a binding has this name"
    outputs = {step.id: tools.get(step.tool) for step in plan.steps}
    for step in plan.steps:
        if step.tool not in tools:
            yield f"step {step.id}: there is no tool {step.tool}"
            continue
        problems = list(_bad_references(step, bindings, outputs)) or _bad_arguments(step, bindings, tools[step.tool])
        yield from (f"step {step.id}, {problem}" for problem in problems)
    try:
        TopologicalSorter(plan.needs()).prepare()
    except CycleError as cycle:
        yield f"steps {' → '.join(cycle.args[1])} wait on each other"


def _bad_references(
    step: Step, bindings: Mapping[str, Any], steps: Mapping[str, Tool[Any, Any] | None]
) -> Iterator[str]:
    for argument, value in step.args.items():
        for reference in references(value):
            if reference.name not in steps:
                try:
                    resolve(str(reference), bindings)
                except InputError:
                    yield f"{argument}: {reference} is neither a binding nor a step"
            elif (tool := steps[reference.name]) and reference.field not in {None, *tool.output.model_fields}:
                outputs = ", ".join(tool.output.model_fields)
                yield f"{argument}: {tool.name} has no output {reference.field}, only {outputs}"


def _bad_arguments(step: Step, bindings: Mapping[str, Any], tool: Tool[Any, Any]) -> list[str]:
    """Checks every argument that is known by now. One that waits on a step is checked by the gateway."""
    waiting = {
        name for name, value in step.args.items() if any(each.name not in bindings for each in references(value))
    }
    problems = [
        f"{name}: {tool.name} has no such argument" for name in step.args if name not in tool.input.model_fields
    ]
    known = {name: value for name, value in step.args.items() if name in tool.input.model_fields.keys() - waiting}
    try:
        tool.input.model_validate(resolve(known, bindings))
    except ValidationError as error:
        wrong = {str(each["loc"][0]): each["msg"] for each in error.errors() if each["loc"]}
        problems += [f"{name}: {message}" for name, message in wrong.items() if name not in waiting]
    return problems
