"""The one input."""

from collections.abc import Callable
from dataclasses import dataclass
from os.path import commonprefix

from textual import events
from textual.message import Message
from textual.widgets import TextArea

from strut.base.safe_text import printable

NEW_LINE = {"ctrl+j", "shift+enter", "alt+enter"}


class Prompt(TextArea):
    @dataclass
    class Entered(Message):
        text: str

    def __init__(self, past: list[str], complete: Callable[[str], tuple[str, list[str]]]) -> None:
        super().__init__(
            placeholder="Ask a question, describe a change, or type / for commands", highlight_cursor_line=False
        )
        self.cursor_blink = False
        self._past = past
        self._complete = complete
        self._back = 0
        self._unsent = ""

    @property
    def before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    def accept(self) -> None:
        """What was entered goes into the history."""
        if self._past[-1:] != [self.text.strip()]:
            self._past.append(self.text.strip())
        self._back = 0
        self.clear()

    def on_key(self, event: events.Key) -> None:
        row = self.cursor_location[0]
        if event.key == "enter":
            self.post_message(self.Entered(self.text.strip()))
        elif event.key in NEW_LINE:
            self.insert("\n")
        elif event.key == "tab":
            word, options = self._complete(self.before_cursor)
            self.insert(commonprefix(options).removeprefix(word))  # noqa: RUF071 - by character is what is wanted
        elif event.key == "up" and row == 0:
            self._recall(1)
        elif event.key == "down" and row == self.document.line_count - 1:
            self._recall(-1)
        else:
            return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))

    def _recall(self, steps: int) -> None:
        if not 0 <= self._back + steps <= len(self._past):
            return
        self._unsent = self._unsent if self._back else self.text
        self._back += steps
        self.text = printable(self._past[-self._back]) if self._back else self._unsent
        self.move_cursor(self.document.end)
