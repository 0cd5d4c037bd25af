"""Parse an answer's Markdown for display. Citations become links; other links, images and HTML stay plain text."""

import re
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

CITE = "#cite-"

_MARKS = re.compile(r"\[(\d{1,6}(?:, \d{1,6})*)\]")


def answer_parser(citations: int = 0) -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    markdown.disable(["link", "image", "autolink", "reference"])
    markdown.inline.ruler.after("escape", "citation", partial(_citation, citations))
    return markdown


def _citation(citations: int, state: StateInline, silent: bool) -> bool:
    """Brackets in a document's text are escaped, so they never reach this rule."""
    match = _MARKS.match(state.src, state.pos)
    if not match or not all(1 <= int(number) <= citations for number in match[1].split(", ")):
        return False
    for number in () if silent else match[1].split(", "):
        state.push("link_open", "a", 1).attrs = {"href": f"{CITE}{int(number)}"}
        state.push("text", "", 0).content = f"[{number}]"
        state.push("link_close", "a", -1)
    state.pos = match.end()
    return True
