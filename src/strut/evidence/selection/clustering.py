"""Cluster texts by meaning, and name each cluster by the words that set it apart."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from strut.index.text.terms import STOP_WORDS, stem
from strut.models.encoders.embedder import Vectors

MOST_THEMES = 8
ROUNDS = 20
WORDS_IN_A_NAME = 3


def themes(texts: Sequence[str], vectors: Vectors) -> dict[str, list[int]]:
    """Positions by theme, the most typical first."""
    centred = vectors - vectors.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-9)
    count = min(MOST_THEMES, max(1, round(math.sqrt(len(texts)))))
    generator = np.random.default_rng(0)
    starts = (centred[generator.choice(len(texts), count, replace=False)] for _ in range(ROUNDS))
    likeness = max((_kmeans(centred, start) for start in starts), key=lambda scores: scores.max(axis=1).sum())
    nearest = likeness.argmax(axis=1)
    words = [
        {stem(word): word for word in re.findall(r"[^\W\d_]{3,}", text.lower()) if word not in STOP_WORDS}
        for text in texts
    ]
    everywhere = Counter(term for stems in words for term in stems)
    clusters: dict[str, list[int]] = {}
    for theme in np.unique(nearest):
        members = sorted(np.flatnonzero(nearest == theme).tolist(), key=lambda at: -likeness[at, theme])
        name = _name([words[at] for at in members], everywhere)
        clusters[f"{name} ({len(clusters) + 1})" if name in clusters else name] = members
    return clusters


def _kmeans(vectors: Vectors, centres: Vectors) -> Vectors:
    """Spherical k-means. Returns each vector's similarity to each centre."""
    for _ in range(ROUNDS):
        nearest = (vectors @ centres.T).argmax(axis=1)
        centres = np.array([vectors[nearest == theme].sum(axis=0) for theme in range(len(centres))])
        centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(min=1e-9)
    return vectors @ centres.T


def _name(members: Sequence[dict[str, str]], everywhere: Counter[str]) -> str:
    counts = Counter(term for words in members for term in words)
    weights = {term: count**2 / everywhere[term] * count**0.25 for term, count in counts.items()}
    best = sorted(weights, key=lambda term: -weights[term])[:WORDS_IN_A_NAME]
    return ", ".join(next(words[term] for words in members if term in words) for term in best) or "other"
