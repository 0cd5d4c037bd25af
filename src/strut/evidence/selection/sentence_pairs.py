"""Pair the sentences of different sides that are about the same thing, by their embeddings."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from strut.base.config.harness import Entry, Harness
from strut.models.encoders.embedder import Vectors

FOCUS_SHARE = Entry("pairing.focus_share", 0.5, within=(0, 1))
VARIETY = Entry("pairing.variety", 0.6, within=(0, 1))
UNRELATED = Entry("pairing.unrelated_below", 0.2)
EVERY_PAIR_UP_TO = 5


def pairs(
    sides: Sequence[Sequence[int]], vectors: Vectors, worth: Vectors, axes: int, harness: Harness
) -> list[tuple[int, int]]:
    """Pairs of positions. Two sides give up to `axes` pairs. More sides are paired by their best sentences."""
    if len(sides) == 2:
        return list(_across(sides[0], sides[1], vectors, worth, axes, harness))
    best = [max(side, key=lambda at: worth[at]) for side in sides]
    if len(best) <= EVERY_PAIR_UP_TO:
        return list(combinations(best, 2))
    nearest = (
        max((other for other in best if other != at), key=lambda other: vectors[other] @ vectors[at]) for at in best
    )
    return sorted({(min(pair), max(pair)) for pair in zip(best, nearest, strict=True)})


def _across(
    left: Sequence[int], right: Sequence[int], vectors: Vectors, worth: Vectors, axes: int, harness: Harness
) -> Iterator[tuple[int, int]]:
    """Each further pair counts for less the more it is like one already taken."""
    ours, theirs = vectors[list(left)], vectors[list(right)]
    likeness = ours @ theirs.T
    scores = likeness + harness[FOCUS_SHARE] * np.add.outer(worth[list(left)], worth[list(right)])
    repeats = np.zeros_like(scores)
    for count in range(min(axes, len(left), len(right))):
        one, other = divmod(int((scores - harness[VARIETY] * repeats).argmax()), len(right))
        if count and likeness[one, other] < harness[UNRELATED]:
            return
        yield left[one], right[other]
        axis = (ours[one] + theirs[other]) / np.linalg.norm(ours[one] + theirs[other])
        repeats = np.maximum(repeats, np.maximum.outer(ours @ axis, theirs @ axis))
        scores[one], scores[:, other] = -np.inf, -np.inf
