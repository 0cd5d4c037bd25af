"""An embedding model in a folder of the user's, laid out as sentence-transformers saves one."""

import json
from pathlib import Path
from typing import Any

from strut.base.errors import InputError, StrutError, is_out_of_memory
from strut.base.locks import file_lock
from strut.base.progress import Notice, Report
from strut.base.safe_text import one_line
from strut.models.encoders.built_in import CONVERSION_VERSION
from strut.models.encoders.embedder import LocalEmbeddingModel
from strut.models.encoders.encoder import LONGEST, NETWORK, TOKENIZER, load_files

PUBLISHED = ("model.onnx", "onnx/model.onnx", "model_quantized.onnx", "onnx/model_quantized.onnx")
WEIGHTS = "model.safetensors"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
FEWEST_DIMENSIONS = 8
_TOKENS = {"cls": slice(1), "mean": slice(None), "lasttoken": slice(-1, None)}


def stamp(folder: Path) -> str:
    """Changes when any of the model's files does."""
    names = (*PUBLISHED, WEIGHTS, TOKENIZER, POOLING, PROMPTS, "config.json")
    stats = {name: (folder / name).stat() for name in names if (folder / name).exists()}
    return repr(
        [CONVERSION_VERSION, str(folder), *((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items())]
    )


def load_folder(folder: Path, cache: Path, report: Report) -> LocalEmbeddingModel:
    """The folder is only read. Safetensors are converted into `cache`."""
    network = next((folder / name for name in PUBLISHED if (folder / name).is_file()), None)
    if not (folder / TOKENIZER).is_file() or not (network or (folder / WEIGHTS).is_file()):
        raise InputError(
            f"{folder} holds no embedding model. It needs {TOKENIZER}, and {NETWORK} or else {WEIGHTS} with config.json."
        )
    try:
        pooling, prompts = _pooling(folder), _options(folder / PROMPTS).get("prompts") or {}
        network = network or _converted(folder, cache, report, first_token_only=pooling == "cls")
        model = LocalEmbeddingModel(
            load_files(network, folder / TOKENIZER),
            _TOKENS[pooling],
            min(_options(folder / "sentence_bert_config.json").get("max_seq_length") or LONGEST, LONGEST),
            prompts.get("query") or "",
            prompts.get("document") or prompts.get("passage") or "",
        )
        _, dimensions = model.vectors(["a test"]).shape
    except Exception as error:
        if isinstance(error, StrutError | OSError | ImportError) or is_out_of_memory(error):
            raise
        cause = one_line(f"{type(error).__name__}: {error}")[:200]
        raise InputError(f"The embedding model in {folder} can't be used ({cause}). Check its files.") from error
    if dimensions < FEWEST_DIMENSIONS:
        raise InputError(f"The model in {folder} gives scores, not vectors. Name an embedding model.")
    return model


def _options(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.exists() else {}


def _pooling(folder: Path) -> str:
    """Older files have a switch for each mode, such as `pooling_mode_cls_token`, and newer ones name the mode."""
    options = _options(folder / POOLING)
    switched_on = [key.split("_")[2] for key, value in options.items() if key.startswith("pooling_mode_") and value]
    mode: str = options.get("pooling_mode") or "+".join(switched_on) or "mean"
    further = [step["type"] for step in _options(folder / "modules.json") if step["type"].endswith("Dense")]
    if mode not in _TOKENS or further:
        raise InputError(
            f"The model in {folder} uses {'a dense layer after pooling' if further else f'{mode} pooling'}, "
            "which Strut can't run. Serve it, and name it as ollama:NAME or openai:NAME."
        )
    return mode


def _converted(folder: Path, cache: Path, report: Report, *, first_token_only: bool) -> Path:
    network = cache / NETWORK
    if not network.exists():
        from strut.models.encoders.conversion import convert

        cache.mkdir(parents=True, exist_ok=True)
        with file_lock(cache / "lock", "another Strut that is converting the same model", report):
            if not network.exists():
                report(Notice(f"Converting {folder} to 8 bits, once, into {cache}."))
                convert(folder, unfinished := network.with_suffix(".part"), first_token_only=first_token_only)
                unfinished.replace(network)
    return network
