"""Parse an answer's Markdown for a screen. Its citations become links, and nothing else can be a link, an image or HTML."""

import re
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

CITE = "#cite-"

_MARKS = re.compile(r"\[(\d{1,6}(?:, \d{1,6})*)\]")


def answer_parser(citations: int = 0) -> MarkdownIt:
    markdown = (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable(["link", "image", "autolink", "reference"])
    )
    markdown.inline.ruler.after("escape", "citation", partial(_citation, citations))
    return markdown


def _citation(citations: int, state: StateInline, silent: bool) -> bool:
    """A document's own brackets are escaped, so they never get here."""
    found = _MARKS.match(state.src, state.pos)
    if not found or not all(1 <= int(number) <= citations for number in found[1].split(", ")):
        return False
    for number in () if silent else found[1].split(", "):
        state.push("link_open", "a", 1).attrs = {"href": f"{CITE}{int(number)}"}
        state.push("text", "", 0).content = f"[{number}]"
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True
