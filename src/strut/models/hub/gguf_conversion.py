"""Turn a publisher's safetensors into a GGUF file, for when no GGUF can be downloaded.

Covers the Llama family with a byte-pair tokenizer. One slab of one tensor is in memory at a time.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant
from numpy.typing import NDArray

from strut.models.hub.safetensors import Tensor, tensors_in

ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}


def convert(
    source: Path, target: Path, *, weights: str, pretokenizer: str, advance: Callable[[int, int], None]
) -> None:
    """Write the model in the folder `source` to `target`, its matrices quantised as `weights`."""
    config = _json(source / "config.json")
    architecture = ARCHITECTURES[config["model_type"]]
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = [tensor for file in sorted(source.glob("*.safetensors")) for tensor in tensors_in(file)]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _describe_network(writer, config)
    _describe_tokenizer(writer, source, config, pretokenizer)
    for tensor in tensors:
        quant = _precision(tensor, Quant[weights])
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, quant)
        name = names.get_name(tensor.name, try_suffixes=(".weight",)) or tensor.name
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), quant)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, tensor in enumerate(tensors, 1):
            quant = _precision(tensor, Quant[weights])
            data = np.concatenate([gguf.quantize(slab, quant) for slab in tensor.slabs()])
            if count := heads.get(tensor.name.split(".")[-2]):
                data = _interleave_rotary(data, count)
            writer.write_tensor_data(data)
            advance(done, len(tensors))
    finally:
        writer.close()


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes())


def _precision(tensor: Tensor, weights: Quant) -> Quant:
    if len(tensor.shape) == 1:
        return Quant.F32
    return Quant.Q8_0 if "embed_tokens" in tensor.name or "lm_head" in tensor.name else weights


def _interleave_rotary(rows: NDArray[Any], heads: int) -> NDArray[Any]:
    """Transformers keeps each head's two rotary halves apart; llama.cpp wants them in pairs."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any], pretokenizer: str) -> None:
    tokenizer = _json(source / "tokenizer.json")
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for token, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = token, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pretokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = source / "chat_template.jinja"
    writer.add_chat_template(
        template.read_text("utf-8") if template.exists() else _json(source / "tokenizer_config.json")["chat_template"]
    )
