"""How well a passage answers a question, by a cross-encoder, which reads the two together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from strut.base.progress import Report
from strut.models.encoders.built_in import RERANKER
from strut.models.encoders.encoder import Encoder, on_all_cores

LARGEST_LOGIT = 11


@dataclass(frozen=True)
class Reranker:
    encoder: Encoder

    @classmethod
    def load(cls, models_dir: Path, report: Report) -> "Reranker":
        return cls(RERANKER.load(models_dir, report))

    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """From 0 for a passage on something else to 1 for one that surely answers. A half is even odds."""
        return on_all_cores(self._score, [(question, passage) for passage in passages])

    def _score(self, pair: tuple[str, str]) -> float:
        encoding = self.encoder.encode(pair)
        logit = self.encoder.run(encoding.ids, encoding.type_ids).item()
        return round(min(max(0.5 + logit / (2 * LARGEST_LOGIT), 0), 1), 4)
