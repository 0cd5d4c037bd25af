"""Place recognised lines on a page as words, so that they are laid out like any others."""

import re
from collections.abc import Sequence
from statistics import median

from strut.index.readers.ocr.engine import Recognised
from strut.index.readers.pdf.geometry import Box, Word

SIZE_PER_HEIGHT = 0.75
"""The engine's boxes have a margin."""


def with_recognised(known: Sequence[Word], found: Recognised, region: Box, page_turns: int = 0) -> list[Word]:
    """Where the page has text for a whole line, that is kept. Where it has only part, the recognised line replaces it."""
    turns = (found.turns - page_turns) % 4
    lines = [(text, _scaled(box, region.turned(turns))) for text, box in found.lines if text]
    usual = median([box.height for _, box in lines] or [0])
    kept, added = list(known), []
    for text, box in lines:
        if sum(word.right - word.left for word in kept if box.holds(word.centre(turns))) < 0.6 * box.width:
            kept = [word for word in kept if not box.holds(word.centre(turns))]
            # A line's height varies with its letters.
            added += _words(
                text, box, SIZE_PER_HEIGHT * (usual if 0.65 < box.height / usual < 1.4 else box.height), turns
            )
    return [*kept, *added]


def _scaled(fractions: Box, region: Box) -> Box:
    corners = (fractions[:2], fractions[2:])
    return Box.around([(region.left + x * region.width, region.top + y * region.height) for x, y in corners])


def _words(text: str, box: Box, size: float, turns: int) -> list[Word]:
    """Their places in the line are estimated."""
    margin = min(0.15 * size, box.width / 4)
    left, step, baseline = box.left + margin, (box.width - 2 * margin) / len(text), box.centre[1] + 0.3 * size
    spans = [(match[0], left + step * match.start(), left + step * match.end()) for match in re.finditer(r"\S+", text)]
    return [
        Word(
            word,
            start,
            end + max(0, step - 0.3 * size) * (at + 1 < len(spans)),
            baseline,
            round(max(size, 1), 1),
            turns=turns,
            spaced=True,
            recognised=True,
        )
        for at, (word, start, end) in enumerate(spans)
    ]
