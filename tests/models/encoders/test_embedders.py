"""The `embedder` setting: built-in models, a folder and a server."""

import json
import struct
import zlib
from unittest.mock import Mock

import numpy as np
import pytest

from strut import Strut, StrutError
from strut.base.config.settings import Settings, load_settings
from strut.base.folders import user_config
from strut.base.progress import Notice, ignore
from strut.models.encoders.built_in import EMBEDDERS, RERANKER
from strut.models.encoders.embedder_choice import load_embedder
from strut.models.encoders.encoder import _load_session
from strut.models.encoders.onnx_builder import Graph
from tests.conftest import MODELS
from tests.support.files import write
from tests.support.http import LoopbackServer

PAIRS = [
    ("Who approves travel expenses?", "A manager must sign off on the cost of each trip."),
    ("The cache holds ten entries.", "There is room for 10 items in the cache."),
    ("Bees pollinate apple trees.", "Orchards depend on insects to carry pollen."),
]
EMBEDDING_ROWS = {"word": 30522, "position": 512, "token_type": 2}
SECRET = "hunter2-correct-horse-battery"


def built_in(name):
    return load_embedder(Settings(embedder=name, models_dir=MODELS), MODELS, ignore)


@pytest.mark.parametrize("name", EMBEDDERS)
def test_every_built_in_embedder_has_the_same_scale(name):
    ours, theirs = (built_in(name).embed(side) for side in zip(*PAIRS, strict=True))
    cosines = ours @ theirs.T
    assert abs(cosines[~np.eye(3, dtype=bool)]).max() < 0.2 < 0.35 < cosines.diagonal().min()


def test_the_multilingual_embedder_finds_a_text_in_another_language():
    passages = ["出張の費用は上司が承認します。", "Der Zwischenspeicher fasst zehn Einträge.", "Пчёлы опыляют яблони."]
    embedder = built_in("multilingual")
    cosines = embedder.embed([question for question, _ in PAIRS]) @ embedder.embed(passages, as_passages=True).T
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2]


def test_the_default_embedder_stays_close_to_the_unquantised_model():
    """The text is longer than the reach of its local attention."""
    (vector,) = built_in("english").model.vectors([" ".join(f"Valve {n} opens at {3 * n} bar." for n in range(30))])
    assert vector[:8].tolist() == pytest.approx([0.36, -0.29, -0.76, 0.53, 0.68, -0.25, 0.26, -0.13], abs=0.12)


def test_the_largest_products_do_not_overflow_on_any_processor(tmp_path):
    with (tmp_path / "weights").open("wb") as weights:
        graph, ones = Graph(weights), np.ones((64, 64), np.float32)
        graph.save(tmp_path / "graph", ["ids"], graph.linear(graph.lookup(ones, "ids"), ones, 0 * ones[0]))
    (product,) = _load_session(tmp_path / "graph").run(None, {"ids": np.zeros((1, 4), np.int64)})
    assert product == pytest.approx(64, rel=1e-3)


def test_an_unknown_embedder_is_refused_with_the_choices(cli, notes, monkeypatch):
    monkeypatch.setenv("STRUT_EMBEDDER", "multilingal")
    assert "STRUT_EMBEDDER is 'multilingal'" in (error := cli("index", notes).error)
    assert "multilingual" in error


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        RuntimeError("can't start new thread"),
        Exception("[ONNXRuntimeError] : 1 : FAIL : std::bad_alloc"),
    ],
    ids=["Python", "a thread", "onnxruntime"],
)
def test_a_lack_of_memory_is_named_and_no_model_is_called_damaged(cli, notes, monkeypatch, error):
    monkeypatch.setattr("strut.models.encoders.encoder.load_files", Mock(side_effect=error))
    assert "ran out of memory" in cli("index", notes).error


def tiny_model(folder, seed=0, **config):
    """A BERT of one layer with random weights. Texts that share words are still near each other."""
    shapes = {f"embeddings.{name}_embeddings": (rows, 32) for name, rows in EMBEDDING_ROWS.items()}
    dense = ("self.query", "self.key", "self.value", "output.dense")
    shapes |= {f"encoder.layer.0.attention.{name}": (32, 32) for name in dense}
    shapes |= {"encoder.layer.0.intermediate.dense": (64, 32), "encoder.layer.0.output.dense": (32, 64)}
    draw = np.random.default_rng(seed)
    tensors = {name: draw.normal(0, 1 if "word" in name else 0.02, shape) for name, shape in shapes.items()}
    norms = ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output")
    tensors |= {f"{name}.LayerNorm": np.ones(32) for name in norms}
    header, data = {}, b""
    for name, tensor in tensors.items():
        offsets = [len(data), len(data := data + tensor.astype("<f2").tobytes())]
        header[f"{name}.weight"] = {"dtype": "F16", "shape": tensor.shape, "data_offsets": offsets}
    usual = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
    write(folder, {"config.json": json.dumps(usual | sizes | config)})
    (folder / "tokenizer.json").write_bytes((RERANKER.folder(MODELS) / "tokenizer.json").read_bytes())
    (folder / "model.safetensors").write_bytes(
        struct.pack("<Q", len(head := json.dumps(header).encode())) + head + data
    )
    return folder


@pytest.fixture
def in_folder(workspace, tmp_path):
    return lambda: load_embedder(Settings(embedder="model", models_dir=tmp_path / "models"), workspace, ignore)


def test_a_folders_model_is_converted_elsewhere_and_known_by_its_vectors(workspace, in_folder):
    folder = tiny_model(workspace / "model")
    files, first = sorted(folder.iterdir()), in_folder()
    assert (first.embed(["red fox"]) @ first.embed(["tax law", "a red fox"]).T).argmax() == 1
    assert sorted(folder.iterdir()) == files
    tiny_model(folder)
    assert in_folder().identity == first.identity
    tiny_model(folder, seed=1)
    assert in_folder().identity != first.identity


def test_a_folders_pooling_and_prompts_are_followed(workspace, in_folder):
    folder = tiny_model(workspace / "model")
    plain = in_folder().model
    write(folder, {"config_sentence_transformers.json": '{"prompts": {"query": "ask: ", "document": "doc: "}}'})
    prompted = in_folder().model
    assert np.array_equal(prompted.vectors(["fox"]), plain.vectors(["ask: fox"]))
    assert np.array_equal(prompted.vectors(["fox"], as_passages=True), plain.vectors(["doc: fox"]))
    write(folder, {"1_Pooling/config.json": '{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}'})
    states = plain.encoder.run(plain.encoder.encode("ask: fox").ids)
    assert in_folder().model.vectors(["fox"])[0] == pytest.approx(states[0], abs=0.01)


@pytest.mark.parametrize(
    ("files", "config", "cause"),
    [
        ({}, {"model_type": "mpnet"}, "whose model_type is mpnet"),
        ({}, {"hidden_act": "relu"}, "whose hidden_act is relu"),
        ({"model.safetensors": "version https://git-lfs.github.com/spec/v1"}, {}, "can't be used"),
        ({"model.onnx": "not a network"}, {}, "can't be used"),
        ({"1_Pooling/config.json": '{"pooling_mode_max_tokens": true}'}, {}, "max pooling"),
        ({"modules.json": '[{"type": "sentence_transformers.models.Dense"}]'}, {}, "a dense layer"),
    ],
)
def test_a_model_that_would_run_wrongly_is_refused(workspace, in_folder, files, config, cause):
    write(tiny_model(workspace / "model", **config), files)
    with pytest.raises(StrutError, match=cause):
        in_folder()


def test_a_reranker_is_not_taken_for_an_embedder(workspace, in_folder):
    (workspace / "model").symlink_to(RERANKER.folder(MODELS))
    with pytest.raises(StrutError, match="gives scores"):
        in_folder()


class EmbeddingsServer(LoopbackServer):
    """Both protocols. A vector is a large shared offset, and a random vector for each word."""

    def __init__(self):
        self.texts, self.seed, self.longest, self.shown, self.spoil = [], 0, 10_000, {}, lambda vectors: vectors

    def vector(self, text):
        words = text.lower().replace("?", "").split()
        draws = (np.random.default_rng([self.seed, zlib.crc32(word.encode())]) for word in words)
        return (2 + sum(draw.standard_normal(100) for draw in draws) / len(words) ** 0.5).tolist()

    def handle(self, exchange):
        texts = json.loads(exchange.rfile.read(int(exchange.headers["Content-Length"]))).get("input", [])
        self.texts += texts
        status, vectors = 200, self.spoil(list(map(self.vector, texts)))
        reply = {
            "/api/show": self.shown,
            "/api/embed": {"embeddings": vectors},
            "/v1/embeddings": {"data": [{"index": at, "embedding": row} for at, row in enumerate(vectors)][::-1]},
        }[exchange.path]
        if any(len(text) > self.longest for text in texts):
            status, reply = 500, {"error": {"message": "input is too large to process"}}
        exchange.begin(status, {"Content-Type": "application/json"})
        exchange.wfile.write(json.dumps(reply).encode())


@pytest.fixture
def served(monkeypatch, tmp_path):
    with EmbeddingsServer() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("STRUT_MODELS_DIR", str(tmp_path / "models"))
        yield server


@pytest.mark.parametrize("spec", ["ollama:tiny", "openai:tiny"])
def test_a_server_embeds_with_secrets_masked_and_nothing_downloaded(
    cli, workspace, served, monkeypatch, tmp_path, spec
):
    monkeypatch.setenv("STRUT_EMBEDDER", spec)
    documents = {"a.md": f"The falcon logs in with {SECRET} daily.", "b.md": "A heron waits.", "c.md": "Owls sleep."}
    write(workspace, {".env": f"PASSWORD={SECRET}\n"})
    assert "Sending" not in cli("index", write(workspace / "birds", documents)).err
    assert cli("search", f"falcon {SECRET}", "--json").json["hits"][0]["document"] == "a.md"
    assert sum("falcon" in text for text in served.texts) == 2
    assert SECRET not in "".join(served.texts)
    assert [folder.name for folder in (tmp_path / "models").iterdir()] == ["embedders"]


@pytest.mark.parametrize(
    ("spec", "shown", "destination"),
    [
        ("openai:text-embedding-3-small", {}, "OpenAI"),
        ("ollama:copy", {"remote_host": "https://ollama.com"}, "ollama.com"),
    ],
)
def test_a_hosted_embedder_is_announced_before_any_text_is_sent(workspace, notes, served, spec, shown, destination):
    served.shown, notices = shown, []

    def watch(update):
        if isinstance(update, Notice):
            notices.append((update.text, len(served.texts)))

    with Strut(workspace, embedder=spec, watch=watch) as strut:
        strut.index(notes)
    assert notices == [(f"Sending your text to {destination} ({spec}).", 0)]


def test_a_hosted_embedder_stops_at_max_usd_and_the_next_command_pays_only_for_the_rest(
    cli, workspace, served, monkeypatch
):
    """At $0.02 for a million tokens, the limit is 7,500 of them."""
    monkeypatch.setenv("STRUT_EMBEDDER", "openai:text-embedding-3-small")
    birds = write(workspace / "birds", {f"{number}.md": f"Falcon {number} {'flies ' * 100}" for number in range(100)})
    assert "--max-usd 0.00015" in cli("index", birds, "--max-usd", 0.00015).error
    assert 0 < sum("Falcon" in text for text in served.texts) < 60
    assert cli("index", birds).status == 0
    assert 100 <= sum("Falcon" in text for text in served.texts) <= 100 + 48


def test_a_local_server_is_free_unless_it_is_given_a_price(cli, notes, served, monkeypatch):
    monkeypatch.setenv("STRUT_EMBEDDER", "ollama:tiny")
    monkeypatch.setenv("STRUT_MAX_USD", "0")
    assert cli("index", notes).status == 0
    write(user_config().parent, {user_config().name: '[prices]\n"ollama:tiny" = [1, 0]'})
    assert "--max-usd 0." in cli("search", "cache").error


def test_an_evaluation_uses_the_projects_embedder_and_announces_a_hosted_one(cli, workspace, notes, served):
    hosted = "openai:text-embedding-3-small"
    write(user_config().parent, {user_config().name: f'embedder = "{hosted}"'})
    tiny_model(workspace / "model")
    cases = "- {search: cache, paths: notes, relevant: cache.md}"
    write(workspace, {".strut/config.toml": 'embedder = "model"', "cases.yml": cases})
    cli("trust")
    local = cli("eval", "cases.yml")
    assert (local.status, served.texts, "Sending" in local.err) == (0, [], False)
    compared = cli("eval", "cases.yml", "--against", f"embedder={hosted}")
    assert (compared.status, compared.err.count("Sending your text to OpenAI"), "cache" in served.texts) == (0, 1, True)


def test_another_model_behind_the_same_name_embeds_the_index_again(cli, notes, served, monkeypatch):
    monkeypatch.setenv("STRUT_EMBEDDER", "openai:whatever-is-loaded")
    cli("index", notes)
    before = cli("search", "cache", "--json")
    assert "embedded again" not in before.err
    served.seed = 1
    after = cli("search", "cache", "--json")
    assert "embedded again" in after.err
    assert after.json["hits"][0]["chash"] == before.json["hits"][0]["chash"]


def test_only_the_text_that_a_server_finds_too_long_is_shortened(workspace, served):
    served.longest, texts = 700, ["alpha " * 100 + "beta", "gamma delta " * 400, ""]
    model = load_embedder(load_settings(workspace, {"embedder": "openai:tiny"}), workspace, ignore).model
    expected = [served.vector(text) for text in (texts[0], texts[1][:500], ".")]
    assert model.vectors(texts) == pytest.approx(np.array(expected), abs=1e-4)


@pytest.mark.parametrize(
    "spoil", [lambda rows: rows[1:], lambda rows: [[None]] * len(rows), lambda rows: [[]] * len(rows)]
)
def test_a_reply_without_a_vector_for_each_text_is_an_error(cli, notes, served, monkeypatch, spoil):
    monkeypatch.setenv("STRUT_EMBEDDER", "ollama:tiny")
    served.spoil = spoil
    assert "did not give one vector for each text" in cli("index", notes).error


def test_an_untrusted_project_can_only_keep_text_from_a_server(workspace):
    def chosen(users, projects):
        write(user_config().parent, {user_config().name: f'embedder = "{users}"'})
        write(workspace, {".strut/config.toml": f'embedder = "{projects}"'})
        return load_settings(workspace, {}).embedder

    assert [chosen("minilm", spec) for spec in ("openai:large", " ollama:tiny", "./model")] == ["minilm"] * 3
    assert chosen("ollama:tiny", "openai:large") == "ollama:tiny"
    assert chosen("openai:large", "./model") == "english"
