"""Collects a document's blocks while keeping track of the headings above them."""

from itertools import accumulate

from strut.knowledge.documents import Block, Document, Kind

LONGEST_LABEL = 160


def shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"


class Outline:
    """For readers whose document is the file's own text. Lines are counted from 0 here, and `last` is excluded."""

    def __init__(self, text: str, title: str = "") -> None:
        self.lines = text.split("\n")
        self.title = title
        self.blocks: list[Block] = []
        self._text = text
        self._offsets = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self._open: list[tuple[int, str]] = []

    def heading(self, level: int, words: str, first: int, last: int) -> None:
        """The first heading names the document if it is of the top level, and is then no part of the path."""
        if level == 1 and not self.title and all(block.kind != "label" for block in self.blocks):
            self.title = shortened(words)
        else:
            self._open = [*(above for above in self._open if above[0] < level), (level, shortened(words))]
        self.add("label", first, last)

    def add(self, kind: Kind, first: int, last: int, leads: tuple[str, ...] = (), *, indent: int = 0) -> None:
        """Add these lines as a block, less `indent` characters of bullet and the white space around them."""
        start = self._offsets[first] + indent
        raw = self._text[start : self._offsets[last]]
        if body := raw.strip():
            skipped = len(raw) - len(raw.lstrip())
            line = first + 1 + raw.count("\n", 0, skipped)
            headings = tuple(words for _, words in self._open if words)
            self.blocks.append(Block(start + skipped, start + skipped + len(body), line, kind, headings, leads))

    def document(self) -> Document:
        return Document(self._text, self.blocks, self.title)
