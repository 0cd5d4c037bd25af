"""The Logs view: every event, and for each shell command its result and the end of its output."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rich.text import Text

from strut.journal import RunState
from strut.journal.event_summary import EventSummary
from strut.tui.text_lines import BLANK, Line, joined, line
from strut.tui.turn import Turn

OUTPUT_LINES = 8
MARGIN = " " * 15

_STYLES = {"run": "bold", "step": "cyan", "policy": "yellow", "plan": "magenta"}


def logs(turns: Sequence[Turn], width: int) -> list[Line]:
    states = {turn.state.run: turn.state for turn in turns if turn.state}
    lines = [row for state in states.values() for row in (BLANK, line((f"Run {state.run}", "bold")), *_events(state))]
    return lines[1:] or [line(("A run's events and commands are listed here.", "dim"))]


def _events(state: RunState) -> Iterator[Line]:
    for number, event in enumerate(state.log, 1):
        yield partial(_event, number, event)
        if event.type == "step_finished" and "exit_status" in (output := state.output(event.path) or {}):
            yield from _execution(output)


def _event(number: int, event: EventSummary) -> Text:
    style = "red" if event.type.endswith("failed") else _STYLES.get(event.type.partition("_")[0], "")
    when = time.strftime("%H:%M:%S", time.localtime(event.at))
    path = f"{event.path} " if event.path else ""
    return joined((f"{number:5} {when} ", "dim"), (f"{event.type:15}", style), (path, "dim"), event.text)


def _execution(record: dict[str, Any]) -> Iterator[Line]:
    killed = f", killed for {record['killed']}" if record["killed"] else ""
    ending = f"exit status {record['exit_status']}{killed}, {record['seconds']:.1f}s in {record['backend']}, network {record['network']}"
    command = record["command"][-1] if record["command"][1:2] == ["-c"] else " ".join(record["command"])
    yield line((f"{MARGIN}$ {command[:1000]}", "bold"))
    yield from (line(MARGIN, ("│ ", "dim"), row) for row in record["output"][-2000:].splitlines()[-OUTPUT_LINES:])
    yield line((f"{MARGIN}{ending}", "red" if record["exit_status"] else "green"))
