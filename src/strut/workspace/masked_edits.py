"""Edit a file as it is shown, with its secrets masked, and write it with their real values.

`old` is matched against what is shown, so a match tells nothing about a secret. During the edit each secret is one character,
so an edit takes all of a secret or none of it.
"""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from itertools import count

from strut.base.errors import InputError
from strut.base.secrets.masking import MASK, Masker
from strut.workspace.editable_text import EditableText

FIRST_STAND_IN = 0x20000
"""Rare letters: a parser takes one for a word, and a message shows it unescaped."""

_MASK_OR_PART = re.compile(rf"{MASK.pattern}|\[secret:(?:[0-9a-f]{{4,}}|masked)")


class MaskedFile:
    def __init__(self, text: EditableText, name: str, masker: Masker) -> None:
        self._text, self._name, self._masker = text, name, masker

    def edited(self, old: str, new: str, edit: Callable[[EditableText, str, str], bytes]) -> bytes:
        """`edit` is given the text, `old` and `new`, each with stand-ins for its secrets."""
        raw = self._text.raw
        spans = self._masker.spans(raw, self._name)
        if not spans and "[secret:" not in old + new:
            return edit(self._text, old, new)
        taken = {*raw, *old, *new}
        letters = (letter for letter in map(chr, count(FIRST_STAND_IN)) if letter not in taken)
        self._stand_ins = dict(zip(dict.fromkeys(raw[start:end] for start, end in spans), letters, strict=False))
        # A part of the file, seen without its name, may have been masked in more places.
        self._values: dict[str, str] = {}
        self._masker.text(raw, found=self._values)
        self._values |= {self._masker.mask_of(value): value for value in self._stand_ins}
        shown = EditableText(self._shown(0, len(raw), spans))
        old_shown = self._with_stand_ins(old)
        if old_shown not in str(shown):
            old_shown = self._as_typed(old_shown, spans)
        try:
            after = edit(shown, old_shown, self._with_stand_ins(new)).decode()
        except InputError as error:
            masks = {ord(letter): self._masker.mask_of(value) for value, letter in self._stand_ins.items()}
            raise InputError(str(error).translate(masks)) from None
        return self._text.encoded(self._restored(after))

    def _shown(self, first: int, last: int, spans: list[tuple[int, int]]) -> str:
        raw, pieces = self._text.raw, []
        for start, end in spans:
            if first <= start and end <= last:
                pieces += [raw[first:start], self._stand_ins[raw[start:end]]]
                first = end
        return "".join([*pieces, raw[first:last]])

    def _with_stand_ins(self, text: str) -> str:
        def stand_in(mask: re.Match[str]) -> str:
            if mask[0] in self._values:
                return self._stand_ins.get(self._values[mask[0]], self._values[mask[0]])
            if mask[0] in self._text.raw:
                return mask[0]
            raise InputError(
                f"{mask[0]} is a mask, and stands for no secret of this file. A mask keeps a value only within its own "
                "file: read the file, and copy its masks whole. For any other secret, use an environment variable"
            )

        return _MASK_OR_PART.sub(stand_in, text)

    def _as_typed(self, old: str, spans: list[tuple[int, int]]) -> str:
        """Whoever knows a secret may spell it out in `old`, but only whole."""
        real = self._text.with_line_ends(self._real(old))
        edges = [edge for span in spans for edge in span]
        at_edge = set(edges)
        for start in _places(self._text.raw, real):
            if all(edge in at_edge or bisect(edges, edge) % 2 == 0 for edge in (start, start + len(real))):
                return self._shown(start, start + len(real), spans)
        return old

    def _real(self, text: str) -> str:
        return text.translate({ord(letter): value for value, letter in self._stand_ins.items()})

    def _restored(self, shown: str) -> str:
        """Each secret must be masked where it now is, or the next read would show it."""
        values = {letter: value for value, letter in self._stand_ins.items()}
        real = self._real(shown)
        spans = self._masker.spans(real, self._name)
        starts, shift = [start for start, _ in spans], 0
        for letter in re.finditer(f"[{''.join(values)}]", shown) if values else ():
            start, value = letter.start() + shift, values[letter[0]]
            shift += len(value) - 1
            if not (before := bisect(starts, start)) or spans[before - 1][1] < start + len(value):
                raise InputError(
                    f"the secret {self._masker.mask_of(value)} would no longer be masked on line "
                    f"{real.count(chr(10), 0, start) + 1}. Keep it as the whole value of a setting that is named as a "
                    "secret, such as `password`"
                )
        return real


def _places(text: str, part: str) -> Iterator[int]:
    start = text.find(part) if part else -1
    while start >= 0:
        yield start
        start = text.find(part, start + 1)
