"""Tell what a message says from what it quotes, so that a statement is cited from the message that made it."""

import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

from strut.index.readers.content import Content, Paragraph, Role, words_of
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
                if any(map(str.isalnum, words := "\n".join(lines[start:end]))):
                    yield Paragraph(words, (1, 1), role)


def own_paragraphs(content: Sequence[Content]) -> set[bytes]:
    """A digest of each paragraph or table that the message does not quote."""
    return {_digest(item) for item, is_quoted in _with_marks(content) if not is_quoted}


def with_leads(content: Sequence[Content], said: Collection[bytes]) -> Iterator[tuple[Leads, list[Content]]]:
    """Runs of the content, each with its lead.

    What a message at hand has `said` itself is only context for a reply below it, and at the end is dropped.
    """
    runs = [(is_quoted, [item for item, _ in run]) for is_quoted, run in groupby(_with_marks(content), itemgetter(1))]
    for number, (is_quoted, run) in enumerate(runs, 1):
        if not is_quoted:
            yield (), run
        elif number < len(runs):
            yield QUOTED, [_as_context(item) if _digest(item) in said else item for item in run]
        else:
            fresh = [item for item in run if _digest(item) not in said]
            pairs = pairwise([*fresh, None])
            yield QUOTED, [item for item, below in pairs if item and not _is_bare_header(item, below)]


def _with_marks(content: Sequence[Content]) -> Iterator[tuple[Content, bool]]:
    is_history = False
    for item in content:
        is_history = is_history or _opens_history(item)
        yield item, is_history or _is_quote(item)


def _is_bare_header(item: Content, below: Content | None) -> bool:
    return _opens_history(item) and (below is None or _opens_history(below))


def _as_context(item: Content) -> Content:
    return Paragraph(f"> {item.text}", item.lines, "label") if isinstance(item, Paragraph) else item


def _digest(item: Content) -> bytes:
    """Quoting wraps the lines anew, and adds marks."""
    return hashlib.sha256(re.sub(r"[>#\s]", "", words_of([item])).encode()).digest()[:12]


def _is_quote(item: Content) -> bool:
    return isinstance(item, Paragraph) and item.role == "quote"


def _opens_history(item: Content) -> bool:
    """Outlook puts the earlier message below a header of its own, with no marks."""
    return isinstance(item, Paragraph) and not _is_quote(item) and _EARLIER_MESSAGE.match(item.text[:500]) is not None
