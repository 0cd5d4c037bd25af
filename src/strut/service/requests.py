"""Turn the arguments of a call into the request that its run starts with."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from strut.answering.pipeline import reads_index
from strut.base.errors import InputError
from strut.base.safe_text import encodable, listed
from strut.index.catalog.where import parse
from strut.plans.nexus_format import canonical_name
from strut.plans.plan import Plan, Step
from strut.plans.validation import require_valid
from strut.service.run_manager import RunManager

Request = dict[str, Any]

CALL = "_call"
"""The one step of a run that calls a tool."""
EXTRACTION = [
    Step(id="search", tool="search"),
    Step(id="extract", tool="extract", args={"inputs": "$search.rows", "fields": "$fields", "single": True}),
    Step(id="store", tool="store_aspects", args={"items": "$extract.extractions"}),
]


def for_plan(
    runs: RunManager, plan: str | Path | None, corpora: Sequence[str], where: str | None, follow: bool | str
) -> Request:
    parse(where or "")
    request: Request = {"corpora": corpora, "where": encodable(where or "")}
    if plan is not None:
        request["plan"], request["origin"], request["source"] = runs.library.find(str(plan), runs.harness)
    if follow:
        request["follows"] = runs.answered(None if follow is True else follow).run
    return request


def for_tool(runs: RunManager, name: str, arguments: Mapping[str, Any]) -> Request:
    tools = {tool.name: tool for tool in runs.tools.values() if not tool.is_internal}
    if (tool := tools.get(canonical_name(name))) is None:
        raise InputError(f"There is no tool {name}. The tools are {listed(sorted(tools))}.")
    tool.validate_arguments(arguments)
    # Each argument is a binding, so that a dollar sign in it stays text.
    given = tool.resolve_aliases(arguments)
    names = {key: key if re.fullmatch(r"[A-Za-z_]\w*", key) else f"_{at}" for at, key in enumerate(given)}
    step = Step(id=CALL, tool=tool.name, args={key: f"${name}" for key, name in names.items()})
    bindings = {names[key]: value for key, value in given.items()}
    return {"plan": Plan(name=tool.name, steps=[step]), "bindings": bindings}


def for_extraction(runs: RunManager, fields: Sequence[str], corpora: Sequence[str]) -> Request:
    if runs.model() is None:
        raise InputError("Extracting aspects takes a language model. Name one with --model.")
    plan = Plan(name="extract-aspects", steps=EXTRACTION)
    return {"plan": plan, "bindings": {"fields": ",".join(fields)}, "corpora": corpora}


async def for_graph(runs: RunManager, task: str, plan: str | Path | None, bindings: Mapping[str, Any]) -> Request:
    """With no `plan`, the task names one. A plan that uses `$task` is given the task's words."""
    if not plan and " " in task.strip() and not task.endswith((".yml", ".yaml")):
        raise InputError(
            "The graph strategy runs a plan. Name it with --plan, or have one written by --strategy plan_execute."
        )
    found, origin, source = runs.library.find(str(plan or task), runs.harness)
    bindings = ({"task": task} if plan and "task" in found.bindings() else {}) | dict(bindings)
    await runs.reach(found)
    require_valid(found, bindings, runs.tools, origin)
    # As for an agent's `search`: with nothing indexed, the whole workspace is.
    paths = [str(runs.workbench.workspace.root)] if reads_index(found) and not runs.knowledge.corpora.all() else []
    return {
        "plan": found.model_dump(mode="json"),
        "origin": origin,
        "source": source,
        "bindings": bindings,
        "paths": paths,
    }
