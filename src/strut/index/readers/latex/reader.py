"""Read LaTeX: sections, lists, tables and listings, with the file's own macros expanded and comments left out."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from pylatexenc import latexwalker

from strut.base.decoding import decode
from strut.index.documents import Document, TextLimit
from strut.index.readers.content import Content, Paragraph, Role
from strut.index.readers.content_writer import ContentWriter
from strut.index.readers.document_builders import Transcript
from strut.index.readers.latex.lists import Numbering
from strut.index.readers.latex.source import (
    LIST_LABEL,
    LISTING,
    SECTIONS,
    TABLES,
    WRAPPERS,
    Node,
    Source,
    arguments,
    inner_source,
    macro_name,
    parse,
    prepared,
)
from strut.index.readers.latex.tables import table_of
from strut.index.readers.latex.text import append_words, formula, text_of
from strut.index.readers.package import integer

MOST_EXPANSION = 20

_FORMULAS = re.compile(r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math)\*?")
_LINK = re.compile(r"\\(?:input|include|subfile|href|url)\{([^{}]{1,500})\}")
_LISTS = {"itemize", "enumerate", "description"}
_LEVELS = {name: level for level, name in enumerate(SECTIONS, 2)} | {"frametitle": 9}


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    limit = TextLimit(len(data), MOST_EXPANSION)
    source = prepared(decode(data), limit)
    walker = _Walker(source)
    walker.walk(parse(source.text))
    walker.end_paragraph()
    transcript = Transcript(walker.fields.pop("title", ""), limit)
    ContentWriter(transcript).write(walker.content)
    yield transcript.document(fields=walker.fields, hyperlinks=_LINK.findall(source.text))


class _Walker:
    def __init__(self, source: Source) -> None:
        self.content: list[Content] = []
        self.fields: dict[str, str] = {}
        self._listings = source.listings
        self._breaks = [match.start() for match in re.finditer("\n", source.text)]
        self._words: list[str] = []
        self._span: tuple[int, int] | None = None
        self._lists: list[Numbering | None] = []
        """For each open list. `None` if it has no numbers."""
        self._labels: dict[int, str] = {}
        self._stated: set[Paragraph] = set()

    def walk(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if isinstance(node, latexwalker.LatexEnvironmentNode):
                self._environment(node, node.environmentname)
            elif isinstance(node, latexwalker.LatexGroupNode) and _has_blocks(node):
                self.walk(node.nodelist)
            elif macro_name(node) in WRAPPERS and any(map(_has_blocks, arguments(node))):
                self.walk(arguments(node)[-1:])
            elif isinstance(node, latexwalker.LatexCharsNode):
                self._characters(node.chars, node.pos)
            elif isinstance(node, latexwalker.LatexCommentNode) and node.comment_post_space.count("\n") > 1:
                self.end_paragraph()
            elif macro_name(node) in {LIST_LABEL, "setcounter"}:
                self._set_numbering(node, macro_name(node))
            elif not self._structure(node, macro_name(node)):
                self._write(text_of([node]), node.pos, node.pos + node.len)

    def end_paragraph(self) -> None:
        text, span = re.sub(r"[ \t\xa0]+", " ", "".join(self._words)).strip(), self._span
        self._words, self._span = [], None
        if span:
            role: Role = "item" if self._lists else "text"
            self.content.append(Paragraph(text, self._lines(*span), role, max(len(self._lists) - 1, 0)))

    def _characters(self, text: str, position: int) -> None:
        for at, part in enumerate(re.split(r"(\n[ \t]*\n\s*)", text)):
            if at % 2:
                self.end_paragraph()
            else:
                self._write(part, position + len(part) - len(part.lstrip()), position + len(part.rstrip()))
            position += len(part)

    def _write(self, words: str, start: int, end: int) -> None:
        append_words(self._words, words)
        if words.strip():
            self._span = (self._span[0] if self._span else start, end)

    def _structure(self, node: Node, name: str) -> bool:
        """Whether the macro is one that ends a paragraph, and has been dealt with."""
        if name not in {*_LEVELS, "title", "author", "date", "caption", "item", "bibitem", "par", LISTING}:
            return False
        self.end_paragraph()
        last, lines = arguments(node)[-1:], self._lines(node.pos, node.pos + node.len)
        words = " ".join(text_of(last).split())
        if name in _LEVELS:
            self.content.append(Paragraph(words, lines, "heading", _LEVELS[name]))
        elif name in {"title", "author", "date"} and words:
            self.fields[name] = f"{self.fields[name]}, {words}" if name in self.fields else words
            stated = (
                Paragraph(words, lines, "label") if name == "title" else Paragraph(f"{name.title()}: {words}", lines)
            )
            self.content.append(stated)
            self._stated.add(stated)
        elif name == "caption":
            self.content.append(Paragraph(words, lines, "caption"))
        elif name == "item":
            self._words.append(f"{words.rstrip(':')}: " if words else self._next_number())
        elif name == LISTING:
            code = "".join(self._listings[integer(words) :][:1]).rstrip().removeprefix("\n")
            self.content.append(Paragraph(code, (lines[0] + 1, lines[0] + 1 + code.count("\n")), "code"))
        return True

    def _next_number(self) -> str:
        return numbering.next() if self._lists and (numbering := self._lists[-1]) else ""

    def _set_numbering(self, node: Node, name: str) -> None:
        target, value = map(inner_source, [None, None, *arguments(node)][-2:])
        numbering = self._lists[-1] if self._lists else None
        if name == LIST_LABEL and numbering:
            numbering.show_as(value)
        elif name == LIST_LABEL:
            self._labels[integer(target)] = value
        elif numbering and target.startswith("enum"):
            numbering.count = integer(value)

    def _numbering(self, of_list: Node) -> Numbering:
        depth = sum(outer is not None for outer in self._lists)
        return Numbering.of(depth, self._labels.get(depth, ""), "".join(map(inner_source, arguments(of_list))))

    def _environment(self, node: Node, name: str) -> None:
        nodes = node.nodelist or []
        if _FORMULAS.fullmatch(name):
            source = "".join(part.latex_verbatim() for part in nodes)
            self._write(f" {formula(source)} ", node.pos, node.pos + node.len)
            return
        self.end_paragraph()
        before = len(self.content)
        if name == "document":
            self.content = [item for item in self.content if isinstance(item, Paragraph) and item in self._stated]
        elif name in {"abstract", "thebibliography"}:
            title = "Abstract" if name == "abstract" else "References"
            self.content.append(Paragraph(title, self._lines(node.pos, node.pos + 1), "heading", _LEVELS["section"]))
        if name in TABLES:
            self.content.append(table_of(nodes, self._lines))
            return
        self._lists += [self._numbering(node) if name == "enumerate" else None] if name in _LISTS else []
        self.walk(nodes)
        self.end_paragraph()
        if name in _LISTS:
            self._lists.pop()
        elif "figure" in name:
            self.content[before:] = map(_as_text, self.content[before:])

    def _lines(self, start: int, end: int) -> tuple[int, int]:
        first = bisect_left(self._breaks, start) + 1
        return first, max(first, bisect_left(self._breaks, end - 1) + 1)


def _has_blocks(node: Node) -> bool:
    return isinstance(node, latexwalker.LatexGroupNode) and any(
        isinstance(inner, latexwalker.LatexEnvironmentNode) or macro_name(inner) in _LEVELS or _has_blocks(inner)
        for inner in node.nodelist
    )


def _as_text(item: Content) -> Content:
    """A figure's caption must not be taken by a table beside it."""
    return item._replace(role="text") if isinstance(item, Paragraph) and item.role == "caption" else item
