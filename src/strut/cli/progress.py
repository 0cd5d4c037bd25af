"""Show progress on standard error: plain lines, and on a terminal, live bars below them."""

import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from strut.base.progress import Approval, Draft, Finding, Notice, Progress, ProgressUpdate
from strut.base.safe_text import counted, one_line, printable
from strut.cli.keyboard import HOW_TO_STEER, Keyboard

if TYPE_CHECKING:
    from strut.cli.live_view import LiveView
    from strut.journal import RunState

SECONDS_BETWEEN_LINES = 10


class Display:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._keyboard = Keyboard(self._paused)
        self.steer: Callable[[str], None] | None = None
        """Is given what the user types, once a task has started."""
        self._held: list[tuple[str, str]] | None = None
        self._view: LiveView | None = None
        self._on_terminal = sys.stderr.isatty()
        self._printed: set[str] = set()
        self._last_line: dict[str, float] = {}

    def show(self, update: "RunState | ProgressUpdate") -> None:
        with self._lock:
            if self._on_terminal and self._view is None:
                from strut.cli.live_view import LiveView

                self._view = LiveView()
            match update:
                case Notice(text):
                    self._print(text)
                case Finding(text, place):
                    self._print(f"  + {text}", place)
                case Progress():
                    self._advance(update)
                case Draft(_, text):
                    if self._view:
                        self._view.draft = text
                case _:
                    self._follow(update)

    def approve(self, approval: Approval) -> bool:
        """Without a terminal, the answer is no. Drawing pauses until the user answers."""
        if not (self._on_terminal and sys.stdin.isatty()):
            return False
        asked = printable(f"{approval.detail}\n{approval.question}".strip())
        return self._keyboard.ask(f"{asked} [y/N] ").strip().lower() in {"y", "yes"}

    def close(self) -> None:
        self._keyboard.close()
        with self._lock:
            self._on_terminal = False
            if self._view:
                self._view.live.stop()
                self._view = None

    @contextmanager
    def _paused(self) -> Iterator[None]:
        """Lines are held back until the user has typed theirs."""
        with self._lock:
            self._held = []
            if self._view:
                self._view.live.stop()
        try:
            yield
        finally:
            with self._lock:
                held, self._held = self._held, None
                if self._view:
                    self._view.live.start()
                for text, place in held:
                    self._print(text, place)

    def _print(self, text: str, place: str = "") -> None:
        if self._held is not None:
            self._held.append((text, place))
        elif self._view:
            self._view.say(one_line(text), one_line(place))
        else:
            print(one_line(f"{text} ({place})" if place else text), file=sys.stderr, flush=True)

    def _advance(self, progress: Progress) -> None:
        if self._view:
            self._view.advance(progress)
        elif (
            progress.done < progress.total
            and time.monotonic() - self._last_line.setdefault(progress.task, time.monotonic()) > SECONDS_BETWEEN_LINES
        ):
            self._last_line[progress.task] = time.monotonic()
            self._print(f"{progress.task}: {progress.done / max(progress.total, 1):.0%}")

    def _follow(self, state: "RunState") -> None:
        if self._view:
            self._view.state, self._view.draft = state, ""
        if self._view and self.steer and state.start.command == "do":
            steer, self.steer = self.steer, None
            if self._keyboard.listen(steer):
                self._print(HOW_TO_STEER)
        for line in _milestones(state):
            if line not in self._printed:
                self._printed.add(line)
                self._print(line)


def _milestones(state: "RunState") -> Iterator[str]:
    if (adopted := state.plan) is None or state.start.command in {"tool", "exec"} or adopted.plan["name"] == "task":
        return
    if adopted.reading:
        yield f"Read as: {adopted.reading}"
    steps = adopted.plan["steps"]
    yield f"Plan {adopted.plan['name']}: {' → '.join(step['tool'] for step in steps)} (model: {state.model})"
    yield from _passages_found(state, "")
    for number, path in enumerate(sorted(filter(None, state.plans), key=lambda path: (len(path), path)), 1):
        if state.plans[path].source == "research":
            yield f"Round {number}: {' → '.join(map(_step_line, state.plans[path].plan['steps']))}"
            yield from _passages_found(state, path)


def _step_line(step: Mapping[str, Any]) -> str:
    """After the first round, what a step looks for is the model's choice, and worth seeing."""
    subject = next((step["args"][name] for name in ("document", "text", "question") if name in step["args"]), "")
    return f"{step['tool']} “{subject[:80]}”" if subject and step["id"] != step["tool"] else str(step["tool"])


def _passages_found(state: "RunState", path: str) -> Iterator[str]:
    for step in state.plans[path].plan["steps"]:
        output = state.output(f"{path}/{step['id']}".lstrip("/")) if step["tool"] in {"search", "retrieve"} else None
        is_search = output and any(name in step["args"] for name in ("query", "question", "topic"))
        if output and is_search and (documents := list(dict.fromkeys(output["tumblers"]))):
            more = f" and {len(documents) - 6} more" if len(documents) > 6 else ""
            yield f"Found {counted(len(output['ids']), 'passage')} in {', '.join(documents[:6])}{more}"
