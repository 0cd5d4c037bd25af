"""The dialogs: one asks for approval, and one shows the passage behind a citation."""

import time
from collections.abc import Callable, Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import Key
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from strut.answering.answer import Citation
from strut.base.errors import StrutError
from strut.base.progress import Approval
from strut.base.safe_text import one_line, printable
from strut.index import Passage
from strut.tui.text_lines import rendered

SECONDS_TO_READ = 0.5
"""A key pressed sooner than this after the dialog opens, or after other typing, was meant for the prompt."""

_DIFF = {"+": "green", "-": "red", "@": "cyan"}


class ApprovalDialog(ModalScreen[bool | None]):
    """Returns `None` if the user stops the whole run."""

    AUTO_FOCUS = "VerticalScroll"

    def __init__(self, approval: Approval) -> None:
        super().__init__()
        self._approval = approval
        self._last_typed = time.monotonic()

    def compose(self) -> ComposeResult:
        rows, is_diff = printable(self._approval.detail).split("\n"), self._approval.detail.startswith("--- ")
        with Vertical():
            yield Static(Text(printable(self._approval.question), "bold"), id="heading")
            with VerticalScroll():
                exact = Text("\n").join(Text(row, _DIFF.get(row[:1], "") if is_diff else "") for row in rows)
                yield Static(
                    rendered("\n".join(rows), min(self.app.size.width * 9 // 10, 120) - 6)
                    if self._approval.is_markdown
                    else exact
                )
            with Horizontal(id="footer"):
                yield Button("Yes (y)", "success", id="y", compact=True)
                yield Button("No (n)", "error", id="n", compact=True)
                yield Button("Stop the run (Esc)", id="escape", compact=True)

    def on_key(self, event: Key) -> None:
        if event.key == "escape" or (
            event.key in {"y", "n"} and time.monotonic() - self._last_typed >= SECONDS_TO_READ
        ):
            event.stop()
            self._answer(event.key)
        elif event.is_printable:
            self._last_typed = time.monotonic()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self._answer(str(event.button.id))

    def _answer(self, key: str) -> None:
        if self.is_active:
            self.dismiss({"y": True, "n": False}.get(key))


class PassageDialog(ModalScreen[None]):
    BINDINGS = [
        Binding("escape,enter,q", "dismiss"),
        Binding("left", "turn(-1)", priority=True),
        Binding("right", "turn(1)", priority=True),
    ]

    def __init__(self, citations: Sequence[Citation], number: int, cite: Callable[[str], Passage]) -> None:
        super().__init__()
        self._citations = citations
        self._number = number
        self._cite = cite

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(id="heading")
            with VerticalScroll():
                yield Static(id="passage")
            yield Static(Text("← → other citations · ↑ ↓ scroll · Esc closes", "dim"), id="footer")

    def on_mount(self) -> None:
        self.action_turn(0)

    def action_turn(self, step: int) -> None:
        self._number = (self._number + step - 1) % len(self._citations) + 1
        citation = self._citations[self._number - 1]
        try:
            passage = self._cite(citation.chash)
            parts, is_stale = citation.within(passage.text), passage.stale
        except StrutError:
            parts, is_stale = ("", citation.quote, ""), True
        before, quote, after = (printable(part.replace("\r\n", "\n")) for part in parts)
        heading = Text.assemble(
            (one_line(f"[{self._number}] {citation.place}"), "bold cyan"),
            ("  The file has changed since." if is_stale else "", "yellow"),
            (f"\n{one_line(' › '.join(citation.section))}".rstrip(), "dim"),
        )
        self.query_one("#heading", Static).update(heading)
        self.query_one("#passage", Static).update(Text.assemble(before, (quote, "bold black on #e6c84f"), after))
        scroll = self.query_one(VerticalScroll)
        self.call_after_refresh(lambda: self._reveal(scroll, before))

    def _reveal(self, scroll: VerticalScroll, before: str) -> None:
        above = Text(before).wrap(self.app.console, max(scroll.scrollable_content_region.width, 1))
        scroll.scroll_to(y=len(above) - 3, animate=False)
