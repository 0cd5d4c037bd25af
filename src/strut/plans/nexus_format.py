"""Accept plans in Nexus's format, by translating its names and layout to Strut's.

The rest is in lower layers, because a direct tool call accepts it too: each operator's `aliases` for its arguments,
Nexus's extra search tools in `operators`, and its names for corpora in `evidence.scope`.
"""

import json
import re
from typing import Any

_TOOL_PREFIX = re.compile(r"^(?:mcp__.+__)?(?:operator_)?")
_STEP_ARGUMENTS = ("purpose", "link_types")
_SCOPE_ARGUMENTS = {"topic": "topic", "taxonomy_domain": "domain"}


def canonical_name(name: str) -> str:
    """Strut's name for a tool: `mcp__server__operator_rank` is `rank`."""
    return _TOOL_PREFIX.sub("", name)


def translate_plan(plan: dict[str, Any]) -> dict[str, Any]:
    """Drop null values, take the steps out of `plan_json`, and name unnamed steps `step1`, `step2` and so on."""
    plan = {key: value for key, value in plan.items() if value is not None}
    inner = plan.pop("plan_json", {})
    if isinstance(inner, str):
        inner = json.loads(inner)
    steps = plan.get("steps", inner.get("steps") if isinstance(inner, dict) else None)
    if isinstance(steps, list):
        plan["steps"] = [
            {"id": f"step{n}", **step} if isinstance(step, dict) else step for n, step in enumerate(steps, 1)
        ]
    return plan


def translate_step(step: dict[str, Any]) -> dict[str, Any]:
    """Move a search's `scope`, and a traversal's `purpose` and `link_types`, into the step's `args`."""
    args, scope = step.get("args") or {}, step.get("scope") or {}
    if not (isinstance(args, dict) and isinstance(scope, dict)):
        return step  # Validation reports it.
    moved = {name: step[name] for name in _STEP_ARGUMENTS if name in step}
    moved |= {argument: scope[key] for key, argument in _SCOPE_ARGUMENTS.items() if key in scope}
    return {key: value for key, value in step.items() if key not in {*moved, "scope"}} | {"args": moved | args}
