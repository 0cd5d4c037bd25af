"""The input box, with history and tab completion."""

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

    def __init__(self, history: list[str], complete: Callable[[str], tuple[str, list[str]]]) -> None:
        super().__init__(
            placeholder="Ask a question, describe a change, or type / for commands", highlight_cursor_line=False
        )
        self.cursor_blink = False
        self._history = history
        self._complete = complete
        self._steps_back = 0
        self._unsent = ""

    @property
    def before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    def accept(self) -> None:
        """Add the text to the history, and clear the box."""
        if self._history[-1:] != [self.text.strip()]:
            self._history.append(self.text.strip())
        self._steps_back = 0
        self.clear()

    def offer(self, text: str) -> None:
        """Put the text in the box, before whatever is there."""
        self.text = printable("\n".join(filter(None, [text, self.text])))
        self.move_cursor(self.document.end)

    def on_key(self, event: events.Key) -> None:
        row = self.cursor_location[0]
        if event.key == "enter":
            self.post_message(self.Entered(self.text.strip()))
        elif event.key in NEW_LINE:
            self.insert("\n")
        elif event.key == "tab":
            word, options = self._complete(self.before_cursor)
            common = commonprefix(options)  # noqa: RUF071 - a prefix by character is intended
            if common.startswith(word) or len(options) == 1:
                column = self.cursor_location[1]
                self.replace(common, (row, max(column - len(word), 0)), (row, column), maintain_selection_offset=False)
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
        if not 0 <= self._steps_back + steps <= len(self._history):
            return
        self._unsent = self._unsent if self._steps_back else self.text
        self._steps_back += steps
        self.text = printable(self._history[-self._steps_back]) if self._steps_back else self._unsent
        self.move_cursor(self.document.end)
