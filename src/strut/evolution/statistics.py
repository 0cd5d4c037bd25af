"""Intervals, the paired test, and how much chance of a false promotion each test may take."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev

import numpy as np

ALPHA = 0.05
EXACT_UP_TO = 16
DRAWS = 20_000

Interval = tuple[float, float]


def alpha_for(test: int) -> float:
    """Of the nth test on the same held-out cases, from 1. However many there are, these add up to less than `ALPHA`."""
    return ALPHA / (test * (test + 1))


def fewest_cases(alpha: float) -> int:
    """With fewer, a gain on every case would still not be significant."""
    return math.ceil(-math.log2(alpha))


def p_of_gain(differences: Sequence[float], alpha: float = ALPHA) -> float:
    """One-sided, by flipping signs: were neither side better, each difference might as well have gone the other way."""
    moved = np.array([each for each in differences if abs(each) > 1e-12])
    observed = moved.sum() - 1e-9
    if len(moved) <= EXACT_UP_TO:
        signs = 1 - 2 * (np.arange(2 ** len(moved))[:, None] >> np.arange(len(moved)) & 1)
        return float(np.mean(signs @ moved >= observed))
    if np.ptp(np.abs(moved)) < 1e-12:
        return float(
            sum(math.comb(len(moved), wins) for wins in range(int((moved > 0).sum()), len(moved) + 1)) / 2 ** len(moved)
        )
    random, rounds = np.random.default_rng(0), max(DRAWS, math.ceil(20 / alpha)) // 1000
    as_high = sum(
        int((random.choice([-1.0, 1.0], (1000, len(moved))) @ moved >= observed).sum()) for _ in range(rounds)
    )
    return (as_high + 1) / (1000 * rounds + 1)


def of_scores(scores: Sequence[float]) -> Interval:
    """Of 95%, by Wilson, with the scores' own variance where they are not all 0 or 1."""
    count, mean, z = len(scores), fmean(scores), NormalDist().inv_cdf(1 - ALPHA / 2)
    variance = fmean((each - mean) ** 2 for each in scores)
    middle, reach = (
        (count * mean + z * z / 2) / (count + z * z),
        z * math.sqrt(count * variance + z * z / 4) / (count + z * z),
    )
    return max(0, min(mean, middle - reach)), min(1, max(mean, middle + reach))


def of_gain(differences: Sequence[float], alpha: float = ALPHA / 2) -> Interval:
    """Student's, with `alpha` in each tail."""
    if (count := len(differences)) < 2:
        return -1, 1
    mean, z, freedom = fmean(differences), NormalDist().inv_cdf(1 - alpha), count - 1
    t = (
        z
        + (z**3 + z) / (4 * freedom)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
        + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * freedom**3)
    )
    reach = t * stdev(differences) / math.sqrt(count)
    return max(-1, mean - reach), min(1, mean + reach)
