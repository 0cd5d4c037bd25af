"""Tell what a message says from what it quotes, so that a statement is cited from the message that made it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from strut.index.readers.content import Content, Paragraph, Role
from strut.index.readers.document_builders import Leads
from strut.index.readers.text import BULLET, paragraphs

QUOTED = ("Quoted from an earlier message",)

_QUOTE_MARKS = re.compile(r"(?:> ?)+")
_EARLIER_MESSAGE = re.compile(r"\W*(?:Original Message|Forwarded message)\W*$|From: .*\n(?:Sent|Date): ", re.I | re.M)


def plain_paragraphs(text: str) -> Iterator[Paragraph]:
    for is_quoted, group in groupby(text.split("\n"), lambda line: line.startswith(">")):
        lines = [_QUOTE_MARKS.sub("", line, count=1) if is_quoted else line for line in group]
        for first, last in paragraphs(lines):
            starts = [at for at in range(first, last) if at == first or BULLET.match(lines[at])]
            for start, end in zip(starts, [*starts[1:], last], strict=True):
                role: Role = "quote" if is_quoted else "item" if BULLET.match(lines[start]) else "text"
                yield Paragraph("\n".join(lines[start:end]), (1, 1), role)


def with_quotations_marked(
    content: Sequence[Content], *, is_parent_known: bool
) -> Iterator[tuple[Leads, list[Content]]]:
    """Runs of the content, each with its lead.

    If the quoted message is at hand, a quotation is only context for the reply below it, and one at the end is dropped.
    """
    history = next((at for at, item in enumerate(content) if _opens_history(item)), len(content))
    runs = [(is_quote, list(run)) for is_quote, run in groupby(content[:history], _is_quote)]
    for at, (is_quote, run) in enumerate(runs, 1):
        if not (is_quote and is_parent_known):
            yield QUOTED if is_quote else (), run
        elif at < len(runs):
            yield (), [Paragraph(f"> {item.text}", item.lines, "label") for item in run if isinstance(item, Paragraph)]
    yield QUOTED, list(content[history:])


def _is_quote(item: Content) -> bool:
    return isinstance(item, Paragraph) and item.role == "quote"


def _opens_history(item: Content) -> bool:
    """Outlook puts the earlier message below a header of its own, with no marks. It may have been edited, so it is kept."""
    return isinstance(item, Paragraph) and not _is_quote(item) and _EARLIER_MESSAGE.match(item.text[:500]) is not None
