"""Find the fractions in a line. Read by their places alone, 3 above 4 would be 34."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from strut.index.readers.equations import fraction
from strut.index.readers.pdf.geometry import Box, Word
from strut.index.readers.pdf.layout.fragments import text_of

WIDEST_BAR = 250
REACH = 24
"""In points, from the bar to the middle of what is above or below it."""
MOST_OVERHANG = 0.35
"""In ems, by which the bar is longer at each end than the wider part."""


def with_fractions(words: Sequence[Word], rules: Sequence[Box]) -> tuple[list[Word], list[Box]]:
    """Each fraction as one word, and the rules that are not their bars. The innermost is taken first."""
    bars = sorted((rule for rule in rules if rule.height < rule.width < WIDEST_BAR), key=lambda rule: rule.width)
    walls = [rule for rule in rules if rule.height > rule.width]
    ordered = sorted((word for word in words if not word.turns), key=lambda word: word.middle) if bars else []
    middles = [word.middle for word in ordered]
    gone: set[int] = set()
    written: dict[int, Word] = {}
    used: set[Box] = set()
    for bar in bars:
        band = ordered[bisect_left(middles, bar.top - REACH) : bisect_left(middles, bar.top + REACH)]
        near = {
            id(word): written.get(id(word), word)
            for word in band
            if bar.left - REACH < word.right and word.left < bar.right + REACH and id(word) not in gone
        }
        above, below = (_part(list(near.values()), bar, side) for side in (-1, 1))
        if not (above and below and _fits(bar, above, below)) or any(_meets(wall, bar) for wall in walls):
            continue
        if beside := _beside(list(near.values()), bar):
            members = {id(word) for word in (*above, *below)}
            first, *rest = (key for key, word in near.items() if id(word) in members)
            text = fraction(text_of(above), text_of(below))
            written[first] = replace(
                beside, text=text, left=bar.left, right=bar.right, spaced=False, edges=(), drawn=near[first].drawn
            )
            gone.update(rest)
            used.add(bar)
    kept = [written.get(id(word), word) for word in words if id(word) not in gone]
    return kept, [rule for rule in rules if rule not in used]


def _part(words: Sequence[Word], bar: Box, side: int) -> list[Word]:
    """The words that are just above the bar, or with `side` 1 just below. None, if one runs past its ends."""
    over = [word for word in words if word.left < bar.right - 0.5 and word.right > bar.left + 0.5]
    size = max((word.size for word in over if 0 < side * (word.middle - bar.top) < 1.2 * word.size), default=0)
    part = [word for word in over if 0 < side * (word.middle - bar.top) < 1.2 * size]
    return part if all(bar.left - 1 < word.left and word.right < bar.right + 1 for word in part) else []


def _fits(bar: Box, *parts: Sequence[Word]) -> bool:
    """Both parts are centred on a bar that is as long as the wider."""
    size = max(word.size for part in parts for word in part)
    margins = [
        (min(word.left for word in part) - bar.left, bar.right - max(word.right for word in part)) for part in parts
    ]
    return all(abs(left - right) < 0.3 * size for left, right in margins) and min(margins)[0] < MOST_OVERHANG * size


def _beside(words: Sequence[Word], bar: Box) -> Word | None:
    """A word that is level with the bar and next to it. The line above a sum has none, as it is between two rows."""
    level = (word for word in words if abs(word.middle - bar.top) < 0.2 * word.size)
    touching = (word for word in level if -1 < max(bar.left - word.right, word.left - bar.right) < 0.8 * word.size)
    return max(touching, key=lambda word: word.size, default=None)


def _meets(wall: Box, bar: Box) -> bool:
    return bar.left - 2 < wall.left < bar.right + 2 and wall.top - 2 < bar.top < wall.bottom + 2
