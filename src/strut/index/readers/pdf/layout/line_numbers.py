"""Leave out the numbers with which manuscripts and pleadings count their lines, each one or every fifth."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from strut.index.readers.pdf.layout.fragments import Fragment
from strut.index.readers.pdf.layout.reading_order import is_prose, wraps


def without_line_numbers(fragments: Sequence[Fragment]) -> list[Fragment]:
    prose = list(filter(is_prose, fragments))
    if len(prose) < 4:
        return list(fragments)
    left, right = min(line.left for line in prose), max(line.right for line in prose)
    counters = [piece for piece in fragments if piece.text.isdecimal() and len(piece.text) < 6]
    for margin in ([n for n in counters if n.right < left], [n for n in counters if n.left > right]):
        numbers = sorted(margin, key=lambda number: number.baseline)
        steps = [int(below.text) - int(above.text) for above, below in pairwise(numbers)]
        if len(steps) > 1 and set(steps) in ({1}, {5}) and _count_lines(numbers, steps[0], prose):
            dropped = set(map(id, numbers))
            return [piece for piece in fragments if id(piece) not in dropped]
    return list(fragments)


def _count_lines(numbers: Sequence[Fragment], step: int, prose: Sequence[Fragment]) -> bool:
    """The numbers of rows or of paragraphs are never beside the middle of a sentence."""
    lines = sorted(prose, key=lambda line: line.middle)
    middles = [below.middle for above, below in pairwise(lines) if wraps(above, below) and below.text[0].islower()]
    inside = sum(
        bisect(middles, number.middle - number.size / 2) < bisect(middles, number.middle + number.size / 2)
        for number in numbers
    )
    return inside > 1 and 4 * inside >= len(numbers) and len(numbers) * step > 4
