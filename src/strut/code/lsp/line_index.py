"""Convert positions. Strut counts lines and characters from 1; a server counts from 0, usually in UTF-16 units."""

import re
from collections.abc import Mapping
from functools import cached_property

Position = Mapping[str, int]


class LineIndex:
    def __init__(self, text: str, encoding: str = "utf-16") -> None:
        self.text = text
        self._codec, self._width = {"utf-8": ("utf-8", 1), "utf-32": ("utf-32-le", 4)}.get(encoding, ("utf-16-le", 2))

    def __len__(self) -> int:
        return len(self._starts)

    def line(self, number: int) -> str:
        """The line without its ending, or an empty string past the last line."""
        start, end = (self._start(index) for index in (number - 1, number))
        return self.text[start:end].rstrip("\r\n")

    def position(self, line: int, column: int) -> Position:
        return {"line": line - 1, "character": len(self.line(line)[: column - 1].encode(self._codec)) // self._width}

    def place(self, position: Position) -> tuple[int, int]:
        """The line and column. A position past the end of its line is moved to that end."""
        before = self.line(position["line"] + 1).encode(self._codec)[: max(0, position["character"]) * self._width]
        return position["line"] + 1, len(before.decode(self._codec, "ignore")) + 1

    def offset(self, position: Position) -> int:
        line, column = self.place(position)
        return self._start(line - 1) + column - 1

    def _start(self, index: int) -> int:
        return self._starts[max(0, index)] if index < len(self._starts) else len(self.text)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text))]
