"""Mark the two halves of each sentence that runs over a page or a column, so that neither is cited as whole."""

import re
from collections.abc import Sequence

from strut.index.documents import Block, cut_at

MOST_FOOTNOTES = 5

_FINISHED = re.compile(r"""[.!?:。！？]["'”’)\]」]*[\d⁰¹²³⁴-⁹]{0,3}\Z""")


def with_page_cuts(text: str, whole: Sequence[Block]) -> list[Block]:
    blocks = list(whole)
    unfinished = None
    for at, block in enumerate(whole):
        if block.page is None or block.kind != "prose":
            continue
        opening = text[block.start]
        if unfinished is not None:
            before = blocks[unfinished]
            opens_next_page = at == unfinished + 1 and block.page != before.page and opening.isalnum()
            if opens_next_page or (opening.islower() and at - unfinished <= MOST_FOOTNOTES + 1):
                blocks[unfinished] = before._replace(cut=cut_at(start=before.cut == "start", end=True))
                blocks[at], unfinished = block._replace(cut="start"), None
        if not _FINISHED.search(text[block.start : block.end][-12:]):
            unfinished = at
    return blocks
