"""A task: what the agent said and did, and how it ended."""

from collections.abc import Iterator, Mapping
from typing import Any

from strut.agent import outcome_of
from strut.agent.task_list import Todo, task_list
from strut.journal import RunState
from strut.journal.events import MessageAdded
from strut.presentation.plan_outline import call_subject
from strut.tools.shell.output import git_actions
from strut.web.views.markup import reply_tree
from strut.web.views.wording import for_the_page

RESULT_ENDS = 2000
"""Characters shown from each end of a long result."""
LONGEST_SUBJECT = 300
FAILURES = {"tool_error", "test_edit_refused"}


def task_view(state: RunState) -> dict[str, Any]:
    outcome = outcome_of(state)
    return {
        "activity": list(_activity(state)),
        "todo": task_list([state]),
        "tree": reply_tree(outcome.answer) if state.status == "completed" else [],
        "verified": outcome.verified,
        "is_proposal": outcome.is_proposal,
        "warnings": list(map(for_the_page, outcome.warnings)),
        "git": git_actions(state),
    }


def _activity(state: RunState) -> Iterator[dict[str, Any]]:
    events, steering = state.messages()[1:], iter(state.steering)
    results = {event.message["answers"]["id"]: event for event in events if "answers" in event.message}
    for event in events:
        content = event.message.get("content", "").strip()
        if event.kind == "steering":
            yield {"kind": "steering", "text": next(steering)}
        elif event.kind == "plan_approved":
            yield {"kind": "note", "text": "You approved the plan."}
        elif event.message["role"] == "user":
            yield {"kind": "note", "text": content.partition("\n")[0][:LONGEST_SUBJECT]}
        elif event.message["role"] == "assistant":
            calls = event.message.get("tool_calls", ())
            # The last reply of a finished task is its answer.
            if content and (calls or event is not events[-1] or state.status != "completed"):
                yield {"kind": "words", "tree": reply_tree(content)}
            yield from (_call(call, results.get(call["id"]), state) for call in calls if call["name"] != Todo.name)
    yield from ({"kind": "steering", "text": text} for text in steering)


def _call(call: Mapping[str, Any], result: MessageAdded | None, state: RunState) -> dict[str, Any]:
    step, output = state.steps.get(call["id"]), state.output(call["id"]) or {}
    has_failed = (result and result.kind in FAILURES) or output.get("exit_status")
    text = result.message.get("content", "") if result else ""
    return {
        "kind": "call",
        "id": call["id"],
        "tool": call["name"],
        "subject": call_subject(call)[:LONGEST_SUBJECT],
        "status": "failed" if has_failed else step.status if step else "completed" if result else "waiting",
        "result": text if len(text) <= 2 * RESULT_ENDS else f"{text[:RESULT_ENDS]}\n…\n{text[-RESULT_ENDS:]}",
    }
