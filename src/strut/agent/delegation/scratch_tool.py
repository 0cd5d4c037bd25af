"""scratch: what the steps of a conversation have found, for any of its agents to read."""

import json
from typing import Any

from strut.agent.index_tools import TextResult
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.harness import Entry
from strut.base.safe_text import one_line
from strut.journal import CallContext, StepState
from strut.operators import OPERATORS
from strut.tool_gateway import Tool
from strut.tools.read_files import LOOKING, READ_CHARACTERS

LISTED = 40
GIST = 100
FINDINGS = frozenset({*OPERATORS, "ask", "delegate"})
"""Files and commands are left out: an agent reads and runs those for itself, if its own tools let it."""


class ScratchInput(Data):
    step: str = ""


class Scratch(Tool[ScratchInput, TextResult]):
    name = "scratch"
    description = Entry("scratch.description", "List what earlier steps and agents found, or read one step's findings.")
    contract = LOOKING
    input = ScratchInput
    output = TextResult
    offered = ("step",)

    async def run(self, arguments: ScratchInput, context: CallContext) -> TextResult:
        found: dict[str, StepState] = {
            path: step
            for state in (*reversed(context.run.earlier), context.run.state)
            for path, step in sorted(state.steps.items(), key=lambda each: each[1].started)
            if step.output and step.tool in FINDINGS
        }
        if not arguments.step:
            lines = [f"{path} ({step.tool}): {one_line(_text(step.output))[:GIST]}" for path, step in found.items()]
            return TextResult(text="\n".join(lines[-LISTED:]))
        if arguments.step not in found:
            raise InputError(f"There is no finished step {arguments.step}. Call scratch with none to list them.")
        text, room = _text(found[arguments.step].output), context.harness[READ_CHARACTERS]
        return TextResult(text=text if len(text) <= room else f"{text[:room]}\n[It goes on.]")

    def render(self, output: TextResult) -> str:
        return output.text or "[Nothing yet.]"


def _text(output: Any) -> str:
    return str(output.get("answer") or output.get("text") or json.dumps(_bare(output), ensure_ascii=False))


def _bare(value: Any) -> Any:
    """Less the bookkeeping that restores a row."""
    if isinstance(value, dict):
        return {name: _bare(part) for name, part in value.items() if name not in {"_row", "tally"}}
    return list(map(_bare, value)) if isinstance(value, list) else value
