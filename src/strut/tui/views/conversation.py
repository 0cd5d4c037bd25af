"""The Conversation view: each turn's request, activity and result."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from strut.agent import Outcome
from strut.agent.task_list import TaskList, Todo
from strut.answering.answer import Answer
from strut.base.progress import Progress
from strut.base.safe_text import counted, listed
from strut.journal import RunState
from strut.journal.events import MessageAdded, MessageKind
from strut.presentation.plan_outline import COLOURS, MARKS, call_subject, duration, outline_with_rounds
from strut.presentation.undo_result import Undone
from strut.tui.text_lines import BLANK, Line, line, markdown, shortened, wrapped
from strut.tui.turn import Turn
from strut.tui.views.tasks import checklist

MAX_FINDINGS = 5
RESULT_LINES = 2
DRAFT_CHARACTERS = 4000
MAX_FILES_NAMED = 20
BAR_WIDTH = 20
LEAD_IN = 3
FAILURES: set[MessageKind] = {"tool_error", "test_edit_refused"}


def conversation(turns: Sequence[Turn], width: int) -> list[Line]:
    return [row for turn in turns for row in (_finished_turn(turn, width) if turn.is_over else _turn(turn, width))][1:]


def closing_length(turn: Turn, width: int) -> int:
    """How many lines its answer takes, with the last few before it."""
    return len(list(_closing(turn, width))) + LEAD_IN


@lru_cache(maxsize=1000)
def _finished_turn(turn: Turn, width: int) -> tuple[Line, ...]:
    return tuple(_turn(turn, width))


def _turn(turn: Turn, width: int) -> Iterator[Line]:
    if turn.entered:
        yield from (BLANK, *wrapped(turn.entered, "bold", width, "› "))
    for notice in turn.notices:
        yield from wrapped(notice, "dim", width, "  ")
    if turn.state:
        yield from _activity(turn.state, turn.now, width)
    closing = list(_closing(turn, width) if turn.is_over else _in_progress(turn, width))
    yield from [BLANK, *closing] if closing and turn.is_over else closing


def _activity(state: RunState, now: float, width: int) -> Iterator[Line]:
    for node in outline_with_rounds(state, now):
        label = " ".join(filter(None, [node.tool, node.about, duration(node.seconds)]))
        yield line((f"  {MARKS[node.status]} ", COLOURS[node.status]), (label, "dim"))
    steering = iter(state.steering)
    for event in state.messages()[1:]:
        if event.kind == "steering":
            yield from wrapped(next(steering), "bold", width, "› ")
        else:
            yield from _message(event, state, width)
    for text in steering if state.status == "running" else ():
        yield from wrapped(text, "bold dim", width, "› ")


def _message(event: MessageAdded, state: RunState, width: int) -> Iterator[Line]:
    message, content = event.message, event.message.get("content", "")
    if calls := message.get("tool_calls"):
        yield from wrapped(content.strip(), "italic", width, "  ") if content.strip() else ()
        for call in calls:
            if call["name"] == Todo.name and (output := state.output(call["id"])):
                yield from checklist(TaskList.model_validate(output).items, "  ")
            else:
                subject = shortened(call_subject(call), width - len(call["name"]) - 5)
                yield line((f"  → {call['name']} ", "cyan"), subject)
    elif message["role"] == "assistant":
        # The last answer is the turn's result. One before it is a plan, or was followed by more work.
        if event is not state.messages()[-1]:
            yield from (BLANK, *markdown(content, width), BLANK)
    else:
        first = content.split("\n", RESULT_LINES)
        style = "red" if event.kind in FAILURES else "yellow" if message["role"] == "user" else "dim"
        for row in filter(str.strip, first[:RESULT_LINES]):
            yield from wrapped(shortened(row, width - 4 if style == "dim" else 3 * width), style, width, "    ")


def _in_progress(turn: Turn, width: int) -> Iterator[Line]:
    yield from (
        line(("  + ", "green"), shortened(finding.text, width - 4)) for finding in turn.findings[-MAX_FINDINGS:]
    )
    yield from map(_bar, turn.progress.values())
    if (draft := turn.draft.lstrip()).startswith("{"):
        yield line((f"  {' '.join(draft[-width:].split())[4 - width :]}", "dim italic"))
    elif draft.startswith("THOUGHT: ") and "\nACTION: answer\n" not in draft:
        yield from wrapped(draft.removeprefix("THOUGHT: ")[-DRAFT_CHARACTERS:], "dim italic", width, "  ")
    elif draft:
        yield from (BLANK, *markdown(draft.rpartition("\nACTION: answer\n")[2][-DRAFT_CHARACTERS:], width))


def _bar(progress: Progress) -> Line:
    done = BAR_WIDTH * progress.done // progress.total
    amount = f"{progress.done:,} of {progress.total:,}"
    if progress.unit == "bytes":
        amount = f"{progress.done / 1e6:,.0f} of {progress.total / 1e6:,.0f} MB"
    return line(f"  {progress.task} ", ("━" * done, "cyan"), ("─" * (BAR_WIDTH - done), "dim"), f" {amount}")


def _closing(turn: Turn, width: int) -> Iterator[Line]:
    match result := turn.result:
        case Answer():
            yield from markdown(result.answer, width, len(result.citations), result.run)
        case Outcome():
            yield from _outcome(result, width)
        case Undone() if result.status == "completed":
            yield from (line(f"Reverted {name}") for name in result.restored[:MAX_FILES_NAMED])
            yield from (
                line((f"Kept {name}: {result.reasons[name]}.", "yellow")) for name in result.kept[:MAX_FILES_NAMED]
            )
            summary = f"{counted(len(result.restored), 'file')} reverted. /undo {result.run} reverses this."
            summary = f"Back before turn {result.turn}. {summary}" if result.turn else summary
            yield from wrapped(summary, "dim", width)
    yield from markdown(turn.reply, width)
    yield from wrapped(turn.error, "red", width) if turn.error else ()


def _outcome(outcome: Outcome, width: int) -> Iterator[Line]:
    if outcome.status == "completed":
        yield from markdown(outcome.answer, width)
        yield from [BLANK] if outcome.changes or outcome.verified or outcome.warnings else ()
    if outcome.changes:
        names = listed(outcome.changes) if len(outcome.changes) <= 5 else counted(len(outcome.changes), "file")
        yield from wrapped(f"Changed {names}. F4 shows the diff, and /undo reverts it.", "green", width)
    if outcome.verified:
        yield line(("The check passes.", "green"))
    for warning in outcome.warnings:
        yield from wrapped(warning, "yellow", width)
