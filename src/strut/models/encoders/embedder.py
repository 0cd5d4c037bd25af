"""Text to unit vectors, with all-MiniLM-L6-v2 in int8 on onnxruntime."""

import hashlib
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from strut.base.config.settings import machine_settings
from strut.base.errors import Refused, StorageError
from strut.base.progress import Report, ignore

Vectors = NDArray[np.float32]

FOLDER = "all-minilm-l6-v2"
NETWORK = "model_quantized.onnx"
TOKENIZER = "tokenizer.json"

_loading = threading.Lock()


class Embedder:
    """Safe to share between threads. Each call uses one core, so that parallel calls use them all."""

    window = 254
    """Tokens of text that a vector reflects, beside the two that frame it."""

    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            # Loading is most of a search's time, and the two halves need not wait for each other.
            with ThreadPoolExecutor(1) as pool:
                tokenizer = pool.submit(self._load_tokenizer, folder)
                self._session = _session(folder / NETWORK)
                self._tokenizer, self.identity = tokenizer.result()
        except ImportError:
            raise
        except Exception as error:
            raise StorageError(f"The embedding model in {folder} is damaged. Delete it to fetch it again.") from error

    def _load_tokenizer(self, folder: Path) -> tuple[Any, str]:
        """The tokenizer, and the hash of both files."""
        from tokenizers import Tokenizer, Truncation

        digest = hashlib.sha256((folder / NETWORK).read_bytes())
        digest.update((folder / TOKENIZER).read_bytes())
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(self.window + 2)
        return tokenizer.compile(), digest.hexdigest()

    @staticmethod
    def is_on_disk(models_dir: Path) -> bool:
        return all((models_dir / FOLDER / name).exists() for name in (NETWORK, TOKENIZER))

    @classmethod
    def load(cls, models_dir: Path, report: Report) -> "Embedder":
        folder = models_dir / FOLDER
        if not cls.is_on_disk(models_dir):
            from strut.models.hub.known_models import EMBEDDER_FILES, fetch_files

            fetch_files(EMBEDDER_FILES, folder, report)
        return _loaded(folder, *((folder / name).stat().st_ctime_ns for name in (NETWORK, TOKENIZER)))

    def __reduce__(self) -> tuple[object, ...]:
        """A worker loads its own copy."""
        return _load_in_worker, (self.identity,)

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False, truncation=None))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One text per pass: no time goes on padding, and a vector does not depend on its neighbours."""
        return np.stack([self._embed(text) for text in texts])

    def _embed(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


@lru_cache(maxsize=1)
def _loaded(folder: Path, *stamps: int) -> Embedder:
    """Loaded once in a process, and again if its files change."""
    return Embedder(folder)


def _load_in_worker(identity: str) -> Embedder:
    with _loading:
        embedder = Embedder.load(folder := machine_settings().models_dir, ignore)
    if embedder.identity != identity:
        raise Refused(
            f"A worker has another embedding model, in {folder / FOLDER}. Give it the same files as this machine has."
        )
    return embedder


def _session(network: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # The fused kernel for a sum and its normalisation is slower on a CPU than the two apart.
    return onnxruntime.InferenceSession(
        network.read_bytes(), options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
