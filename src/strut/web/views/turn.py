"""One run, as a turn of a conversation. It is computed from the run's state alone."""

import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from strut.journal import RunState
from strut.journal.events import RunFinished
from strut.journal.state import reduce
from strut.presentation.undo_result import UNDO, Undone
from strut.web.views.answer import answer_view
from strut.web.views.plan import steps_view
from strut.web.views.task import task_view
from strut.web.views.wording import for_the_page

LONGEST_DIFF = 400_000


def turn_view(state: RunState, corpora: Collection[str], *, is_alive: bool) -> dict[str, Any]:
    """`is_alive` says whether a process is running it. The journal of one that was killed still says that it runs."""
    status, command, began = str(state.status), state.start.command, next(iter(state.log)).at
    if status == "running" and not is_alive:
        status = "interrupted"
        state = replace(reduce(state, RunFinished(status="cancelled"), state.at), length=state.length)
    now, diff = time.time() if status == "running" else state.at, state.diff
    has_answer = command not in {"do", UNDO} and status != "running" and state.plan
    return {
        "run": state.run,
        "command": command,
        "status": status,
        "events": state.length,
        "model": state.model,
        "seconds": now - began,
        "usage": {"calls": state.usage.model_calls, "tokens": state.usage.tokens, "usd": state.usage.usd},
        "error": for_the_page(state.failure.message) if state.failure else "",
        "plan": state.plan.plan["name"] if state.plan else None,
        "about": state.plan.plan.get("description") if state.plan and command == "plan" else None,
        "steps": steps_view(state, now),
        "answer": answer_view(state, corpora) if has_answer else None,
        "task": task_view(state) if command == "do" else None,
        "undo": Undone.of(state) if command == UNDO else None,
        "changes": state.changed_files(),
        "diff": diff[:LONGEST_DIFF],
        "is_diff_cut": len(diff) > LONGEST_DIFF,
    }
