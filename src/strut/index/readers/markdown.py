"""Read Markdown: CommonMark with tables and front matter. Each block records the text that introduces it."""

import re
import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import PurePath

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node

from strut.base.decoding import decode
from strut.base.errors import Unreadable
from strut.base.limited_process import MEGABYTE
from strut.index.documents import Document, Kind, TextLimit
from strut.index.ingest.chunking import EXCERPT_CHARACTERS
from strut.index.readers.content_writer import ContentWriter
from strut.index.readers.document_builders import Leads, lead_of, shortened
from strut.index.readers.front_matter import front_matter
from strut.index.readers.html.reader import MOST_EXPANSION
from strut.index.readers.html.text import HtmlText
from strut.index.readers.html.tree import parse_html
from strut.index.readers.outline import OutlineBuilder
from strut.index.readers.table_shape import could_be_header
from strut.index.text.strip_markup import cells, plain

LONGEST_LABEL_WORDS = 6
LONGEST_GROUP_NODES = 12
FREE_SECONDS = 2
SECONDS_PER_MEGABYTE = 40


def _table_without_cells(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """Only a table's lines are used. The parser would make three tokens for each cell, even those that a row leaves out."""
    push, unused = state.push, Token("", "", 0)
    vars(state)["push"] = lambda kind, tag, nesting: push(kind, tag, nesting) if tag == "table" else unused
    try:
        return table(state, first, last, silent)
    finally:
        del vars(state)["push"]


def _check_time_limit(state: StateBlock, first: int, last: int, silent: bool) -> bool:
    """A rule that matches nothing. The parser is slow on some quotes and lists, and a small file has no process to stop."""
    seconds = FREE_SECONDS + SECONDS_PER_MEGABYTE * len(state.src) / MEGABYTE
    if time.thread_time() - state.env["began"] > seconds:
        raise Unreadable(f"reading it takes more than the limit of {seconds:,.0f} seconds")
    return False


_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_PARSER.block.ruler.at("table", _table_without_cells, {"alt": ["paragraph", "reference"]})
_PARSER.block.ruler.before(
    "table", "time", _check_time_limit, {"alt": ["paragraph", "reference", "blockquote", "list"]}
)
_HYPERLINK = re.compile(r"(?<=\])\(<?([^()\s<>]+)|^ {0,3}\[[^\]\n]+\]: *<?([^\s>]+)|\[\[([^\[\]|#\n]+)", re.MULTILINE)
_MARKERS = re.compile(r"(?:\s*(?:>|(?:[-*+]|\d{1,9}[.)])\s))*")
_ALL_BOLD = re.compile(r"\*\*[^*\n]+\*\*(?: \([^\n]*\))?")
_KEY = re.compile(r"\*\*([^*\n:]+)(?::\*\*|\*\*(?: \([^\n()]*\))?:)")
_BOLD_LABEL = re.compile(r"\W*?\*\*[^*|]+\*\*:? *\|(?! *\*\*)")
_COMMENT = re.compile(r"(?P<code>`[^`]{1,500}`)|<!--(?:(?!<!--).)*?-->|\{/\*(?:(?!\{/\*).)*?\*/\}", re.DOTALL)
_LINK_AS_COMMENT = re.compile(r" {0,3}\[[^\]]*\]: *(?:#|<>)(?:\s|$)")
_LISTS = {"bullet_list", "ordered_list"}
_INTRODUCED = {*_LISTS, "fence", "code_block", "table", "blockquote"}


def read(data: bytes, path: PurePath) -> Iterator[Document]:
    yield parse(decode(data))


def parse(text: str) -> Document:
    front = front_matter(text)
    outline = OutlineBuilder(text, front.title, TextLimit(len(text), MOST_EXPANSION))
    outline.rewrite = _without_comments
    walker = _Walker(outline)
    walker.add("code", 0, front.height)
    body = "\n".join([""] * front.height + outline.lines[front.height :])
    walker.walk(Node(_PARSER.parse(body, {"began": time.thread_time()})).children, ())
    walker.catch_up(len(outline.lines))
    document = outline.document(fields=front.fields)
    prose = (document.text[block.start : block.end] for block in document.blocks if block.kind != "code")
    links = ["".join(link) for words in prose for link in _HYPERLINK.findall(words)]
    return replace(document, hyperlinks=[*links, *walker.hyperlinks])


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: match["code"] or "\n" * match[0].count("\n"), text)


class _Walker:
    def __init__(self, outline: OutlineBuilder) -> None:
        self.outline = outline
        self.hyperlinks: list[str] = []
        self._writer = ContentWriter(outline)
        self._table_ends = [at for at, line in enumerate(outline.lines) if "</table" in line]
        self._next_line = 0

    def walk(self, nodes: Sequence[Node], outer: Leads, *, in_item: bool = False) -> None:
        bold_heading: Leads = ()
        lead: Leads = ()
        for index, (node, following) in enumerate(pairwise([*nodes, None])):
            assert node is not None
            leads, lead = (*outer, *bold_heading, *lead), ()
            if _lines(node)[0] < self._next_line:
                continue
            if node.type == "heading":
                self.catch_up(_lines(node)[0])
                self.outline.keep_heading(int(node.tag[1]), plain(_content(node)), *_lines(node))
                self._next_line, bold_heading = _lines(node)[1], ()
            elif node.type != "paragraph":
                self._structure(node, leads)
            elif not in_item and _is_bold_heading(node):
                self.add("label" if _is_label(node) else "prose", *_lines(node), outer)
                bold_heading = (shortened(plain(_content(node))),)
            elif end := self._end_of_group(nodes[index : index + LONGEST_GROUP_NODES]):
                self.add("prose", _lines(node)[0], end, leads)
            else:
                introduces = following is not None and following.type in _INTRODUCED
                lead = lead_of(_content(node)) if introduces and (in_item or _ends_in_colon(node)) else ()
                self.add("label" if lead and _is_label(node) else "prose", *_lines(node), leads)

    def add(self, kind: Kind, first: int, last: int, leads: Leads = ()) -> None:
        self.catch_up(first)
        markers = _MARKERS.match(self.outline.lines[first]) if kind != "code" else None
        self.outline.keep(kind, first, last, leads, indent=markers.end() if markers else 0)
        self._next_line = last

    def catch_up(self, line: int) -> None:
        """Keep what the parser passed over: link definitions, and whatever is nested deeper than it goes."""
        passed = range(self._next_line, line)
        for is_comment, group in groupby(passed, lambda at: _LINK_AS_COMMENT.match(self.outline.lines[at]) is not None):
            first, last = (numbers := list(group))[0], numbers[-1] + 1
            if is_comment:
                self.outline.skip(first, last)
            elif any(character.isalnum() for text in self.outline.lines[first:last] for character in text):
                self.outline.keep("prose", first, last)
        self._next_line = max(self._next_line, line)

    def _structure(self, node: Node, leads: Leads) -> None:
        first, last = _lines(node)
        if node.type == "table":
            self._table(first, last, leads)
        elif node.type == "html_block":
            self._html(node, leads)
        elif node.type in {"fence", "code_block"}:
            self.add("code", first, last, leads)
        elif node.type == "list_item" and self._is_short_prose([node]):
            # Its sub-items are quoted with it: they often hold its reason or its drawback.
            self.add("prose", first, last, leads)
        else:
            self.walk(node.children, leads, in_item=node.type == "list_item")

    def _table(self, first: int, last: int, leads: Leads) -> None:
        self.catch_up(first)
        rows = [(first, first + 1), *pairwise(range(first + 2, last + 1))]
        first_rows = [self.outline.lines[row] for row, _ in rows[:2]]
        is_headed = len(rows) > 1 and not _opens_with_pair(first_rows)
        self.outline.keep_table(rows[0] if is_headed else None, rows[is_headed:], leads)
        self._next_line = last

    def _html(self, node: Node, leads: Leads) -> None:
        """A blank line ends a block of HTML for the parser, but a table goes on to its closing tag."""
        first, last = _lines(node)
        self.catch_up(first)
        source, closing = node.content, bisect_left(self._table_ends, last)
        if source.count("<table") > source.count("</table") and closing < len(self._table_ends):
            last = self._table_ends[closing] + 1
            source = "\n".join(self.outline.lines[first:last])
        text = HtmlText(parse_html(source, first + 1))
        self.hyperlinks += text.hyperlinks
        self.outline.skip(first, last)
        self._writer.write(text.content, leads)
        self._next_line = last

    def _end_of_group(self, nodes: Sequence[Node]) -> int | None:
        """The last line of a short group of blocks that starts with this paragraph and is quoted as one.

        A group is an introduction with its list, or a run of fields such as **Risk** and **Mitigation** until the first recurs.
        """
        end = None
        keys: set[str] = set()
        for index, (node, following) in enumerate(pairwise([*nodes, None])):
            assert node is not None
            key = _key(node)
            is_its_list = node.type in _LISTS and _ends_in_colon(nodes[index - 1])
            is_next_field = bool(keys) and key is not None and key not in keys
            if not (index == 0 or is_its_list or is_next_field) or not self._is_short_prose(nodes[: index + 1]):
                break
            keys.update(filter(None, [key]))
            if not (_ends_in_colon(node) and following is not None and following.type in _INTRODUCED):
                end = _lines(node)[1] if index else None
        return end

    def _is_short_prose(self, nodes: Sequence[Node]) -> bool:
        lines = self.outline.lines[_lines(nodes[0])[0] : _lines(nodes[-1])[1]]
        return sum(len(line) + 1 for line in lines) <= EXCERPT_CHARACTERS and all(
            part.type in {*_LISTS, "list_item", "paragraph", "inline"} for node in nodes for part in node.walk()
        )


def _opens_with_pair(rows: Sequence[str]) -> bool:
    """Markdown demands a header, so a table of labels and values has its first pair there."""
    texts = list(map(cells, rows))
    return len(texts[0]) == 2 and all(texts[0]) and (bool(_BOLD_LABEL.match(rows[0])) or not could_be_header(texts))


def _lines(node: Node) -> tuple[int, int]:
    assert node.map is not None
    return node.map


def _content(node: Node) -> str:
    return _without_comments(node.children[0].content)


def _key(node: Node) -> str | None:
    match = _KEY.match(_content(node)) if node.type == "paragraph" else None
    return match[1] if match else None


def _ends_in_colon(node: Node) -> bool:
    return node.type == "paragraph" and _content(node).rstrip("*_ ").endswith((":", "："))


def _is_bold_heading(paragraph: Node) -> bool:
    return _ALL_BOLD.fullmatch(_content(paragraph)) is not None and not _ends_in_colon(paragraph)


def _is_label(paragraph: Node) -> bool:
    """Whether a paragraph is only a short label, such as "Pros:", and states nothing itself."""
    words = re.sub(r"\([^()]*\)", "", plain(_content(paragraph)))
    announces = _ends_in_colon(paragraph) or (_is_bold_heading(paragraph) and not words.endswith((".", "!", "。")))
    return announces and len(words.split()) <= LONGEST_LABEL_WORDS and ": " not in words
