"""Parse HTML into a tree whose nodes know their lines, closing the elements that a browser would close."""

from collections import Counter
from html.parser import HTMLParser
from xml.etree.ElementTree import Element

from strut.base.errors import Unreadable

DEEPEST = 150
"""Deeper elements are taken for siblings, since old pages open fonts and never close them."""
DEEPEST_TABLE = 30
TEXT = "#text"
HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {
    *HEADINGS,
    *"address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure".split(),
    *"footer form header hr legend li main nav ol p pre section summary table td th title tr ul".split(),
}

_EMPTY = set("area base br col embed frame hr img input link meta param source track wbr".split())
_TABLE_PARTS = {"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}
_CELLS = {"td", "th", "caption"}
_CLOSES: dict[str, tuple[set[str], set[str]]] = {
    **dict.fromkeys(BLOCKS, ({"p", *HEADINGS}, BLOCKS)),
    **dict.fromkeys(BLOCKS - HEADINGS.keys(), ({"p"}, BLOCKS)),
    **dict.fromkeys(["td", "th"], (_CELLS, {"table"})),
    **dict.fromkeys(["dd", "dt"], ({"dd", "dt"}, {"dl", "table"})),
    **dict.fromkeys(["thead", "tbody", "tfoot"], (_TABLE_PARTS, {"table"})),
    "tr": ({"tr", *_CELLS}, {"table"}),
    "li": ({"li"}, {"ul", "ol", "table"}),
    "option": ({"option"}, {"select"}),
}
"""For each start tag, the open elements that it closes, and those beyond which it does not look."""


class Node(Element):
    """An element, or with the tag `TEXT` a piece of text."""

    __slots__ = ("last_line", "line")
    line: int
    last_line: int


def parse_html(text: str, first_line: int = 1) -> Node:
    parser = _Parser(first_line)
    parser.feed(_without_open_ends(text))
    parser.close()
    parser.close_from(1)
    return parser.open[0]


def _without_open_ends(text: str) -> str:
    """Python's parser searches the rest of the file afresh for each comment or tag that is never closed."""
    if (comment := text.find("<!--", text.rfind("-->") + 1)) >= 0:
        text = text[:comment] + text[comment:].replace("<!--", "&lt;!--")
    closed, end, rest = text.rpartition(">")
    return closed + end + rest.replace("<", "&lt;")


class _Parser(HTMLParser):
    def __init__(self, first_line: int) -> None:
        super().__init__()
        self._lines_above = first_line - 1
        self._counts: Counter[str] = Counter()
        self.open = [self._node("#root", {})]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.removeprefix("m:").removeprefix("mml:")
        if tag in _CLOSES:
            self._close_implied(*_CLOSES[tag])
        if tag == "table" and self._counts[tag] >= DEEPEST_TABLE:
            raise Unreadable(f"its tables are nested more than {DEEPEST_TABLE} deep")
        if tag not in _EMPTY:
            self.close_from(DEEPEST)
        self.open[-1].append(node := self._node(tag, {name: value or "" for name, value in attrs}))
        if tag not in _EMPTY:
            self.open.append(node)
            self._counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        tag = tag.removeprefix("m:").removeprefix("mml:")
        for depth in range(len(self.open) - 1, 0, -1) if self._counts[tag] else ():
            if self.open[depth].tag == tag:
                self.close_from(depth)
                return
            if self.open[depth].tag == "table":
                return

    def handle_data(self, data: str) -> None:
        self.open[-1].append(node := self._node(TEXT, {}))
        node.text = data

    def close_from(self, depth: int) -> None:
        for node in self.open[depth:]:
            node.last_line = self._lines_above + self.getpos()[0]
            self._counts[node.tag] -= 1
        del self.open[depth:]

    def _close_implied(self, closed: set[str], bounds: set[str]) -> None:
        outermost = len(self.open)
        for depth in range(len(self.open) - 1, 0, -1):
            tag = self.open[depth].tag
            if tag in closed and tag != "table":
                outermost = depth
            if tag in bounds:
                break
        self.close_from(outermost)

    def _node(self, tag: str, attributes: dict[str, str]) -> Node:
        node = Node(tag, attributes)
        node.line = node.last_line = self._lines_above + self.getpos()[0]
        return node
