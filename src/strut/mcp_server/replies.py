"""What a call returns: text for a model, and structured content for a program.

Claude Code and VS Code show their model the structured content in place of the text, so a brief result is brief in both.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp import types
from pydantic_core import to_jsonable_python

from strut.answering.answer import Answer, answer_of
from strut.base.errors import StrutError
from strut.base.safe_text import one_line
from strut.base.secrets import redact
from strut.base.secrets.masking import masker_for
from strut.index.corpora import NOTHING_INDEXED
from strut.journal import RunState
from strut.mcp_server import brief
from strut.mcp_server.earlier_runs import subject
from strut.mcp_server.tools import McpTool
from strut.service.run_manager import CALL

# Errors give advice for the command line.
_ADVICE = {
    "Pass --yes": "Call again with yes",
    r"Continue with `strut resume --yes`, or narrow it with --where": "Call again with yes, or narrow it with where",
    r"Interrupted\. Continue with `strut resume (\S+)`": r'It was stopped. To continue it, call result(run="\1")',
    re.escape(NOTHING_INDEXED): 'Nothing is indexed in this workspace. Call index with a folder, or with ".".',
}


@dataclass(frozen=True)
class Replies:
    root: Path
    detail: str | None
    """With none, the text is brief and the structured content is whole."""

    def of_call(self, tool: McpTool, result: object, run: str) -> types.CallToolResult:
        output = self._masked(tool.output_of(result))
        if not tool.has_detail:
            return _reply(brief.as_json(output), output)
        return self._in_detail(tool.name, output, run, 0, "")

    def of_run(self, state: RunState, offset: int, *, is_named: bool) -> types.CallToolResult:
        """A run that the caller did not name opens with its question, since it may be another client's."""
        if state.failure:
            error = StrutError(state.failure.message)
            error.code = state.failure.code
            return failure(error)
        answer, request = answer_of(state), state.start.request
        tool = request["plan"]["name"] if state.start.command == "tool" else "ask"
        output = self._masked((answer.outputs or {})[CALL] if state.start.command == "tool" else answer)
        asked = one_line(subject(request) or request["plan"]["name"])
        return self._in_detail(tool, output, state.run, offset, "" if is_named else f"The result of: {asked}\n\n")

    def still_running(self, run: str, doing: str) -> types.CallToolResult:
        call = f'result(run="{run}")' if run else "result()"
        return _status(run, "running", f"Still working ({one_line(redact(doing))}). Call {call} to wait for it.")

    def stopped(self, state: RunState) -> types.CallToolResult:
        said = {"running": "is running in another process", "cancelled": "is stopped. Asking for its result resumes it"}
        return _status(state.run, state.status, f"Run {state.run} {said.get(state.status, 'had already ended')}.")

    def _in_detail(self, tool: str, output: Any, run: str, offset: int, opening: str) -> types.CallToolResult:
        if self.detail == "full":
            return _reply(opening + (output["answer"] if tool == "ask" else brief.as_json(output)), output)
        if tool == "ask":
            text = brief.of_answer(Answer.model_validate(output), offset)
        elif tool == "search":
            text = brief.of_search(output, self.root, run, offset)
        else:
            text = brief.of_output(output, run, offset)
        return _status(run, "completed", opening + text) if self.detail else _reply(opening + text, output)

    def _masked(self, output: object) -> Any:
        """Output that no run has masked, such as an old stored chunk, may hold secrets."""
        masker = masker_for(self.root)
        masker.refresh()
        return masker.data(to_jsonable_python(output))


def failure(error: StrutError) -> types.CallToolResult:
    text = one_line(redact(str(error)))
    for pattern, advice in _ADVICE.items():
        text = re.sub(pattern, advice, text)
    return types.CallToolResult(content=[types.TextContent(text=f"{error.code}: {text}")], is_error=True)


def _status(run: str, status: str, text: str) -> types.CallToolResult:
    return _reply(text, {"run": run, "status": status, "text": text})


def _reply(text: str, output: dict[str, Any]) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=output)
