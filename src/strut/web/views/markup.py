"""Markdown as a tree of a few kinds of node. The page builds its elements from that, and never parses markup."""

from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from strut.index.readers.front_matter import front_matter
from strut.presentation.answer_markup import CITE, answer_parser

Node = str | dict[str, Any]

_DOCUMENTS = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def reply_tree(markdown: str, citations: int = 0) -> list[Node]:
    return _children(SyntaxTreeNode(answer_parser(citations).parse(markdown)), is_document=False)


def document_tree(text: str) -> list[Node]:
    """Each block has its `lines`. A link is only its words, and a picture its description."""
    lines, height = text.split("\n"), front_matter(text).height
    fields = [{"tag": "pre", "lines": [1, height], "children": ["\n".join(lines[:height])]}] if height else []
    body = "\n".join([""] * height + lines[height:])
    return [*fields, *_children(SyntaxTreeNode(_DOCUMENTS.parse(body)), is_document=True)]


def _children(parent: SyntaxTreeNode, *, is_document: bool) -> list[Node]:
    return [node for child in parent.children for node in _nodes(child, is_document=is_document)]


def _nodes(node: SyntaxTreeNode, *, is_document: bool) -> list[Node]:
    if node.type in {"text", "text_special", "softbreak"}:
        return ["\n"] if node.type == "softbreak" else [node.content] if node.content else []
    if node.type == "link" and not is_document:
        return [{"cite": int(str(node.attrs["href"]).removeprefix(CITE))}]
    children = _children(node, is_document=is_document)
    if node.type == "inline":
        return children
    is_code = node.type in {"fence", "code_block"}
    tag = "pre" if is_code else {"link": "u", "image": "em"}.get(node.type, node.tag)
    made: dict[str, Any] = {"tag": tag, "children": children}
    if is_code or tag == "code":
        made["children"] = [node.content.removesuffix("\n")]
    if is_document and node.map:
        made["lines"] = [node.map[0] + 1, node.map[1]]
    if start := node.attrs.get("start"):
        made["start"] = start
    return [made]
