"""How well a passage answers a question, by a cross-encoder: ms-marco-MiniLM-L6-v2, a BERT of six layers.

It reads the two together, where the embedder reads each alone. numpy runs it, from its publisher's own weights.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from strut.base.errors import StorageError
from strut.base.progress import Report
from strut.models.encoders.embedder import TOKENIZER, Vectors
from strut.models.hub.safetensors import tensors_in

FOLDER = "ms-marco-minilm-l6-v2"
WEIGHTS = "model.safetensors"
LAYERS, HEADS = 6, 12
QUESTION_TOKENS, PASSAGE_TOKENS = 64, 256
PASSAGES_AT_ONCE = 8
LARGEST_LOGIT = 11


class Reranker:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        try:
            self._weights = {
                tensor.name.removeprefix("bert."): tensor.mapped() for tensor in tensors_in(folder / WEIGHTS)
            }
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception as error:
            raise StorageError(f"The reranking model in {folder} is damaged. Delete it to fetch it again.") from error
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()

    @staticmethod
    def is_on_disk(models_dir: Path) -> bool:
        return all((models_dir / FOLDER / name).exists() for name in (WEIGHTS, TOKENIZER))

    @classmethod
    def load(cls, models_dir: Path, report: Report) -> "Reranker":
        if not cls.is_on_disk(models_dir):
            from strut.models.hub.known_models import RERANKER_FILES, fetch_files

            fetch_files(RERANKER_FILES, models_dir / FOLDER, report)
        return _loaded(models_dir / FOLDER)

    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """From 0 for a passage on something else to 1 for one that surely answers. A half is even odds."""
        asked = self._tokens(question, QUESTION_TOKENS)
        pairs = [asked + self._tokens(passage, PASSAGE_TOKENS)[1:] for passage in passages]
        batches = (pairs[first : first + PASSAGES_AT_ONCE] for first in range(0, len(pairs), PASSAGES_AT_ONCE))
        logits = np.array([score for batch in batches for score in self._logits(batch, len(asked))], np.float64)
        return [round(float(score), 4) for score in (0.5 + logits / (2 * LARGEST_LOGIT)).clip(0, 1)]

    def _tokens(self, text: str, most: int) -> list[int]:
        *tokens, separator = self._tokenizer.encode(text).ids
        return [*tokens[:most], separator]

    def _logits(self, pairs: Sequence[list[int]], question_length: int) -> Vectors:
        """The pairs lie end to end, with no padding. Only attention has to tell them apart."""
        bounds = [0, *accumulate(map(len, pairs))]
        positions = np.concatenate([np.arange(len(pair)) for pair in pairs])
        parts = {"word": np.concatenate(pairs), "position": positions, "token_type": (positions >= question_length) * 1}
        embedded = np.sum([self._weights[f"embeddings.{name}_embeddings.weight"][at] for name, at in parts.items()], 0)
        state = self._normalised("embeddings", embedded)
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            projected = [self._dense(f"{layer}.attention.self.{role}", state) for role in ("query", "key", "value")]
            attended = np.concatenate(
                [_attend(*(matrix[start:end] for matrix in projected)) for start, end in pairwise(bounds)]
            )
            state = self._added(f"{layer}.attention.output", state, attended)
            state = self._added(f"{layer}.output", state, _gelu(self._dense(f"{layer}.intermediate.dense", state)))
        return self._dense("classifier", np.tanh(self._dense("pooler.dense", state[bounds[:-1]])))[:, 0]

    def _dense(self, name: str, state: Vectors) -> Vectors:
        result: Vectors = state @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]
        return result

    def _added(self, name: str, state: Vectors, change: Vectors) -> Vectors:
        return self._normalised(name, state + self._dense(f"{name}.dense", change))

    def _normalised(self, name: str, state: Vectors) -> Vectors:
        centred = state - state.mean(axis=1, keepdims=True)
        unit = centred / np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + 1e-12)
        result: Vectors = unit * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        return result


def _attend(query: Vectors, key: Vectors, value: Vectors) -> Vectors:
    query, key, value = (matrix.reshape(len(matrix), HEADS, -1).swapaxes(0, 1) for matrix in (query, key, value))
    affinity = query @ key.swapaxes(1, 2) * query.shape[-1] ** -0.5
    weights = np.exp(affinity - affinity.max(axis=-1, keepdims=True))
    mixed: Vectors = weights @ value / weights.sum(axis=-1, keepdims=True)
    return mixed.swapaxes(0, 1).reshape(mixed.shape[1], -1)


def _gelu(x: Vectors) -> Vectors:
    """By its usual approximation, since numpy has no error function."""
    return np.asarray(x * (0.5 + 0.5 * np.tanh(x * (0.79788456 + 0.03567741 * x * x))), np.float32)


@lru_cache(maxsize=1)
def _loaded(folder: Path) -> Reranker:
    return Reranker(folder)
