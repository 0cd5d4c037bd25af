"""What parallel branches and bundles save, on a stand-in for `claude` that waits and then fills in its schema."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

BRANCH = "- {{tool: summarize, args: {{content: The pump is blue., task: Branch {}}}}}\n"
CHAIN = """
- {tool: extract, args: {inputs: [The pump is blue., The valve is red.], fields: part}}
- {tool: filter, args: {items: $step1.extractions, criterion: is a part}}
- {tool: rank, args: {items: $step2.items, criterion: importance}}
- {tool: summarize, args: {content: $step3.ranked}}
"""
VALUES = {"integer": 1, "boolean": True, "string": "The pump is blue."}
"""The text is a quotation, so that checking it takes no call of its own."""


def run(work: Path, branch_seconds: int = 1, start_seconds: int = 5) -> list[dict[str, str]]:
    from strut import Strut

    (program := work / "claude").touch(0o755)
    os.environ["PATH"] = str(work)

    def timed(steps: str, seconds: int, bundle: Any = "auto") -> tuple[float, int]:
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{__file__}" {seconds} "$@"\n')
        (plan := work / "plan.yml").write_text(f"steps:\n{steps}")
        started = time.perf_counter()
        calls = strut.plans.run(plan, bundle=bundle, cache=False).usage.model_calls
        return time.perf_counter() - started, calls

    with Strut(work, model="claude-cli:sonnet") as strut:
        timed(CHAIN, 0, "never")
        pairs = {
            f"One branch / eight, {branch_seconds} s each": (
                timed(BRANCH.format(0), branch_seconds),
                timed("".join(map(BRANCH.format, range(8))), branch_seconds),
            ),
            f"Four operators bundled / not, {start_seconds} s start": (
                timed(CHAIN, start_seconds),
                timed(CHAIN, start_seconds, "never"),
            ),
        }
    return [
        {
            "": name,
            "Time": f"{one[0]:.2f} s / {other[0]:.2f} s",
            "Ratio": f"{other[0] / one[0]:.2f}",
            "Dispatches": f"{one[1]} / {other[1]}",
        }
        for name, (one, other) in pairs.items()
    ]


def _filled(schema: dict[str, Any]) -> Any:
    if "enum" in schema:
        return schema["enum"][-1] if schema["type"] == "integer" else schema["enum"][0]
    if "anyOf" in schema:
        return _filled(schema["anyOf"][0])
    if schema["type"] == "object":
        return {name: _filled(part) for name, part in schema["properties"].items()}
    return [_filled(schema["items"])] if schema["type"] == "array" else VALUES[schema["type"]]


if __name__ == "__main__":
    if "--version" in sys.argv:
        sys.exit()
    sys.stdin.read()
    time.sleep(int(sys.argv[1]))
    reply = _filled(json.loads(sys.argv[sys.argv.index("--json-schema") + 1]))
    print(json.dumps({"type": "result", "subtype": "success", "result": "", "structured_output": reply}))
