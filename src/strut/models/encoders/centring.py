"""Puts every embedder's cosines on one scale, where unrelated texts score about 0.

Models differ: two unrelated texts have a cosine near 0 in MiniLM and near 0.7 in Granite, because all of Granite's
vectors share one direction. The mean of texts that have nothing in common is that direction, and is subtracted.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from strut.base.folders import write_atomically

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]

SAME_MODEL = 0.98
"""The same model's vectors differ a little between processors, and between a server's batches."""

UNRELATED_TEXTS = """The ferry to the island is cancelled whenever the wind passes gale force.
How long should bread dough rest before baking?
Either party may end this lease with sixty days' written notice.
for row in reader: totals[row["region"]] += float(row["amount"])
Patients given the lower dose reported fewer headaches after six weeks.
rename the helper and update its callers
Quarterly revenue rose 4% while margins narrowed.
Who composed the opera, and where was it first performed?
Glaciers carved these valleys during the last ice age.
The scheduler retries a failed job three times, then pages whoever is on call.
knitting patterns for beginners
She was elected mayor in 1987 and served two terms.
We prove that every bounded sequence has a convergent subsequence.
Tighten the bolts in a cross pattern to 25 Nm.
The striker scored twice in the second half.
Why does my phone battery drain overnight?
Employees accrue two days of paid leave for each month worked.
Owls hunt by sound, and can find a mouse under snow.
SELECT name, count(*) FROM orders GROUP BY name
The novel follows three sisters through a long summer.
We considered a message queue, but rejected it as too costly to operate.
opening hours and parking
The telescope measured the spectrum of a distant quasar.
Thanks for your note. Let's move the meeting to Thursday.
The court held that the search was unlawful.
Prune roses in late winter, just above an outward bud.
Which of the proposals were withdrawn?
Error: connection refused on port 5432
The temple was rebuilt in stone after a fire in the twelfth century.
Our classifier outperforms the baseline on two of the three data sets.
Mix the acid into the water slowly, and wear goggles.
I felt much better once I had talked it over with a friend.
Central banks raise interest rates to slow inflation.
The bridge has a span of 410 metres and carries six lanes.
Pupils learn fractions in their fourth year.
button { color: navy; margin: 0 auto; }
Refunds go back to the original card within five working days.
The album was recorded live, in a single night.
Turbulent flow increases drag on the wing.
What is the difference between a virtue and a duty?
Tokens expire after an hour and must be signed with the current key.
Wheat exports fell after the drought.
Overview
The gene is expressed mainly in the liver.
Install the package, then restart your editor.
The treaty ended a war that had lasted nine years.
Is it safe to hike the ridge in April?
The film's director also wrote the screenplay.""".splitlines()


@dataclass(frozen=True)
class Centre:
    mean: Vectors
    first: Vectors
    """The vector of the first text, by which the model is recognised again."""

    @classmethod
    def of(cls, embed: Embed, cache: Path, *, repeatable: bool = True) -> "Centre":
        """Measured once for a model, and again if another has taken its place."""
        with suppress(OSError, ValueError, TypeError):
            if (centre := cls(*np.array(json.loads(cache.read_bytes()), np.float32))).fits(embed):
                return centre
        vectors = unit(embed(UNRELATED_TEXTS))
        centre = cls(vectors.mean(axis=0), vectors[0])
        # The models' folder may be read-only. That only costs time, if the model always gives the same numbers.
        with suppress(OSError) if repeatable else nullcontext():
            cache.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(cache, json.dumps([centre.mean.tolist(), centre.first.tolist()]))
        return centre

    def fits(self, embed: Embed) -> bool:
        (first,) = embed(UNRELATED_TEXTS[:1])
        return first.shape == self.first.shape and bool(self.apply(first) @ self.apply(self.first) > SAME_MODEL)

    def apply(self, vectors: Vectors) -> Vectors:
        return unit(unit(vectors) - self.mean)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12), np.float32)
