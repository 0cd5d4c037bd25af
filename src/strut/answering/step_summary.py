"""What the steps of a plan did that are no operators: its edits, commands and agents, as Markdown."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from strut.answering.step_outputs import StepOutputs
from strut.base.safe_text import escape_markdown, listed, one_line
from strut.plans.bundling import finished_outputs

LAST_WORDS = 300


def deeds(outputs: StepOutputs) -> list[str]:
    finished = finished_outputs(outputs.state)
    return [
        "- " + escape_markdown(f"{name}: {' '.join(_said(tool, finished[name])) or f'Called {tool}.'}")
        for name, tool in outputs.tools.items()
        if name in finished and name not in outputs.results
    ]


def _said(tool: str, output: Mapping[str, Any]) -> Iterator[str]:
    if tool == "ask":
        yield re.sub(r" \*\(inferred from .*?\)\*| \[[\d, ]+\]", "", output["text"].partition("\n")[0])
    if answer := output.get("answer"):
        yield answer
    if {"exit_status", "output"} <= output.keys():
        yield f"Exit status {output['exit_status']}."
        yield one_line(output["output"])[-LAST_WORDS:]
    if changes := output.get("changes"):
        yield f"Changed {listed(changes)}."
