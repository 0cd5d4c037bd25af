"""The Conversation view: each turn's request, activity and result."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from strut.agent import Outcome
from strut.answering.answer import Answer
from strut.base.progress import Progress
from strut.base.safe_text import counted, listed
from strut.journal import RunState
from strut.presentation.plan_outline import COLOURS, MARKS, duration, outline_with_rounds
from strut.presentation.undo_result import Undone
from strut.tui.text_lines import BLANK, Line, line, markdown, shortened, wrapped
from strut.tui.turn import Turn
from strut.tui.views.agent_activity import agent_activity

MAX_FINDINGS = 5
DRAFT_CHARACTERS = 4000
MAX_FILES_NAMED = 20
BAR_WIDTH = 20
LEAD_IN = 3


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
    yield from agent_activity(state, width)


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
        yield from [BLANK] if outcome.changes or outcome.git or outcome.verified or outcome.warnings else ()
    if outcome.changes:
        names = listed(outcome.changes) if len(outcome.changes) <= 5 else counted(len(outcome.changes), "file")
        undo = "the files, but nothing in git" if outcome.git else "it"
        yield from wrapped(f"Changed {names}. F4 shows the diff, and /undo reverts {undo}.", "green", width)
    for action in outcome.git:
        yield from wrapped(f"Done in git: {action}.", "green", width)
    if outcome.verified:
        yield line(("The check passes.", "green"))
    for warning in outcome.warnings:
        yield from wrapped(warning, "yellow", width)
