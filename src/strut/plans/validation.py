"""Find what is wrong with a plan before anything is spent on it. Each finding names the step and the field."""

import difflib
import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any

from pydantic import ValidationError

from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.operators.base import Operator
from strut.plans.nexus_format import canonical_name
from strut.plans.plan import Plan, Step
from strut.plans.references import references, resolve
from strut.tool_gateway import Tool

Tools = Mapping[str, Tool[Any, Any]]

SCOPE = "_scope"
"""The binding that holds the caller's bounds. Every step that finds documents is given it."""


class ValidationResult(Data):
    ok: bool
    errors: list[str]
    warnings: list[str]


def validate(plan: Plan, bindings: Mapping[str, Any] | None, tools: Tools) -> ValidationResult:
    """With no `bindings`, those that the plan declares are taken to come later."""
    tools = {name: tool for name, tool in tools.items() if not tool.is_internal}
    later = (
        {*plan.required_bindings, *plan.optional_bindings} - plan.default_bindings.keys() if bindings is None else set()
    )
    runnable, given = prepare_plan(plan, bindings or {}, tools, later)
    errors = list(_errors(runnable, given, later, tools))
    return ValidationResult(ok=not errors, errors=errors, warnings=list(_warnings(plan, bindings or {}, tools)))


def require_valid(plan: Plan, bindings: Mapping[str, Any], tools: Tools, origin: str = "") -> list[str]:
    """Returns the warnings."""
    if (found := validate(plan, bindings, tools)).errors:
        raise InputError(f"{origin or f'The plan {plan.name}'} can't run: {'; '.join(found.errors)}.")
    return found.warnings


def prepare_plan(
    plan: Plan, bindings: Mapping[str, Any], tools: Tools, later: Collection[str] = ()
) -> tuple[Plan, dict[str, Any]]:
    """The plan as it runs, and all of its bindings.

    Tools and arguments have their own names. An argument that no tool knows, or whose binding is unset, is gone.
    """
    given = dict.fromkeys(set(plan.optional_bindings) - set(later)) | plan.default_bindings | dict(bindings)
    unset = {f"${name}" for name, value in given.items() if value is None}
    producers = {step.id: tools.get(canonical_name(step.tool)) for step in plan.steps}

    def prepare(step: Step) -> Step:
        if (tool := producers[step.id]) is None:
            return step
        fields = tool.input.model_fields
        args = {
            name: value
            for name, value in tool.resolve_aliases(step.args).items()
            if tool.accepts(name) and str(value) not in unset
        }
        for name in (name for name in args if "Row" in _kind(tool, name)):
            args[name] = _with_provenance(args[name], producers)
        return step.but(
            tool=tool.name, args=args | ({"scope": f"${SCOPE}"} if "scope" in fields and SCOPE in given else {})
        )

    return plan.but(steps=list(map(prepare, plan.steps))), given


def _with_provenance(value: Any, producers: Mapping[str, Tool[Any, Any] | None]) -> Any:
    """Where a step takes another's text or ids as its rows, it gets the rows that they came from."""
    if isinstance(value, list):
        return [_with_provenance(part, producers) for part in value]
    for reference in references(value):
        producer = producers.get(reference.name)
        if (
            value == str(reference)
            and isinstance(producer, Operator)
            and reference.field in {None, "rows", *producer.text_outputs}
        ):
            return f"${reference.name}.{producer.rows_output}"
    return value


def _errors(plan: Plan, bindings: Mapping[str, Any], later: Collection[str], tools: Tools) -> Iterator[str]:
    missing = [name for name in plan.required_bindings if bindings.get(name) is None and name not in later]
    for name in missing:
        uses = [
            f"step {step.id}, {arg}"
            for step in plan.steps
            for arg in step.args
            if name in {each.name for each in references(step.args[arg])}
        ]
        yield f"{''.join(f'{use}: ' for use in uses[:1])}the binding {name} is missing (give it with --set {name}=VALUE)"
    for name, count in Counter([*bindings, *(step.id for step in plan.steps)]).items():
        if count > 1:
            yield f"step {name}: another step or a binding has this name"
    outputs = {step.id: tools.get(step.tool) for step in plan.steps}
    for step in plan.steps:
        if step.tool not in tools:
            yield f"step {step.id}, tool: there is no tool {step.tool}{_near(step.tool, tools)}"
            continue
        problems = list(_bad_references(step, bindings, [*later, *missing], outputs))
        yield from (
            f"step {step.id}, {problem}" for problem in problems or _bad_arguments(step, bindings, tools[step.tool])
        )
    yield from _bad_order(plan, outputs)


def _bad_order(plan: Plan, tools: Mapping[str, Tool[Any, Any] | None]) -> Iterator[str]:
    for step in plan.steps:
        yield from (f"step {step.id}, after: there is no step {name}" for name in step.after if name not in tools)
        fields = tool.output.model_fields if (tool := tools[step.id]) else step.expect
        yield from (
            f"step {step.id}, expect: {step.tool} has no output {name}" for name in step.expect if name not in fields
        )
    try:
        TopologicalSorter(needs := plan.needs()).prepare()
    except CycleError as cycle:
        before, waiting = cycle.args[1][0], next(step for step in plan.steps if step.id == cycle.args[1][1])
        names = (name for name, value in waiting.args.items() if before in {each.name for each in references(value)})
        yield f"step {waiting.id}, {next(names, 'after')}: a cycle, in which steps {' → '.join(cycle.args[1])} wait on each other"
    else:
        yield from _overwrites(plan, needs)


def _overwrites(plan: Plan, needs: Mapping[str, set[str]]) -> Iterator[str]:
    """Edits of one file take turns and all hold. A step that replaces the file would lose whichever came before it."""
    touching: defaultdict[str, list[Step]] = defaultdict(list)
    for step in plan.steps:
        if step.tool in {"write_file", "edit_file"}:
            touching[posixpath.normpath(str(step.args.get("path")))].append(step)
    for path, steps in touching.items():
        is_replaced = len(steps) > 1 and any(step.tool == "write_file" for step in steps)
        earlier = {step.id: ancestors(step.id, needs) for step in steps} if is_replaced else {}
        for one, other in combinations(steps if is_replaced else (), 2):
            if (
                "write_file" in {one.tool, other.tool}
                and one.id not in earlier[other.id]
                and other.id not in earlier[one.id]
            ):
                yield f"step {other.id}, after: it and {one.id} both write {path}, so one must wait for the other"
                break


def ancestors(step: str, needs: Mapping[str, set[str]]) -> set[str]:
    found, waiting = set[str](), [step]
    while waiting:
        waiting += (new := needs[waiting.pop()] - found)
        found |= new
    return found


def _bad_references(
    step: Step, bindings: Mapping[str, Any], unknown: Collection[str], steps: Mapping[str, Tool[Any, Any] | None]
) -> Iterator[str]:
    for argument, value in step.args.items():
        for reference in (each for each in references(value) if each.name not in unknown):
            if reference.name not in steps:
                try:
                    resolve(str(reference), bindings)
                except InputError:
                    yield f"{argument}: {reference} is neither a binding nor a step"
            elif (tool := steps[reference.name]) and reference.field not in {None, *tool.output.model_fields}:
                yield f"{argument}: {tool.name} has no output {reference.field}, only {', '.join(tool.output.model_fields)}"


def _bad_arguments(step: Step, bindings: Mapping[str, Any], tool: Tool[Any, Any]) -> list[str]:
    """Checks every argument that is known by now. One that waits on a step is checked by the gateway."""
    waiting = {
        name for name, value in step.args.items() if any(each.name not in bindings for each in references(value))
    }
    # Rows stand in as none, so that the checks on the arguments as a whole still run.
    rows: dict[str, Any] = {name: [] for name in waiting if "list[" in _kind(tool, name)}
    try:
        tool.input.model_validate(
            resolve({name: step.args[name] for name in step.args.keys() - waiting}, bindings) | rows
        )
    except ValidationError as error:
        wrong = {str(each["loc"][0]) if each["loc"] else "args": each["msg"] for each in error.errors()}
        only_rows_wait = all("Row" in _kind(tool, name) for name in waiting)
        return [
            f"{name}: {problem}"
            for name, problem in wrong.items()
            if name not in waiting and (name != "args" or only_rows_wait)
        ]
    return []


def _warnings(plan: Plan, bindings: Mapping[str, Any], tools: Tools) -> Iterator[str]:
    yield from (
        f"{key} is no key of a plan, and is ignored{_near(key, Plan.model_fields)}" for key in plan.model_extra or ()
    )
    used = {name for needed in plan.needs().values() for name in needed}
    for step in plan.steps:
        if tool := tools.get(canonical_name(step.tool)):
            for name in (name for name in tool.resolve_aliases(step.args) if not tool.accepts(name)):
                yield f"step {step.id}, {name}: {tool.name} has no such argument, so it is ignored{_near(name, tool.input.model_fields)}"
        if isinstance(tool, Operator) and step.id not in used and step is not plan.steps[-1]:
            yield f"step {step.id}: no step uses its output"
    for name in bindings.keys() - plan.bindings() - {SCOPE}:
        yield f"no step uses the binding {name}{_near(name, plan.bindings())}"


def _kind(tool: Tool[Any, Any], argument: str) -> str:
    return str(field.annotation) if (field := tool.input.model_fields.get(argument)) else ""


def _near(name: str, names: Collection[str]) -> str:
    return "".join(f" (did you mean {near}?)" for near in difflib.get_close_matches(name, list(names), n=1))
