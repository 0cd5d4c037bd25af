"""The Textual application. It polls the session ten times a second, and redraws the current view if anything changed."""

import re
from functools import partial
from typing import Any

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.widgets import ContentSwitcher, Static

from strut.answering.answer import Answer
from strut.service.handle import ApprovalEvent
from strut.tui import status_bar
from strut.tui.commands import COMMANDS, ask_or_do, welcome
from strut.tui.completion import completions
from strut.tui.dialogs import ApprovalDialog, PassageDialog
from strut.tui.prompt import Prompt
from strut.tui.scroll_view import ScrollPage
from strut.tui.session import Session
from strut.tui.turn import Turn
from strut.tui.views import VIEWS
from strut.tui.views.conversation import closing_length

POLL_SECONDS = 0.1
MAX_TEXT_WIDTH = 120
UNWRAPPED = {"plan", "tasks", "changes", "logs"}

_COMMAND = re.compile(r"/([a-z]*)(?:\s+(.*))?", re.DOTALL)
_key = partial(Binding, priority=True)


class StrutApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "Strut"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        *(_key(f"f{number}", f"view({name!r})") for number, name in enumerate(VIEWS, 1)),
        _key("shift+tab", "next_view"),
        *(_key("pageup", "page(-1)"), _key("pagedown", "page(1)")),
        *(_key("shift+left", "pan(-1)"), _key("shift+right", "pan(1)")),
        *(_key("left", "seek(-1, 0)"), _key("right", "seek(1, 0)")),
        *(_key("up", "seek(-1, -0.1)"), _key("down", "seek(1, 0.1)")),
        *(_key("home", "seek(0, -1)"), _key("end", "seek(0, 1)")),
        *(_key("escape", "stop"), _key("ctrl+c", "interrupt"), _key("ctrl+d", "quit")),
    ]

    def __init__(self, workspace: str | None = None, **settings: Any) -> None:
        super().__init__()
        self.session = Session(workspace, **settings)
        self._prompt = Prompt(self.session.history, lambda before: completions(before, self.session))
        self._pages = {name: ScrollPage(name, sideways=name in UNWRAPPED) for name in VIEWS}
        self._switcher = ContentSwitcher(*self._pages.values(), initial="conversation")
        self._bars = {name: Static(id=name) for name in ("tabs", "hint", "status")}
        self._replayed: Turn | None = None
        """The state that a replay is showing."""
        self._drawn: dict[str, object] = {}

    def compose(self) -> ComposeResult:
        yield from (self._bars["tabs"], self._switcher, self._bars["hint"], self._prompt, self._bars["status"])

    def on_mount(self) -> None:
        self.session.start("", welcome(self.session))
        self._prompt.focus()
        self.set_interval(POLL_SECONDS, self._poll)

    async def on_unmount(self) -> None:
        await self.session.close()

    def on_click(self, event: events.Click) -> None:
        if name := event.style.meta.get("view"):
            self.action_view(name)

    def on_key(self, event: events.Key) -> None:
        """Typing goes to the prompt, even after a click on a page."""
        if isinstance(self.focused, ScrollPage) and event.is_printable and not self._replayed:
            self._prompt.focus()
            self._prompt.insert(event.character or "")

    def on_prompt_entered(self, entered: Prompt.Entered) -> None:
        command = _COMMAND.fullmatch(entered.text)
        if self.session.is_busy and command and command[1] not in {"quit", "cite"}:
            self.notify("Strut is still working. Press Esc to cancel.", timeout=3)
        elif entered.text:
            self._prompt.accept()
            self._enter(entered.text)

    def _enter(self, text: str) -> None:
        session, match = self.session, _COMMAND.fullmatch(text)
        name, rest = (match[1], match[2] or "") if match else (None, text)
        if name is None and session.is_busy:
            session.steer(text)
        elif name is None:
            session.start(text, ask_or_do(session, text))
        elif name == "quit":
            self.exit()
        elif name == "cite":
            self.action_cite(int(rest) if rest.isdecimal() and len(rest) < 9 else 0 if rest else 1)
        elif name == "clear":
            session.clear()
        elif (command := COMMANDS.get(name)) and command.run:
            session.start(text, command.run(session, rest))
        else:
            session.refuse(text, f"There is no command /{name}. /help lists them.")
        if name != "cite":
            self.action_view("conversation")
            self._page.scroll_end(animate=False, immediate=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """An open dialog gets all keys. The arrow keys belong to the prompt, except in a replay."""
        is_free = len(self.screen_stack) == 1
        applies = {"seek": self._replayed is not None, "pan": self._switcher.current in UNWRAPPED}
        return action == "quit" or (is_free and applies.get(action, True))

    def action_view(self, name: str) -> None:
        self._switcher.current = name
        self.call_after_refresh(self._poll)

    def action_next_view(self) -> None:
        names = list(VIEWS)
        self.action_view(names[(names.index(str(self._switcher.current)) + 1) % len(names)])

    def action_page(self, pages: int) -> None:
        self._page.scroll_relative(y=pages * (self._page.size.height - 2), animate=False)

    def action_pan(self, halves: int) -> None:
        self._page.scroll_relative(x=halves * self._page.content_width // 2, animate=False)

    def action_seek(self, events: int, share: float) -> None:
        timeline = self.session.timeline
        now = self._replayed.state.length if self._replayed and self._replayed.state else 0
        wanted = now + (int(share * len(timeline)) or events)
        self._replayed = Turn.of(timeline[min(max(wanted, 1), len(timeline)) - 1])
        self._prompt.display = False
        self._poll()

    def action_stop(self) -> None:
        if self._replayed:
            self.session.timeline, self._replayed, self._prompt.display = [], None, True
        self.session.cancel()
        self._prompt.focus()

    def action_interrupt(self) -> None:
        if self.session.is_busy or self._replayed:
            self.action_stop()
        elif self._prompt.text:
            self._prompt.clear()
        else:
            self.notify("Ctrl+D quits.", timeout=2)

    def action_cite(self, number: int, run: str = "") -> None:
        """Open a citation of that run's answer, or of the latest answer that has citations."""
        answers = (turn.result for turn in reversed(self._turns) if isinstance(turn.result, Answer))
        citations = next((answer.citations for answer in answers if answer.citations and run in {"", answer.run}), [])
        if 1 <= number <= len(citations):
            self.push_screen(PassageDialog(citations, number, self.session.cite))
        else:
            self.notify(
                f"Choose a citation from 1 to {len(citations)}." if citations else "No answer here has citations."
            )

    @property
    def _page(self) -> ScrollPage:
        return self._pages[str(self._switcher.current)]

    @property
    def _turns(self) -> list[Turn]:
        return [self._replayed] if self._replayed else self.session.turns

    def _poll(self) -> None:
        if not self.is_running:
            # The timer can fire once more while the app closes, when it has no screen left.
            return
        session = self.session
        session.collect_result()
        if session.draft:
            self._prompt.offer(session.draft)
            session.draft = ""
        if session.waiting and not session.is_busy:
            self._enter(session.waiting.pop(0))
        if session.timeline and not (self._replayed or session.is_busy):
            self.action_seek(0, 1)
        self._ask_for_approval()
        self._draw_page()
        state = self._replayed.state if self._replayed else None
        bars = {
            "tabs": status_bar.tabs(str(self._switcher.current)),
            "hint": status_bar.scrubber(state, len(session.timeline))
            if state
            else status_bar.hint(session, self._prompt.text),
            "status": status_bar.status(session, self.size.width - 2),
        }
        for name, text in bars.items():
            if self._is_new(name, text):
                self._bars[name].update(text, layout=name == "hint")

    def _draw_page(self) -> None:
        page, name, turns = self._page, str(self._switcher.current), self._turns
        clock = int(turns[-1].now) if turns and not turns[-1].is_over else 0
        if page.content_width and self._is_new(
            name, (page.content_width, clock, [(turn, turn.version) for turn in turns])
        ):
            lines = VIEWS[name](turns, width := min(page.content_width - 1, MAX_TEXT_WIDTH))
            # Keep the start of a long answer in view.
            is_answered = name == "conversation" and turns and turns[-1].is_over and not self._replayed
            keep = len(lines) - closing_length(turns[-1], width) if is_answered else None
            page.show(lines, keep=keep)

    def _is_new(self, part: str, content: object) -> bool:
        is_new, self._drawn[part] = self._drawn.get(part) != content, content
        return is_new

    def _ask_for_approval(self) -> None:
        if isinstance(self.screen, ApprovalDialog):
            if not self.session.is_busy:
                self.screen.dismiss(False)
        elif self.session.approvals:
            event = self.session.approvals.popleft()
            self.push_screen(ApprovalDialog(event.approval), partial(self._answered, event))

    def _answered(self, event: ApprovalEvent, choice: bool | None) -> None:
        if choice is None:
            self.session.cancel()
        else:
            event.answer(choice)
