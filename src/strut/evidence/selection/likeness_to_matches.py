"""Relevance feedback: how much a row's clauses are worded like those that are known to meet a criterion.

Documents of one kind say a thing in much the same words, which are often not the criterion's. So the clauses that the
entailment model is sure of point to those that it missed.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from strut.evidence.operator_rows import Row
from strut.evidence.selection.clauses import wording
from strut.evidence.selection.nearest_clauses import Nearest
from strut.index.text.terms import terms

CRITERION_WEIGHT = 1.5
"""Beside 1 for each match."""
PADDING = 30
"""Added to a text's squared length, so that a heading of two words is not the best likeness."""


class Alike(NamedTuple):
    clause: Row
    likeness: float
    """A cosine of weighted keywords, from 0 to 1."""


def most_alike(criterion: str, nearest: Nearest, matches: Mapping[int, Row]) -> dict[int, Alike]:
    """By position, for each row that has clauses. `matches` has the deciding clause of each row that is sure."""

    def vector(text: str) -> dict[str, float]:
        weights = {word: math.log((nearest.searched + 1) / (nearest.having[word] + 1)) for word in terms(text)}
        length = math.sqrt(sum(weight**2 for weight in weights.values()) + PADDING)
        return {word: weight / length for word, weight in weights.items()}

    examples = {at: vector(wording(clause)) for at, clause in matches.items()}
    total = defaultdict(float, {word: CRITERION_WEIGHT * weight for word, weight in vector(criterion).items()})
    for example in examples.values():
        for word, weight in example.items():
            total[word] += weight
    squared = sum(weight**2 for weight in total.values())

    def likeness(clause: Row, own: Mapping[str, float]) -> float:
        """A row is no example for itself."""
        rest = squared - sum(weight * (2 * total[word] - weight) for word, weight in own.items())
        shared = sum(weight * (total[word] - own.get(word, 0)) for word, weight in vector(wording(clause)).items())
        return shared / math.sqrt(max(rest, 1e-9))

    return {
        at: max(
            (Alike(clause, likeness(clause, examples.get(at, {}))) for clause in clauses),
            key=lambda alike: alike.likeness,
        )
        for at, clauses in enumerate(nearest.clauses)
        if clauses
    }
