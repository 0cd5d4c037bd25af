"""The one runner for encoders: a tokenizer and an ONNX network on onnxruntime."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from strut.base.errors import StorageError, is_out_of_memory
from strut.workers.pool import cores

Item = TypeVar("Item")
Result = TypeVar("Result")

NETWORK = "model.onnx"
TOKENIZER = "tokenizer.json"
LONGEST = 512
"""The most tokens that a network reads at once."""

_loading = threading.Lock()


class Encoder:
    """Safe to share between threads.

    A pass reads one text on one core. No time goes on padding, and a result does not depend on its neighbours.
    """

    def __init__(self, network: Path, tokenizer: Path) -> None:
        # Loading is most of a search's time, and the two halves need not wait for each other.
        with ThreadPoolExecutor(1) as pool:
            loading = pool.submit(_load_tokenizer, tokenizer)
            self._session = _load_session(network)
            self._tokenizer = loading.result()
        self._inputs = [declared.name for declared in self._session.get_inputs()]

    def tokens(self, text: str) -> list[int]:
        """All of the text's tokens, without those that frame it."""
        return list(self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    def spellings(self, tokens: Sequence[int]) -> list[str]:
        return list(self._tokenizer.decode_tokens(tokens))

    def encode(self, text: str | tuple[str, str], longest: int = LONGEST, cut: Any = "longest_first") -> Any:
        """A text or a pair, framed and cut to fit. A "[SEP]" or "</s>" in the text stays text."""
        from tokenizers import Truncation

        return self._tokenizer.encode(text, encode_special_tokens=True, truncation=Truncation(longest, cut))

    def run(self, ids: Sequence[int], types: Sequence[int] | None = None) -> NDArray[np.float32]:
        """The network's first output. It has a row for each token, or one for the whole text."""
        tokens = np.array([ids], np.int64)
        inputs = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "position_ids": np.arange(len(ids), dtype=np.int64)[None],
            "token_type_ids": np.zeros_like(tokens) if types is None else np.array([types], np.int64),
        }
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        return np.atleast_2d(output[0])


def load_encoder(folder: Path) -> Encoder:
    """From a folder that Strut made."""
    try:
        return load_files(folder / NETWORK, folder / TOKENIZER)
    except Exception as error:
        if isinstance(error, ImportError) or is_out_of_memory(error):
            raise
        raise StorageError(f"The model in {folder} is damaged. Delete that folder to fetch it again.") from error


def load_files(network: Path, tokenizer: Path) -> Encoder:
    """Loaded once in a process, and again if its files change."""
    with _loading:
        return _loaded(network, tokenizer, network.stat().st_ctime_ns, tokenizer.stat().st_ctime_ns)


def on_all_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """onnxruntime releases the interpreter's lock, so threads are enough."""
    if len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, items))


@lru_cache(maxsize=6)
def _loaded(network: Path, tokenizer: Path, *stamps: int) -> Encoder:
    return Encoder(network, tokenizer)


def _load_tokenizer(file: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()


def _load_session(network: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # The fused kernel for a sum and its normalisation is slower on a CPU than the two apart.
    return onnxruntime.InferenceSession(
        str(network), options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
