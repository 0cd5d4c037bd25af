"""The words of a passage that answer a question, by an encoder trained on SQuAD 2.0."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import numpy as np

from strut.base.progress import Report
from strut.models.encoders.built_in import SPANS
from strut.models.encoders.encoder import Encoder, on_all_cores

WINDOW, OVERLAP, LONGEST_QUESTION, LONGEST_ANSWER = 384, 96, 64, 40
"""In tokens. The first is what the model was trained on."""


@dataclass(frozen=True)
class Span:
    passage: int
    """Its position among the passages that were given."""
    start: int
    end: int
    text: str
    """`passages[passage][start:end]`."""
    score: float
    """The span's logit less that of "no answer". Above 0, the model prefers the span."""


@dataclass(frozen=True)
class _Window:
    passage: int
    text: str
    tokens: list[int]
    starts: list[int]
    ends: list[int]
    """For each token, its place in `text`."""


@dataclass(frozen=True)
class SpanFinder:
    encoder: Encoder

    identity: ClassVar[str] = SPANS.identity

    @classmethod
    def load(cls, models_dir: Path, report: Report) -> "SpanFinder":
        return cls(SPANS.load(models_dir, report))

    def find(self, question: str, passages: Sequence[str], per_passage: int = 1) -> list[Span]:
        """The best spans of each passage that has any text, best first. They do not overlap, or split a word."""
        *opening, closing = self.encoder.encode((" ".join(question.split()), ""), LONGEST_QUESTION, "only_first").ids
        size = WINDOW - len(opening) - 1
        windows = [window for number, text in enumerate(passages) for window in self._windows(number, text, size)]

        def read(window: _Window) -> list[Span]:
            logits = self.encoder.run([*opening, *window.tokens, closing])
            return list(_best_spans(window, logits[len(opening) : -1] - logits[0], per_passage))

        candidates = [span for spans in on_all_cores(read, windows) for span in spans]
        chosen: list[list[Span]] = [[] for _ in passages]
        for span in sorted(candidates, key=lambda span: -span.score):
            others = chosen[span.passage]
            if len(others) < per_passage and all(
                span.end <= other.start or other.end <= span.start for other in others
            ):
                others.append(span)
        return sorted((span for spans in chosen for span in spans), key=lambda span: -span.score)

    def _windows(self, passage: int, text: str, size: int) -> Iterator[_Window]:
        """The model knows prose without line breaks or indentation, so it is given single spaces."""
        words = list(re.finditer(r"\S+", text))
        tokens = self.encoder.tokens(" ".join(word[0] for word in words))
        # The tokenizer gives no offsets, but spells a token with one character for each byte. A space belongs to the
        # word after it.
        places: list[int] = []
        for word in words:
            places += [word.start()] if places else []
            places += [place for place in range(*word.span()) for _ in text[place].encode()]
        bounds = np.cumsum([0, *map(len, self.encoder.spellings(tokens))]).tolist()
        starts = [places[first] for first, _ in pairwise(bounds)]
        ends = [places[last - 1] + 1 for _, last in pairwise(bounds)]
        for first in range(0, max(len(tokens) - OVERLAP, bool(tokens)), size - OVERLAP):
            part = slice(first, first + size)
            yield _Window(passage, text, tokens[part], starts[part], ends[part])


def _best_spans(window: _Window, logits: np.ndarray, count: int) -> Iterator[Span]:
    def splits_word(place: int) -> bool:
        return 0 < place < len(window.text) and window.text[place - 1 : place + 1].isalnum()

    scores = logits[:, :1] + logits[:, 1]
    lengths = np.arange(len(scores)) - np.arange(len(scores))[:, None]
    scores[(lengths < 0) | (lengths >= LONGEST_ANSWER)] = -np.inf
    scores[list(map(splits_word, window.starts))] = -np.inf
    scores[:, list(map(splits_word, window.ends))] = -np.inf
    for _ in range(count):
        first, last = divmod(int(scores.argmax()), len(scores))
        if scores[first, last] == -np.inf:
            return
        start, end = window.starts[first], window.ends[last]
        yield Span(window.passage, start, end, window.text[start:end], round(float(scores[first, last]), 3))
        scores[: last + 1, first:] = -np.inf
