"""Read Org files: headings, lists, tables and blocks, without comments or the subtrees that are commented out."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from strut.base.decoding import decode
from strut.index.documents import Document, TextLimit
from strut.index.readers.content import Content, Paragraph, Table, text_table
from strut.index.readers.content_writer import ContentWriter
from strut.index.readers.document_builders import Transcript
from strut.index.text.notation import struck, subscript, superscript

MOST_EXPANSION = 20

_HEADING = re.compile(r"(\*+) +(.*)")
_KEYWORD = re.compile(r"\s*#\+(\w+)(?::\s*| +|$)(.*)")
_PROPERTY = re.compile(r"\s*:([\w-]+):(?:\s+(.*))?")
_COMMENT = re.compile(r"\s*#(?: .*)?")
_ITEM = re.compile(r"(\s*)(?:[-+] +|(?<=\s)\* +|(?=\d{1,4}[.)] ))")
_OPENS_BLOCK = re.compile(r"|\*+ .*|\s*(?:#|(?:[|]|#[+ ]|: |:[\w-]+:|[-+*] |\d{1,4}[.)] ).*)|\[fn:.*")
_COUNTER = re.compile(r"\A\d{1,4}([.)]) +\[@(\w{1,4})\] *")
_TASK = re.compile(r"(?:TODO|DONE|NEXT|WAITING|CANCELL?ED) ")
_INLINE = re.compile(
    r"(?<![^\s(\"'+])(?P<mark>[=~+/_])(?P<marked>[^\s+/_](?:[^\n]{0,500}?\S)??)(?P=mark)(?![^\s.,;:!?)\"'_-])"
    r"|(?P<formula>\\\([^\n]{1,500}?\\\))"
    r"|\[\[(?P<target>[^\[\]]{1,500})\](?:\[(?P<link>[^\[\]]{1,500})\])?\]"
    r"|(?P<shift>[_^])\{(?P<shifted>[^{}]{1,50})\}"
    r"|\[fn:(?P<note>[\w-]{1,50})\]"
)
_VERBATIM = {"src", "example", "export", "comment"}
_FIELDS = {"author", "date", "status", "category", "filetags", "keywords", "description"}


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    parser = _Parser(decode(data))
    content = list(parser.content())
    transcript = Transcript(parser.title, TextLimit(len(data), MOST_EXPANSION))
    ContentWriter(transcript).write(content)
    yield transcript.document(fields=parser.fields, hyperlinks=parser.hyperlinks)


class _Parser:
    def __init__(self, text: str) -> None:
        self.title = ""
        self.fields: dict[str, object] = {}
        self.hyperlinks: list[str] = []
        self._lines = [line.rstrip() for line in text.split("\n")]
        self._next = 0

    def content(self) -> Iterator[Content]:
        while self._next < len(self._lines):
            line = self._lines[self._next]
            self._next += 1
            here = (self._next, self._next)
            if heading := _HEADING.fullmatch(line):
                yield from self._heading(len(heading[1]), self._inline(heading[2]))
            elif keyword := _KEYWORD.fullmatch(line):
                yield from self._keyword(keyword[1].lower(), keyword[2])
            elif stated := _PROPERTY.fullmatch(line):
                is_fact = stated[2] and stated[1] != "CUSTOM_ID"
                yield Paragraph(f"{stated[1]}: {self._inline(stated[2])}" if is_fact else "", here)
            elif line.lstrip().startswith("|"):
                yield self._table()
            elif line.lstrip().startswith(": "):
                yield Paragraph(line.lstrip()[2:], here, "code")
            elif line and not _COMMENT.fullmatch(line):
                yield self._paragraph(line)

    def _heading(self, stars: int, words: str) -> Iterator[Paragraph]:
        here = (self._next, self._next)
        if re.match(r"COMMENT\b", words):
            self._take_until(re.compile(rf"\*{{1,{min(stars, 100)}}} .*"))
            return
        # A task states something, and an outline's leaves are often all that it says.
        following = next((self._lines[at] for at in range(self._next, len(self._lines)) if self._lines[at]), "* ")
        is_leaf = (below := _HEADING.fullmatch(following)) is not None and len(below[1]) <= stars
        yield Paragraph(words, here, "statement" if is_leaf or _TASK.match(words) else "heading", stars + 1)

    def _keyword(self, name: str, value: str) -> Iterator[Paragraph]:
        first = self._next
        if (block := name.removeprefix("begin_")) in _VERBATIM and block != name:
            body = self._take_until(re.compile(rf"\s*#\+end_{block}\b.*", re.IGNORECASE))
            if block != "comment":
                yield Paragraph("\n".join(body), (first + 1, first + max(len(body), 1)), "code")
        elif name == "title":
            self.title = f"{self.title} {self._inline(value)}".strip()
            yield Paragraph(self._inline(value), (first, first), "label")
        elif name == "caption":
            yield Paragraph(self._inline(value), (first, first), "caption")
        elif name in _FIELDS:
            self.fields[name] = value.strip("<>[]:") if name != "author" else value
            yield Paragraph(f"{name.title()}: {value}", (first, first))

    def _table(self) -> Table:
        self._next -= 1
        first = self._next + 1
        body = [line.strip() for line in self._take_until(re.compile(r"(?!\s*\|).*"))]
        rows = [
            ([self._inline(cell) for cell in text.removeprefix("|").removesuffix("|").split("|")], (line, line))
            for line, text in enumerate(body, first)
            if not text.startswith("|-")
        ]
        below = rows[0][1][0] - first + 1 if rows else 0
        return text_table(rows, headed=any(text.startswith("|-") for text in body[below : below + 1]))

    def _paragraph(self, line: str) -> Paragraph:
        first = self._next
        text = "\n".join([line, *self._take_until(_OPENS_BLOCK)])
        if item := _ITEM.match(line):
            words = self._inline(_COUNTER.sub(r"\2\1 ", text[item.end() :])).replace(" :: ", ": ", 1)
            return Paragraph(words, (first, self._next), "item", len(item[1]))
        return Paragraph(re.sub(r"\A\[\^([\w-]+)\]", r"[Footnote \1]", self._inline(text)), (first, self._next))

    def _take_until(self, ending: re.Pattern[str]) -> list[str]:
        first = self._next
        while self._next < len(self._lines) and not ending.fullmatch(self._lines[self._next]):
            self._next += 1
        return self._lines[first : self._next]

    def _inline(self, text: str) -> str:
        return _INLINE.sub(self._unmarked, text)

    def _unmarked(self, match: re.Match[str]) -> str:
        if match["target"]:
            self.hyperlinks.append(match["target"].removeprefix("file:").partition("::")[0])
            return match["link"] or match["target"]
        if match["shift"]:
            return (superscript if match["shift"] == "^" else subscript)(match["shifted"])
        if match["formula"]:
            return match["formula"]
        if match["note"]:
            return f"[^{match['note']}]"
        if match["mark"] in "=~":
            return f"`{match['marked']}`"
        if match["mark"] == "+":
            return struck(match["marked"]) + " " * match.string.startswith("_", match.end())
        return match["marked"]
