"""Confidence intervals, the paired significance test, and the significance level of repeated tests."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

import numpy as np

ALPHA = 0.05
EXACT_UP_TO = 16
DRAWS = 20_000

Interval = tuple[float, float]


def alpha_for(test: int) -> float:
    """The level for the nth test on the same held-out cases, from 1. The levels sum to less than `ALPHA`."""
    return ALPHA / (test * (test + 1))


def fewest_cases(alpha: float) -> int:
    """With fewer, a gain on every case would still not be significant."""
    return math.ceil(-math.log2(alpha))


def p_of_gain(differences: Sequence[float], alpha: float = ALPHA) -> float:
    """A one-sided sign-flip test: if neither side were better, each difference could have had either sign."""
    moved = np.array([gain for gain in differences if abs(gain) > 1e-12])
    observed = moved.sum() - 1e-9
    if len(moved) <= EXACT_UP_TO:
        signs = 1 - 2 * (np.arange(2 ** len(moved))[:, None] >> np.arange(len(moved)) & 1)
        return float(np.mean(signs @ moved >= observed))
    if np.ptp(np.abs(moved)) < 1e-12:
        count, won = len(moved), int((moved > 0).sum())
        return float(sum(math.comb(count, wins) for wins in range(won, count + 1)) / 2**count)
    random, rounds = np.random.default_rng(0), max(DRAWS, math.ceil(20 / alpha)) // 1000
    totals = (random.choice([-1.0, 1.0], (1000, len(moved))) @ moved for _ in range(rounds))
    as_high = sum(int((batch >= observed).sum()) for batch in totals)
    return (as_high + 1) / (1000 * rounds + 1)


def of_scores(scores: Sequence[float]) -> Interval:
    """A 95% Wilson interval, using the scores' own variance where they are not all 0 or 1."""
    count, mean, z = len(scores), fmean(scores), NormalDist().inv_cdf(1 - ALPHA / 2)
    variance = fmean((score - mean) ** 2 for score in scores)
    middle = (count * mean + z * z / 2) / (count + z * z)
    margin = z * math.sqrt(count * variance + z * z / 4) / (count + z * z)
    return max(0, min(mean, middle - margin)), min(1, max(mean, middle + margin))


def of_gain(differences: Sequence[float], alpha: float = ALPHA / 2) -> Interval:
    """A Student's t interval, with `alpha` in each tail."""
    if (count := len(differences)) < 2:
        return -1, 1
    mean, z, freedom = fmean(differences), NormalDist().inv_cdf(1 - alpha), count - 1
    t = (
        z
        + (z**3 + z) / (4 * freedom)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
        + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * freedom**3)
    )
    margin = t * stdev(differences) / math.sqrt(count)
    return max(-1, mean - margin), min(1, mean + margin)
