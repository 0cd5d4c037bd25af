"""A network of the Llama family, as a list of steps."""

import math
from collections.abc import Sequence
from functools import partial
from threading import Event

import gguf
import numpy as np
from numpy.typing import NDArray

from strut.models.local.cpu import activations, attention
from strut.models.local.cpu.attention import PAGE, Heads
from strut.models.local.cpu.gguf_file import GgufFile
from strut.models.local.cpu.instructions import Instructions
from strut.models.local.cpu.kernel_runner import Batch, Kernel, Program, Runner, Step, aligned
from strut.models.local.cpu.matrices import BATCH, Inputs, Multiply, load_terms

UNROTATED_EVERY = {"llama": math.inf, "smollm3": 4}
"""For each architecture, which layers have no rotary positions."""
LARGEST_GROUP = 256
MOST_WANTED = 16
"""For how many tokens of a batch there can be logits."""

Floats = NDArray[np.float32]


def kernels(instructions: Instructions, heads: Heads, group: int, epsilon: float, window: int) -> dict[str, Kernel]:
    lanes = instructions.lanes
    return {
        "multiply": partial(Multiply, instructions=instructions, group=group),
        "quantise": partial(activations.quantise, lanes=lanes, group=group),
        "normalise": partial(activations.normalise, lanes=lanes, group=group, epsilon=epsilon),
        "swiglu": partial(activations.swiglu, lanes=lanes, group=group),
        "remember": partial(attention.remember, lanes=lanes, heads=heads),
        "attend": partial(attention.attend, lanes=lanes, heads=heads, window=window),
    }


class Network:
    """A token's logits are the same to the bit, however the text was cut into batches and on any number of threads."""

    def __init__(self, file: GgufFile, instructions: Instructions, window: int, threads: int) -> None:
        config = file.config
        layers, width, inner = config["block_count"], config["embedding_length"], config["feed_forward_length"]
        queries = config["attention.head_count"]
        self._heads = heads = Heads(queries, config["attention.head_count_kv"], width // queries)
        self._epsilon = config["attention.layer_norm_rms_epsilon"]
        self._frequencies = config["rope.freq_base"] ** -(np.arange(heads.size) // 2 * 2 / heads.size)
        self._unrotated_every = UNROTATED_EVERY[file.architecture]
        self.page_shape = (layers, heads.keys, heads.page_numbers)
        group = math.gcd(LARGEST_GROUP, width, inner)
        self.runner = Runner(kernels(instructions, heads, group, self._epsilon, window), instructions, threads)

        tensors = file.tensors
        self._embeddings, self._head = tensors["token_embd"], tensors.get("output", tensors["token_embd"])
        head = self.runner.pool.submit(load_terms, self._head, instructions, most=1)
        names = [name for name, tensor in tensors.items() if name.startswith("blk.") and tensor.shape[0] > 1]
        loaded = self.runner.pool.map(lambda name: load_terms(tensors[name], instructions), names)
        self.matrices = dict(zip(names, loaded, strict=True))
        self._norms = {name: tensor.floats() for name, tensor in tensors.items() if name.endswith("_norm")}

        self.inputs = Inputs.empty(max(width, inner))
        self._hidden, self._queries, self._attended = (aligned((BATCH, width), np.float32) for _ in range(3))
        self._keys, self._values = (aligned((BATCH, heads.keys * heads.size), np.float32) for _ in range(2))
        self._gates, self._ups = (aligned((BATCH, inner), np.float32) for _ in range(2))
        self._rotation, self._no_rotation = (aligned((BATCH, 2, heads.size), np.float32) for _ in range(2))
        self._no_rotation[:, 0] = 1
        self._pages = aligned((window // PAGE + 1,), np.int64)
        self.logits = aligned((MOST_WANTED, self._head.shape[0]), np.float32)

        halves = [half(layer) for layer in range(layers) for half in (self._until_remembered, self._after_remembered)]
        self._body = Program(self.runner, [step for half in halves[:-1] for step in half], halves[-1])
        to_logits = head.result()[0].times(self.inputs, self.logits, add=False)
        self._top = Program(self.runner, [self._normalise("output_norm"), to_logits])

    def read(self, tokens: Sequence[int], position: int, pages: Sequence[int], wanted: int, cancelled: Event) -> None:
        """Put at most `BATCH` tokens in the pages at these addresses, which hold the text before `position`.

        `logits` gets a row for each of the last `wanted`. They are rough, since they come from 4-bit weights.
        """
        count = len(tokens)
        self._pages[: len(pages)] = pages
        stored = np.concatenate([self._embeddings.stored_rows(token, 1) for token in tokens])
        self._hidden[:count] = gguf.dequantize(stored, self._embeddings.kind)
        angles = np.outer(np.arange(position, position + count), self._frequencies)
        self._rotation[:count, 0] = np.cos(angles)
        self._rotation[:count, 1] = np.sin(angles) * np.resize([-1, 1], self._heads.size)
        self._body.run(Batch(count, position, count - wanted), cancelled)
        if wanted:
            self._hidden[:wanted] = self._hidden[count - wanted : count]
            self._top.run(Batch(wanted), cancelled)

    def exact_logits(self, row: int, tokens: Sequence[int]) -> Floats:
        """Some of a row of `logits`, from the file's own weights."""
        hidden = self._hidden[row]
        normalised = hidden * self._norms["output_norm"][0] / np.sqrt(np.mean(hidden**2) + self._epsilon)
        stored = np.concatenate([self._head.stored_rows(token, 1) for token in tokens])
        logits: Floats = (gguf.dequantize(stored, self._head.kind) * normalised).sum(axis=1)
        return logits

    def _until_remembered(self, layer: int) -> list[Step]:
        rotation = self._rotation if (layer + 1) % self._unrotated_every else self._no_rotation
        return [
            self._normalise(f"blk.{layer}.attn_norm"),
            *self._multiply(f"blk.{layer}.attn_q", self._queries),
            *self._multiply(f"blk.{layer}.attn_k", self._keys),
            *self._multiply(f"blk.{layer}.attn_v", self._values),
            Step(
                "remember", (self._queries, self._keys, self._values, rotation, self._pages, layer), tasks_per_token=1
            ),
        ]

    def _after_remembered(self, layer: int) -> list[Step]:
        return [
            Step("attend", (self._queries, self._attended, self._pages, layer), tasks_per_token=self._heads.keys),
            self._to_inputs("quantise", self._attended),
            *self._multiply(f"blk.{layer}.attn_output", self._hidden, add=True),
            self._normalise(f"blk.{layer}.ffn_norm"),
            *self._multiply(f"blk.{layer}.ffn_gate", self._gates),
            *self._multiply(f"blk.{layer}.ffn_up", self._ups),
            self._to_inputs("swiglu", self._gates, self._ups),
            *self._multiply(f"blk.{layer}.ffn_down", self._hidden, add=True),
        ]

    def _multiply(self, name: str, outputs: Floats, *, add: bool = False) -> list[Step]:
        return [
            term.times(self.inputs, outputs, add=add or place > 0) for place, term in enumerate(self.matrices[name])
        ]

    def _normalise(self, name: str) -> Step:
        return self._to_inputs("normalise", self._hidden, self._norms[name])

    def _to_inputs(self, kernel: str, *arrays: Floats) -> Step:
        return Step(kernel, (arrays[0].shape[1], *arrays, self.inputs.codes, self.inputs.scales), tasks_per_token=1)
