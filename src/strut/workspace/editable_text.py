"""A file's bytes as text with line feeds, and back, so that an edit changes nothing but what it names."""

import codecs
import difflib
import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import takewhile
from typing import Self

from strut.base.decoding import detect_encoding
from strut.base.errors import InputError

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LINE_END = re.compile(r"\r?\n")


@dataclass(frozen=True)
class EditableText:
    raw: str
    """With its own line ends."""
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> Self:
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        encoding, body = _MARKS.get(mark) or detect_encoding(data) or "utf-8", data.removeprefix(mark)
        if encoding == "ascii":
            encoding = "utf-8"  # so that an edit may add any character
        raw = body.decode(encoding, "replace")
        if raw.encode(encoding, "replace") != body:
            # Latin-1 maps every byte to a character and back.
            raw, encoding = body.decode("latin-1"), "latin-1"
        if "\0" in raw:
            raise InputError("it is not a text file")
        return cls(raw, encoding, mark)

    def __str__(self) -> str:
        return self.raw.replace("\r\n", "\n")

    @property
    def is_plain(self) -> bool:
        """UTF-8 with no mark, which every program reads alike."""
        return self.encoding == "utf-8" and not self.mark

    def rewritten(self, content: str) -> bytes:
        return self.encoded(self.with_line_ends(content) if self.raw else content)

    def with_line_ends(self, new: str, near: int = 0) -> str:
        return _LINE_END.sub(self._line_end(near), new) if "\n" in new else new

    def replaced(self, old: str, new: str, *, everywhere: bool = False) -> bytes:
        """`old` must appear exactly once, unless it is replaced `everywhere`. Its line feeds match either line end."""
        old, new = (part.replace("\r\n", "\n") for part in (old, new))
        if not old or old == new:
            raise InputError("old is empty" if not old else "old and new are the same")
        text = str(self)
        if (start := text.find(old)) < 0:
            raise InputError(f"old is not in it.{_nearest(text, old)}")
        if not everywhere and (again := text.find(old, start + 1)) >= 0:
            lines = " and ".join(str(text.count("\n", 0, at) + 1) for at in (start, again))
            raise InputError(f"old appears in it more than once, at lines {lines}. Give more of what is around it")
        head = _in_common(old, new)
        tail = _in_common(old[head:][::-1], new[head:][::-1])
        # Where `text` has a line feed and `raw` has two characters.
        pairs = [pair.start() - before for before, pair in enumerate(re.finditer("\r\n", self.raw))]
        pieces, done = [], 0
        for match in re.finditer(re.escape(old), text):
            first, last = (at + bisect_left(pairs, at) for at in (match.start() + head, match.end() - tail))
            pieces += [self.raw[done:first], self._with_ends_of(first, last, new[head : len(new) - tail])]
            done = last
        return self.encoded("".join([*pieces, self.raw[done:]]))

    def _with_ends_of(self, first: int, last: int, new: str) -> str:
        """`new` with the line ends of the part of `raw` that it replaces."""
        ends = iter(_LINE_END.findall(self.raw, first, last))
        return re.sub("\n", lambda _: next(ends, None) or self._line_end(first), new)

    def _line_end(self, near: int) -> str:
        match = _LINE_END.search(self.raw, near) or _LINE_END.search(self.raw)
        return match[0] if match else "\n"

    def encoded(self, raw: str) -> bytes:
        try:
            return self.mark + raw.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise InputError(f"it is in {self.encoding}, which has no {raw[error.start]!r}") from None


def _in_common(one: str, other: str) -> int:
    """The length of their common prefix."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _nearest(text: str, old: str) -> str:
    """Name the most similar line, so that a model can correct its `old`."""
    lines = text.split("\n")
    absent = (line for line in old.split("\n") if line.strip() and line not in text)
    missing = next(absent, old.strip().partition("\n")[0])
    close = difflib.get_close_matches(missing[:200], [line for line in lines[:20_000] if len(line) < 500], n=1)
    return f" The nearest is line {lines.index(close[0]) + 1}: {close[0]!r}" if close else ""
