"""Order by score without letting one document fill the top."""

from collections import Counter
from collections.abc import Hashable, Sequence


def spread(scores: Sequence[float], groups: Sequence[Hashable], crowding: float) -> list[tuple[int, float]]:
    """Indexes with their new scores, best first. Each further member of a group counts `crowding` times as much."""
    seen: Counter[Hashable] = Counter()
    lowered = []
    for index in sorted(range(len(scores)), key=lambda index: -scores[index]):
        lowered.append((index, round(scores[index] * crowding ** seen[groups[index]], 4)))
        seen[groups[index]] += 1
    return sorted(lowered, key=lambda pair: -pair[1])
