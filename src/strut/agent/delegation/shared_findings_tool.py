"""scratch: what the steps of a conversation have found, for any of its agents to read."""

import json
from typing import Any

from strut.agent.index_tools import TextResult, TextTool
from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.safe_text import one_line
from strut.journal import CallContext, StepState
from strut.operators import OPERATORS
from strut.tool_gateway import LOOKING
from strut.tools.read_files import READ_CHARACTERS

MAX_LISTED = 40
PREVIEW_LENGTH = 100
SHARED_TOOLS = frozenset({*OPERATORS, "ask", "delegate"})
"""Files and commands are left out: an agent reads and runs those for itself, if its own tools let it."""


class ScratchInput(Data):
    step: str = ""


class Scratch(TextTool[ScratchInput]):
    name = "scratch"
    description = Entry("scratch.description", "List what earlier steps and agents found, or read one step's findings.")
    contract = LOOKING
    offered = ("step",)
    if_empty = "[Nothing yet.]"

    async def run(self, arguments: ScratchInput, context: CallContext) -> TextResult:
        steps: dict[str, StepState] = {
            path: step
            for state in (*reversed(context.run.earlier), context.run.state)
            for path, step in sorted(state.steps.items(), key=lambda item: item[1].started)
            if step.output and step.tool in SHARED_TOOLS
        }
        if not arguments.step:
            lines = [
                f"{path} ({step.tool}): {one_line(_text(step.output))[:PREVIEW_LENGTH]}" for path, step in steps.items()
            ]
            return TextResult(text="\n".join(lines[-MAX_LISTED:]))
        if arguments.step not in steps:
            raise InputError(f"There is no finished step {arguments.step}. Call scratch with none to list them.")
        text, room = _text(steps[arguments.step].output), context.harness[READ_CHARACTERS]
        return TextResult(text=text if len(text) <= room else f"{text[:room]}\n[It goes on.]")


def _text(output: Any) -> str:
    text = output.get("answer") or output.get("text")
    return str(text) if text else json.dumps(_without_bookkeeping(output), ensure_ascii=False)


def _without_bookkeeping(value: Any) -> Any:
    """Remove the fields that only serve to restore a row."""
    if isinstance(value, dict):
        return {name: _without_bookkeeping(part) for name, part in value.items() if name not in {"_row", "tally"}}
    return list(map(_without_bookkeeping, value)) if isinstance(value, list) else value
