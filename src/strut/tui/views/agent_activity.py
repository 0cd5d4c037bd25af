"""An agent's work in the Conversation view: what it says, and each call with the gist of its result below it."""

from collections.abc import Iterator, Mapping
from typing import Any

from strut.agent.task_list import TaskList, Todo
from strut.base.safe_text import counted
from strut.journal import RunState
from strut.journal.events import MessageAdded, MessageKind
from strut.presentation.plan_outline import call_subject
from strut.tui.text_lines import BLANK, Line, line, markdown, shortened, wrapped
from strut.tui.views.tasks import checklist

RESULT_LINES = 2
COMMAND_TOOLS = {"run_shell", "check_process"}
FAILURES: set[MessageKind] = {"tool_error", "test_edit_refused"}


def agent_activity(state: RunState, width: int) -> Iterator[Line]:
    events, steering = state.messages()[1:], iter(state.steering)
    results = {event.message["answers"]["id"]: event for event in events if "answers" in event.message}
    for event in events:
        content = event.message.get("content", "").strip()
        if event.kind == "steering":
            yield from wrapped(next(steering), "bold", width, "› ")
        elif event.kind == "plan_approved":
            yield line(("  You approved the plan.", "green"))
        elif event.message["role"] == "user":
            yield from _rows(content.split("\n")[:RESULT_LINES], "yellow", width)
        elif calls := event.message.get("tool_calls"):
            yield from wrapped(content, "italic", width, "  ") if content else ()
            yield from (row for call in calls for row in _call(call, results.get(call["id"]), state, width))
        elif event.message["role"] == "assistant" and event is not events[-1]:
            # The last answer is the turn's result. One before it is a plan, or was followed by more work.
            yield from (BLANK, *markdown(content, width), BLANK)
    for text in steering if state.status == "running" else ():
        yield from wrapped(text, "bold dim", width, "› ")


def _call(call: Mapping[str, Any], result: MessageAdded | None, state: RunState, width: int) -> Iterator[Line]:
    name, output = call["name"], state.output(call["id"]) or {}
    if name == Todo.name and output:
        yield from checklist(TaskList.model_validate(output).items, "  ")
        return
    gist = _gist(name, output)
    subject = shortened(call_subject(call), width - len(name) - len(gist) - 7)
    yield line((f"  → {name} ", "cyan"), subject, (f"  {gist}", "red" if output.get("exit_status") else "dim"))
    rows = [row for row in result.message.get("content", "").splitlines() if row.strip()] if result else []
    if result and result.kind in FAILURES:
        yield from _rows(rows[:RESULT_LINES], "red", width)
    elif name in COMMAND_TOOLS and output:
        # A command gives its verdict last.
        yield from _rows([row for row in output["output"].splitlines() if row.strip()][-RESULT_LINES:], "dim", width)
    elif name != "read_file":
        # An edit's first line only says that it was made.
        yield from _rows(rows[bool(gist) :][:RESULT_LINES], "dim", width)


def _gist(name: str, output: Mapping[str, Any]) -> str:
    if output.get("exit_status"):
        return f"exit status {output['exit_status']}"
    if name == "read_file" and output:
        return counted(output["lines"][1] - output["lines"][0] + 1, "line")
    # A plug-in's output may have a field of this name, and of any type.
    if not (isinstance(diff := output.get("diff"), str) and diff):
        return ""
    signs = [row[:1] for row in diff.split("\n") if not row.startswith(("+++ ", "--- "))]
    return f"+{signs.count('+')} -{signs.count('-')}"


def _rows(rows: list[str], style: str, width: int) -> Iterator[Line]:
    for row in filter(str.strip, rows):
        yield from wrapped(shortened(row, width - 4 if style == "dim" else 3 * width), style, width, "    ")
