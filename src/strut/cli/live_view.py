"""The part of the terminal that is redrawn: the plan's steps, and a progress bar for each running task."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from strut.base.progress import Progress
from strut.base.safe_text import counted, one_line

if TYPE_CHECKING:
    from strut.journal import RunState


class LiveView:
    def __init__(self) -> None:
        self.state: RunState | None = None
        self.draft = ""
        self._console = Console(stderr=True, highlight=False)
        self._bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TextColumn("{task.fields[amount]}"),
            bars.TimeRemainingColumn(compact=True),
            console=self._console,
        )
        self._tasks: dict[str, bars.TaskID] = {}
        # Redraw rarely: the model's threads stall when drawing takes one of their cores.
        self.live = Live(
            console=self._console,
            get_renderable=self._draw,
            refresh_per_second=2,
            transient=True,
            redirect_stdout=False,
        )
        self.live.start()

    def say(self, text: str, place: str) -> None:
        self._console.print(Text.assemble(text, " ", (place, "dim")))

    def advance(self, progress: Progress) -> None:
        if progress.task not in self._tasks:
            self._tasks[progress.task] = self._bars.add_task(one_line(progress.task), amount="")
        self._bars.update(
            self._tasks[progress.task], completed=progress.done, total=progress.total, amount=_amount(progress)
        )
        if progress.done >= progress.total:
            self._bars.remove_task(self._tasks.pop(progress.task))

    def _draw(self) -> RenderableType:
        if (state := self.state) is None or not (state.plan or state.conversations):
            return self._bars
        cost = f", ${state.usage.usd:.3f}" if state.usage.usd else ""
        spent = Text(f"   {counted(state.usage.model_calls, 'model call')}{cost}", "dim")
        tail = one_line(self.draft[-self._console.width :])
        draft = [Text(tail, "dim italic", no_wrap=True)] if tail else []
        return Group(Text(" → ").join(_steps(state)) + spent, self._bars, *draft)


def _steps(state: "RunState") -> Iterator[Text]:
    from strut.presentation.plan_outline import COLOURS, MARKS, duration, outline_with_rounds

    for node in outline_with_rounds(state, time.time()):
        yield Text(f"{MARKS[node.status]} {node.id} {duration(node.seconds)}".strip(), COLOURS[node.status])


def _amount(progress: Progress) -> str:
    if progress.unit == "bytes":
        return f"{progress.done / 1e6:,.1f} of {progress.total / 1e6:,.1f} MB"
    return f"{progress.done} of {progress.total}" if progress.total > 1 else ""
