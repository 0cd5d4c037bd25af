"""Check a plan before it runs, and prepare it for the scheduler. Each problem names the step and the field."""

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
"""The binding that holds the caller's corpora and filters. Every step that finds documents receives it."""


class ValidationResult(Data):
    ok: bool
    errors: list[str]
    warnings: list[str]


def validate(plan: Plan, bindings: Mapping[str, Any] | None, tools: Tools) -> ValidationResult:
    """If `bindings` is None, assume that the bindings the plan declares will be given later."""
    tools = {name: tool for name, tool in tools.items() if not tool.is_internal}
    declared = {*plan.required_bindings, *plan.optional_bindings} - plan.default_bindings.keys()
    later = declared if bindings is None else set()
    runnable, given = prepare_plan(plan, bindings or {}, tools, later)
    errors = list(_errors(runnable, given, later, tools))
    return ValidationResult(ok=not errors, errors=errors, warnings=list(_warnings(plan, bindings or {}, tools)))


def require_valid(plan: Plan, bindings: Mapping[str, Any], tools: Tools, origin: str = "") -> list[str]:
    """Raise `InputError` if the plan has errors, and otherwise return its warnings."""
    result = validate(plan, bindings, tools)
    if result.errors:
        raise InputError(f"{origin or f'The plan {plan.name}'} can't run: {'; '.join(result.errors)}.")
    return result.warnings


def prepare_plan(
    plan: Plan, bindings: Mapping[str, Any], tools: Tools, later: Collection[str] = ()
) -> tuple[Plan, dict[str, Any]]:
    """The plan as it runs, and all of its bindings. Aliases are resolved, and unknown or unset arguments dropped."""
    given = dict.fromkeys(set(plan.optional_bindings) - set(later)) | plan.default_bindings | dict(bindings)
    unset = {f"${name}" for name, value in given.items() if value is None}
    producers = {step.id: tools.get(canonical_name(step.tool)) for step in plan.steps}

    def prepare(step: Step) -> Step:
        if (tool := producers[step.id]) is None:
            return step
        args = {
            name: value
            for name, value in tool.resolve_aliases(step.args).items()
            if tool.accepts(name) and str(value) not in unset
        }
        for name in (name for name in args if "Row" in _annotation(tool, name)):
            args[name] = _with_provenance(args[name], producers)
        if "scope" in tool.input.model_fields and SCOPE in given:
            args["scope"] = f"${SCOPE}"
        return step.but(tool=tool.name, args=args)

    return plan.but(steps=list(map(prepare, plan.steps))), given


def _with_provenance(value: Any, producers: Mapping[str, Tool[Any, Any] | None]) -> Any:
    """Replace a reference to a step's text or ids with one to the rows behind them, so that citations survive."""
    if isinstance(value, list):
        return [_with_provenance(part, producers) for part in value]
    for reference in references(value):
        producer = producers.get(reference.name) if value == str(reference) else None
        if isinstance(producer, Operator) and reference.field in {None, "rows", *producer.text_outputs}:
            return f"${reference.name}.{producer.rows_output}"
    return value


def _errors(plan: Plan, bindings: Mapping[str, Any], later: Collection[str], tools: Tools) -> Iterator[str]:
    missing = [name for name in plan.required_bindings if bindings.get(name) is None and name not in later]
    for name in missing:
        uses = (f"step {step.id}, {argument}: " for step in plan.steps for argument in _arguments_using(step, name))
        yield f"{next(uses, '')}the binding {name} is missing (give it with --set {name}=VALUE)"
    for name, count in Counter([*bindings, *(step.id for step in plan.steps)]).items():
        if count > 1:
            yield f"step {name}: another step or a binding has this name"
    outputs = {step.id: tools.get(step.tool) for step in plan.steps}
    for step in plan.steps:
        if step.tool not in tools:
            yield f"step {step.id}, tool: there is no tool {step.tool}{_suggestion(step.tool, tools)}"
            continue
        problems = list(_bad_references(step, bindings, [*later, *missing], outputs))
        for problem in problems or _bad_arguments(step, bindings, tools[step.tool]):
            yield f"step {step.id}, {problem}"
    yield from _bad_order(plan, outputs)


def _bad_order(plan: Plan, tools: Mapping[str, Tool[Any, Any] | None]) -> Iterator[str]:
    for step in plan.steps:
        yield from (f"step {step.id}, after: there is no step {name}" for name in step.after if name not in tools)
        fields = tool.output.model_fields if (tool := tools[step.id]) else step.expect
        for name in step.expect:
            if name not in fields:
                yield f"step {step.id}, expect: {step.tool} has no output {name}"
    needs = plan.needs()
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as cycle:
        ids = cycle.args[1]
        argument = next(_arguments_using(next(step for step in plan.steps if step.id == ids[1]), ids[0]), "after")
        yield f"step {ids[1]}, {argument}: a cycle, in which steps {' → '.join(ids)} wait on each other"
    else:
        yield from _overwrites(plan, needs)


def _overwrites(plan: Plan, needs: Mapping[str, set[str]]) -> Iterator[str]:
    """Parallel edits of one file are safe, but a step that overwrites it could lose another step's change."""
    writers: defaultdict[str, list[Step]] = defaultdict(list)
    for step in plan.steps:
        if step.tool in {"write_file", "edit_file"}:
            writers[posixpath.normpath(str(step.args.get("path")))].append(step)
    for path, steps in writers.items():
        if len(steps) == 1 or all(step.tool == "edit_file" for step in steps):
            continue
        earlier = {step.id: ancestors(step.id, needs) for step in steps}
        for one, other in combinations(steps, 2):
            is_ordered = one.id in earlier[other.id] or other.id in earlier[one.id]
            if "write_file" in {one.tool, other.tool} and not is_ordered:
                yield f"step {other.id}, after: it and {one.id} both write {path}, so one must wait for the other"
                break


def _arguments_using(step: Step, name: str) -> Iterator[str]:
    return (argument for argument, value in step.args.items() if any(ref.name == name for ref in references(value)))


def ancestors(step: str, needs: Mapping[str, set[str]]) -> set[str]:
    seen, waiting = set[str](), [step]
    while waiting:
        waiting += (new := needs[waiting.pop()] - seen)
        seen |= new
    return seen


def _bad_references(
    step: Step, bindings: Mapping[str, Any], unknown: Collection[str], steps: Mapping[str, Tool[Any, Any] | None]
) -> Iterator[str]:
    for argument, value in step.args.items():
        for reference in (ref for ref in references(value) if ref.name not in unknown):
            if reference.name not in steps:
                try:
                    resolve(str(reference), bindings)
                except InputError:
                    yield f"{argument}: {reference} is neither a binding nor a step"
            elif (tool := steps[reference.name]) and reference.field not in {None, *tool.output.model_fields}:
                yield f"{argument}: {tool.name} has no output {reference.field}, only {', '.join(tool.output.model_fields)}"


def _bad_arguments(step: Step, bindings: Mapping[str, Any], tool: Tool[Any, Any]) -> list[str]:
    """Check the arguments that are already known. The gateway checks those that depend on another step."""
    waiting = {name for name, value in step.args.items() if any(ref.name not in bindings for ref in references(value))}
    known = resolve({name: step.args[name] for name in step.args.keys() - waiting}, bindings)
    # Empty lists take the place of later rows, so that checks across several arguments still run.
    placeholders: dict[str, Any] = {name: [] for name in waiting if "list[" in _annotation(tool, name)}
    try:
        tool.input.model_validate(known | placeholders)
    except ValidationError as error:
        problems = {str(item["loc"][0]) if item["loc"] else "args": item["msg"] for item in error.errors()}
        only_rows_wait = all("Row" in _annotation(tool, name) for name in waiting)
        unchecked = waiting if only_rows_wait else {*waiting, "args"}
        return [f"{name}: {problem}" for name, problem in problems.items() if name not in unchecked]
    return []


def _warnings(plan: Plan, bindings: Mapping[str, Any], tools: Tools) -> Iterator[str]:
    for key in plan.model_extra or ():
        yield f"the unknown key {key} is ignored{_suggestion(key, Plan.model_fields)}"
    used = {name for needed in plan.needs().values() for name in needed}
    for step in plan.steps:
        if tool := tools.get(canonical_name(step.tool)):
            for name in (name for name in tool.resolve_aliases(step.args) if not tool.accepts(name)):
                suggestion = _suggestion(name, tool.input.model_fields)
                yield f"step {step.id}, {name}: {tool.name} has no such argument, so it is ignored{suggestion}"
        if isinstance(tool, Operator) and step.id not in used and step is not plan.steps[-1]:
            yield f"step {step.id}: no step uses its output"
    for name in bindings.keys() - plan.bindings() - {SCOPE}:
        yield f"no step uses the binding {name}{_suggestion(name, plan.bindings())}"


def _annotation(tool: Tool[Any, Any], argument: str) -> str:
    return str(field.annotation) if (field := tool.input.model_fields.get(argument)) else ""


def _suggestion(name: str, names: Collection[str]) -> str:
    return "".join(f" (did you mean {near}?)" for near in difflib.get_close_matches(name, list(names), n=1))
