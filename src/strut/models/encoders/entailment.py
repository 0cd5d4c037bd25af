"""Whether a premise supports a claim, contradicts it or does neither, by a cross-encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from strut.base.progress import Report
from strut.models.encoders.built_in import ENTAILMENT
from strut.models.encoders.encoder import LONGEST, Encoder, on_all_cores

LONGEST_CLAIM = 384
"""In tokens. A longer claim would leave no room for its premise."""


class Entailment(NamedTuple):
    """Probabilities that sum to 1, in the order of the model's labels."""

    entailment: float
    neutral: float
    contradiction: float


@dataclass(frozen=True)
class EntailmentModel:
    encoder: Encoder

    identity: ClassVar[str] = ENTAILMENT.identity
    window: ClassVar[int] = LONGEST - 3
    """Tokens of premise and claim together, beside the three that frame them."""

    @classmethod
    def load(cls, models_dir: Path, report: Report) -> "EntailmentModel":
        return cls(ENTAILMENT.load(models_dir, report))

    def count(self, text: str) -> int:
        return len(self.encoder.tokens(text))

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        """For each premise and claim. A premise is cut to fit. A claim never is: one that is too long is neutral."""
        return on_all_cores(self._judge, pairs)

    def _judge(self, pair: tuple[str, str]) -> Entailment:
        premise, claim = (" ".join(text.split()) for text in pair)
        if not premise or not 0 < self.count(claim) <= LONGEST_CLAIM:
            return Entailment(0.0, 1.0, 0.0)
        (logits,) = self.encoder.run(self.encoder.encode((premise, claim), cut="only_first").ids)
        odds = np.exp(logits - logits.max(), dtype=np.float64)
        return Entailment(*(odds / odds.sum()).round(4).tolist())
