"""The whole network beside llama.cpp, on random weights that are stored as a published SmolLM3 file stores them."""

import json
import subprocess
import sys
from threading import Event

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant

from strut.models.local.cpu.attention import PAGE
from strut.models.local.cpu.gguf_file import GgufFile
from strut.models.local.cpu.kernel_runner import aligned
from strut.models.local.cpu.network import Network
from strut.models.local.cpu.self_check import best_instructions

WORDS, WIDTH, INNER, LAYERS, WINDOW = 512, 256, 512, 5, 256
UNROTATED = 3
TEXT = np.random.default_rng(0).integers(0, WORDS, 150).tolist()
LLAMA_CPP = """
import json, os, sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.hostnames, params.n_ctx, params.offline = sys.argv[1], [f"{os.getpid()}.sock"], 256, True
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
server = xllamacpp.Server(params)
reply = server.handle_completions({"prompt": json.loads(sys.argv[2]), "n_predict": 1, "n_probs": 30, "temperature": 0})
print(json.dumps({top["id"]: top["logprob"] for top in reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]}), flush=True)
os._exit(0)
"""


def write_model(path, architecture):
    random, writer = np.random.default_rng(1), gguf.GGUFWriter(path, architecture)
    writer.add_block_count(LAYERS)
    writer.add_context_length(WINDOW)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(INNER)
    writer.add_head_count(4)
    writer.add_head_count_kv(2)
    writer.add_layer_norm_rms_eps(1e-6)
    writer.add_rope_freq_base(5e3)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list([f"w{number}" for number in range(WORDS)])
    writer.add_token_merges(["w 1"])

    # The `gguf` package can't round to Q6_K, so these blocks are random bytes with a sensible scale.
    embeddings = random.integers(0, 256, (WORDS, 210), np.uint8)
    embeddings[:, -2:] = np.float16([1e-4]).view(np.uint8)
    writer.add_tensor("token_embd.weight", embeddings, raw_dtype=Quant.Q6_K)
    shapes = dict.fromkeys(["attn_q", "attn_output"], (WIDTH, WIDTH)) | {"ffn_down": (WIDTH, INNER)}
    shapes |= dict.fromkeys(["attn_k", "attn_v"], (WIDTH // 2, WIDTH)) | dict.fromkeys(
        ["ffn_gate", "ffn_up"], (INNER, WIDTH)
    )
    for layer in range(LAYERS):
        for name, shape in shapes.items():
            kind = Quant.Q4_1 if (layer, name) == (0, "ffn_down") else Quant.Q4_0
            weights = random.standard_normal(shape, np.float32) / np.float32(np.sqrt(shape[1]))
            if (layer, name) == (UNROTATED, "attn_output"):
                weights *= 8  # An average over many tokens would add little.
            writer.add_tensor(f"blk.{layer}.{name}.weight", gguf.quantize(weights, kind), raw_dtype=kind)
    for name in ["output", *(f"blk.{layer}.{part}" for layer in range(LAYERS) for part in ("attn", "ffn"))]:
        writer.add_tensor(f"{name}_norm.weight", random.uniform(0.5, 1.5, WIDTH).astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def last_logits(path, cuts, threads):
    network = Network(GgufFile(path), best_instructions(), WINDOW, threads)
    memory = aligned((WINDOW // PAGE, *network.page_shape), np.float16)
    for start, stop in zip([0, *cuts], [*cuts, len(TEXT)], strict=True):
        wanted = min(3, stop - start) if stop == len(TEXT) else 0
        network.read(TEXT[start:stop], start, [page.ctypes.data for page in memory], wanted, Event())
    return network.logits[wanted - 1], network.exact_logits(wanted - 1, range(WORDS))


def test_log_probabilities_are_those_of_llama_cpp(tmp_path):
    """The two architectures differ only in whether one layer is rotated, which shows how small an error is seen."""
    paths = [write_model(tmp_path / f"{name}.gguf", name) for name in ("smollm3", "llama")]
    ours = [last_logits(path, [], threads=1) for path in paths]
    for path, (rough, exact), (_, other) in zip(paths, ours, ours[::-1], strict=True):
        printed = subprocess.check_output([sys.executable, "-c", LLAMA_CPP, path, json.dumps(TEXT)], cwd=tmp_path)
        expected = {int(token): value for token, value in json.loads(printed).items()}
        assert distance(exact, expected) < 0.1 < distance(other, expected)
        assert (rough - exact).std() < 0.15 * exact.std()


def distance(logits, expected):
    return np.abs((logits - np.log(np.exp(logits).sum()))[list(expected)] - list(expected.values())).mean()


def test_logits_do_not_depend_on_batches_or_threads(tmp_path):
    path = write_model(tmp_path / "random.gguf", "smollm3")
    assert np.array_equal(last_logits(path, [], threads=1), last_logits(path, [1, 40, 47, 149], threads=4))
