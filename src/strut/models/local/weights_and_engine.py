"""An embedded model as the user names it: its weights, and the engine that runs them."""

from pathlib import Path

from strut.base.errors import InputError
from strut.base.progress import Report
from strut.base.safe_text import listed
from strut.models.hub.known_models import (
    DEFAULT_LANGUAGE_MODEL,
    LANGUAGE_MODELS,
    language_model_file,
)
from strut.models.local.cpu.instructions import supported_instructions
from strut.workers import cores

LLAMA_CPP = "strut.models.local.llama_cpp:LlamaCpp"
FASTEST = "strut.models.local.fastest_engine:fastest_engine"
BYTES_A_CORE_SECOND = {LLAMA_CPP: 2e10, FASTEST: 7e10}
"""Roughly, on a CPU: each token read takes a pass over all the weights."""


class LocalModel:
    def __init__(self, name: str, models_dir: Path) -> None:
        self._model = _resolve(name or DEFAULT_LANGUAGE_MODEL)
        self._models_dir = models_dir
        self.name = str(self._model)
        self.engine = FASTEST if _suits_cpu_engine(self._model) else LLAMA_CPP
        self.path = self._model if isinstance(self._model, Path) else language_model_file(self._model, models_dir)

    @property
    def is_on_disk(self) -> bool:
        return self.path.exists()

    @property
    def identity(self) -> str:
        """Differs whenever the same request could get another reply."""
        if isinstance(self._model, str):
            return f"{self._model} on the CPU engine" if self.engine == FASTEST else self._model
        status = self.path.stat()
        return f"{self._model} {status.st_size} {status.st_mtime_ns}"

    @property
    def size(self) -> int:
        """About how many bytes the weights have."""
        return self.path.stat().st_size if isinstance(self._model, Path) else int(LANGUAGE_MODELS[self._model].size)

    @property
    def tokens_per_second(self) -> float:
        return cores() * BYTES_A_CORE_SECOND[self.engine] / max(self.size, 1)

    def fetch(self, report: Report) -> Path:
        from strut.models.hub.fetching import fetch_language_model

        if isinstance(self._model, Path):
            return self._model
        return fetch_language_model(self._model, self._models_dir, report)


def _suits_cpu_engine(model: str | Path) -> bool:
    """A user's own file may have any architecture and tokenizer, so it is left to llama.cpp."""
    return isinstance(model, str) and LANGUAGE_MODELS[model].quantisation == "Q4_0" and bool(supported_instructions())


def _resolve(name: str) -> str | Path:
    if name.lower().endswith(".gguf"):
        if not (file := Path(name).expanduser().resolve()).is_file():
            raise InputError(f"There is no model file {name}. Check the path.")
        return file
    if (short := name.lower().rpartition("/")[2].removesuffix("-instruct")) not in LANGUAGE_MODELS:
        raise InputError(f"There is no embedded model {name}. Use {listed([*LANGUAGE_MODELS, 'a .gguf file'], 'or')}.")
    return short
