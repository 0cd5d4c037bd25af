"""Judge many texts with few model calls: the embedding model decides the clear cases, and the language model the rest.

The thresholds come from a random sample that the language model judges. They are conformal: of p sampled matches, an
unseen match scores below the k-th lowest with probability at most k / (p + 1). So the recall holds in expectation,
and against the language model's own verdicts.
"""

import random
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import numpy as np

from strut.evidence.selection.yes_no_judge import Odds
from strut.models.encoders.embedder import Vectors

SAMPLE_STEP = 16
SMALLEST_SAMPLE = 32
YES = 0.5

Judge = Callable[[Sequence[int]], Awaitable[list[Odds]]]
"""Has the language model judge the texts at these positions."""


@dataclass(frozen=True)
class CascadeResult:
    odds: list[Odds]
    by_embedding: set[int]


async def cascade(query: Vectors, vectors: Vectors, recall: float, judge: Judge) -> CascadeResult:
    order = random.Random(0).sample(range(len(vectors)), len(vectors))
    judged: dict[int, Odds] = {}
    labels: dict[int, bool] = {}
    while len(judged) < len(order) and (
        len(judged) < SMALLEST_SAMPLE or not _allowed_misses(sum(labels.values()), recall)
    ):
        batch = order[len(judged) : len(judged) + SAMPLE_STEP]
        judged |= zip(batch, await judge(batch), strict=True)
        labels = {position: odds >= YES for position, odds in judged.items() if odds is not None}

    decided: dict[int, Odds] = {}
    if rest := order[len(judged) :]:
        sample, matches = vectors[list(labels)], np.array(list(labels.values()))
        low, high = _thresholds(query, sample, matches, recall)
        scores = dict(zip(rest, (vectors[rest] @ _direction(query, sample, matches)).tolist(), strict=True))
        decided = {position: float(score >= low) for position, score in scores.items() if not low <= score <= high}
        unclear = [position for position in rest if position not in decided]
        judged |= zip(unclear, await judge(unclear), strict=True)
    verdicts = judged | decided
    return CascadeResult([verdicts[position] for position in range(len(vectors))], set(decided))


def _allowed_misses(matches: int, recall: float) -> int:
    """The largest k that keeps the recall."""
    return int((1 - recall) * (matches + 1) + 1e-9)


def _direction(query: Vectors, sample: Vectors, matches: np.ndarray) -> Vectors:
    """The query, moved towards the sample's matches and away from the others."""
    towards, away = (sample[side].mean(axis=0) if side.any() else 0 for side in (matches, ~matches))
    direction: Vectors = query / 2 + towards - away
    return direction / np.linalg.norm(direction)


def _thresholds(query: Vectors, sample: Vectors, matches: np.ndarray, recall: float) -> tuple[float, float]:
    """Below the first is no, above the second is yes. The second admits about as many errors as the first."""
    # Each is scored as an unseen text would be: by a direction that it had no part in.
    others = ~np.eye(len(sample), dtype=bool)
    scores = np.array(
        [vector @ _direction(query, sample[rest], matches[rest]) for vector, rest in zip(sample, others, strict=True)]
    )
    allowed = _allowed_misses(int(matches.sum()), recall)
    strays = np.sort(scores[~matches])[::-1]
    high = float(strays[allowed - 1]) if len(strays) >= allowed else np.inf
    return float(np.sort(scores[matches])[allowed - 1]), high
