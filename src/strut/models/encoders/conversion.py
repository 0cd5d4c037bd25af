"""Converts a publisher's safetensors to an int8 network for onnxruntime: BERT, RoBERTa, DeBERTa-v3 and ModernBERT.

A network reads one text with no padding. Its output is the logits of the model's head, or else the tokens' states.
"""

import json
import re
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from strut.base.errors import InputError
from strut.models.encoders.encoder import LONGEST
from strut.models.encoders.onnx_builder import Floats, Graph
from strut.models.hub.safetensors import tensors_in

IDS, TYPES = "input_ids", "token_type_ids"
_END = 2**31


class _Network:
    assumed: ClassVar[dict[str, tuple[object, ...]]] = {}
    """For the options in `config.json` that the graph does not read, the values that it is right for."""

    def __init__(self, source: Path, config: dict[str, Any], graph: Graph, first_token_only: bool) -> None:
        self.config, self.graph, self.add = config, graph, graph.add
        self.first_token_only = first_token_only
        self.heads, self.width = config["num_attention_heads"], config["hidden_size"]
        self.layers = config["num_hidden_layers"]
        self.tensors = {
            re.sub(r"^(bert|roberta|deberta|model)\.", "", tensor.name): tensor
            for tensor in tensors_in(source / "model.safetensors")
        }
        self.inputs = [IDS]
        self.length = self.add("Shape", IDS, start=1)

    def build(self) -> str:
        raise NotImplementedError

    def weight(self, name: str) -> Floats:
        return self.tensors[f"{name}.weight"].read()

    def bias(self, name: str) -> Floats:
        if f"{name}.bias" in self.tensors:
            return self.tensors[f"{name}.bias"].read()
        return np.zeros(self.tensors[f"{name}.weight"].shape[0], np.float32)

    def linear(self, value: str, *names: str) -> str:
        """Several layers that read the same value run as one."""
        weights, biases = zip(*((self.weight(name), self.bias(name)) for name in names), strict=True)
        return self.graph.linear(value, np.concatenate(weights), np.concatenate(biases))

    def exact_linear(self, value: str, name: str) -> str:
        return self.graph.exact_linear(value, self.weight(name), self.bias(name))

    def normalised(self, value: str, name: str) -> str:
        epsilon = self.config.get("norm_eps") or self.config["layer_norm_eps"]
        return self.add("LayerNormalization", value, self.weight(name), self.bias(name), epsilon=epsilon)

    def needed(self, value: str, layer: int) -> str:
        """After the last attention, the other tokens no longer affect the first."""
        if self.first_token_only and layer == self.layers - 1:
            return self.add("Slice", value, [0], [1], [1])
        return value


class _Bert(_Network):
    assumed = {"hidden_act": ("gelu",), "position_embedding_type": ("absolute", None)}
    projections = ("query", "key", "value")

    def build(self) -> str:
        words = self.graph.lookup(self.weight("embeddings.word_embeddings"), IDS)
        state = self.normalised(self.with_positions(words), "embeddings.LayerNorm")
        for layer in range(self.layers):
            name = f"encoder.layer.{layer}"
            names = [f"{name}.attention.self.{projection}" for projection in self.projections]
            query, key, value = self.graph.add_many("Split", 3, self.linear(state, *names), axis=2)
            attended = self.needed(self.attend(query, key, value, names), layer)
            state = self.added(self.needed(state, layer), attended, f"{name}.attention.output")
            expanded = self.add("Gelu", self.linear(state, f"{name}.intermediate.dense"))
            state = self.added(state, expanded, f"{name}.output")
        if "qa_outputs.weight" in self.tensors:
            return self.exact_linear(state, "qa_outputs")
        if "classifier.weight" in self.tensors:
            return self.exact_linear(self.pooled(self.exact_linear(state, "pooler.dense")), "classifier")
        return state

    def with_positions(self, words: str) -> str:
        first = 0 if self.config["model_type"] == "bert" else self.config["pad_token_id"] + 1
        positions, types = (
            self.weight("embeddings.position_embeddings"),
            self.weight("embeddings.token_type_embeddings"),
        )
        words = self.add("Add", words, self.add("Slice", positions[first : first + LONGEST], [0], self.length))
        self.inputs.append(TYPES)
        return self.add("Add", words, self.add("Gather", types, TYPES))

    def attend(self, query: str, key: str, value: str, names: list[str]) -> str:
        return self.add("MultiHeadAttention", query, key, value, num_heads=self.heads)

    def added(self, state: str, change: str, name: str) -> str:
        return self.normalised(self.add("Add", state, self.linear(change, f"{name}.dense")), f"{name}.LayerNorm")

    def pooled(self, value: str) -> str:
        return self.add("Tanh", value)


class _Deberta(_Bert):
    """Position enters through attention: a query is also matched with the distance to each key, and the reverse."""

    assumed = {
        "hidden_act": ("gelu",),
        "position_biased_input": (False,),
        "share_att_key": (True,),
        "norm_rel_ebd": ("layer_norm",),
        "conv_kernel_size": (0, None),
    }
    projections = ("query_proj", "key_proj", "value_proj")

    def with_positions(self, words: str) -> str:
        return words

    def pooled(self, value: str) -> str:
        return self.add("Gelu", value)

    def attend(self, query: str, key: str, value: str, names: list[str]) -> str:
        scale = (3 * self.width / self.heads) ** -0.5
        from_query = self.by_distance(query, names[1], -1, scale)
        from_key = self.add("Transpose", self.by_distance(key, names[0], 1, scale), perm=[0, 1, 3, 2])
        bias = self.add("Add", from_query, from_key)
        return self.add("MultiHeadAttention", query, key, value, "", "", bias, num_heads=self.heads, scale=scale)

    def by_distance(self, tokens: str, projection: str, sign: int, scale: float) -> str:
        """For each head, row i and column j hold the product of token i with the vector for `sign * (j - i)`."""
        add, length = self.add, self.length
        table = self.weight("encoder.rel_embeddings")
        table = (table - table.mean(axis=1, keepdims=True)) / np.sqrt(table.var(axis=1, keepdims=True) + 1e-7)
        table = table * self.weight("encoder.LayerNorm") + self.bias("encoder.LayerNorm")
        table = scale * (table @ self.weight(projection).T + self.bias(projection))
        table = table.reshape(1, len(table), self.heads, -1).swapaxes(1, 2)
        buckets = self.buckets(sign * np.arange(-LONGEST, LONGEST))
        in_range = add("Slice", buckets, add("Sub", [LONGEST], length), add("Add", [LONGEST], length))
        by_head = add("Transpose", add("Reshape", tokens, [1, -1, self.heads, table.shape[-1]]), perm=[0, 2, 1, 3])
        products = add("FusedMatMul", by_head, add("Gather", table, in_range, axis=2), transB=1)
        # Reading rows of 2n as rows of 2n - 1 shifts each one place further, which turns distances into columns.
        shifted = add("Slice", add("Reshape", products, [1, self.heads, -1]), length, [_END], [2])
        rows = add("Reshape", shifted, add("Concat", [1, self.heads], length, [-1], axis=0))
        return add("Slice", rows, [0], length, [3])

    def buckets(self, distances: Any) -> Any:
        """Near distances have a vector each, and far ones share them on a logarithmic scale."""
        span, furthest = self.config["position_buckets"], self.config["max_position_embeddings"] - 1
        near = span // 2
        far = near + np.ceil(np.log(np.maximum(abs(distances), near) / near) / np.log(furthest / near) * (near - 1))
        buckets = np.where(abs(distances) <= near, distances, np.sign(distances) * far)
        return (span + buckets).clip(0, 2 * span - 1).astype(np.int64)


class _ModernBert(_Network):
    assumed = {"hidden_activation": ("gelu", "silu")}

    def build(self) -> str:
        add, config = self.add, self.config
        state = self.normalised(self.graph.lookup(self.weight("embeddings.tok_embeddings"), IDS), "embeddings.norm")
        distances = abs(np.arange(LONGEST) - np.arange(LONGEST)[:, None])
        mask = np.where(distances <= config["local_attention"] // 2, 0.0, -1e9)[None, None]
        nearby = add("Slice", mask, [0, 0], add("Concat", self.length, self.length, axis=0), [2, 3])
        rotations = {reach: self.rotation(config[f"{reach}_rope_theta"]) for reach in ("global", "local")}
        for layer in range(self.layers):
            name, reach = f"layers.{layer}", "local" if layer % config["global_attn_every_n_layers"] else "global"
            normal = self.normalised(state, f"{name}.attn_norm") if layer else state
            query, key, value = self.graph.add_many("Split", 3, self.linear(normal, f"{name}.attn.Wqkv"), axis=2)
            query, key = (add("RotaryEmbedding", part, [0], *rotations[reach]) for part in (query, key))
            masks = ["", "", nearby] if reach == "local" else []
            attended = self.needed(add("MultiHeadAttention", query, key, value, *masks, num_heads=self.heads), layer)
            state = add("Add", self.needed(state, layer), self.linear(attended, f"{name}.attn.Wo"))
            expanded = self.linear(self.normalised(state, f"{name}.mlp_norm"), f"{name}.mlp.Wi")
            gate, values = self.graph.add_many("Split", 2, expanded, axis=2)
            gate = add("QuickGelu", gate, alpha=1.0) if config["hidden_activation"] == "silu" else add("Gelu", gate)
            state = add("Add", state, self.linear(add("Mul", gate, values), f"{name}.mlp.Wo"))
        return self.normalised(state, "final_norm")

    def rotation(self, theta: float) -> tuple[str, str]:
        size = self.width // self.heads
        angles = np.outer(np.arange(LONGEST), float(theta) ** -(np.arange(0, size, 2) / size))
        return self.graph.constant(np.cos(angles)), self.graph.constant(np.sin(angles))


ARCHITECTURES: dict[str, type[_Network]] = {
    "bert": _Bert,
    "roberta": _Bert,
    "xlm-roberta": _Bert,
    "deberta-v2": _Deberta,
    "modernbert": _ModernBert,
}


def convert(source: Path, target: Path, *, first_token_only: bool) -> None:
    """From `config.json` and `model.safetensors` in `source`. The weights are written beside `target`."""
    config = json.loads((source / "config.json").read_bytes())
    architecture = ARCHITECTURES.get(config.get("model_type"), _Network)
    for option, values in {"model_type": tuple(ARCHITECTURES), **architecture.assumed}.items():
        if config.get(option) not in values:
            raise InputError(
                f"Strut can't convert the model in {source}, whose {option} is {config.get(option)}. "
                "Put its model.onnx there."
            )
    with target.with_suffix(".weights").open("wb") as weights:
        network = architecture(source, config, Graph(weights), first_token_only)
        network.graph.save(target, network.inputs, network.build())
