"""The language models that Strut can download by name. Every question imports this, so it loads no HTTP client."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    revision: str = "main"
    sha256: str | None = None

    @property
    def url(self) -> str:
        hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
        return f"{hub}/{self.repository}/resolve/{self.revision}/{self.name}"


@dataclass(frozen=True)
class Weights:
    repository: str
    """The publisher's safetensors, which are converted if there is no `published` GGUF or it can't be had."""
    quantisation: str
    pretokenizer: str
    size: float
    """About how many bytes the GGUF file has."""
    published: HubFile | None = None


LANGUAGE_MODELS = {
    "smollm3-3b": Weights(
        "HuggingFaceTB/SmolLM3-3B",
        "Q4_0",
        "smaug-bpe",
        1.8e9,
        HubFile(
            "bartowski/HuggingFaceTB_SmolLM3-3B-GGUF",
            "HuggingFaceTB_SmolLM3-3B-Q4_0.gguf",
            revision="86b3536ed1ca0dcb4716745642db4e6804bf3d32",
            sha256="1e0e56d458e6b6d5ea18d0e5fe598cca252450308f1648afab49984fceae47da",
        ),
    ),
    "smollm2-1.7b": Weights("HuggingFaceTB/SmolLM2-1.7B-Instruct", "Q4_0", "smollm", 1e9),
    "smollm2-360m": Weights("HuggingFaceTB/SmolLM2-360M-Instruct", "Q8_0", "smollm", 3.9e8),
    "smollm2-135m": Weights("HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0", "smollm", 1.4e8),
}
DEFAULT_LANGUAGE_MODEL = "smollm3-3b"


def language_model_file(name: str, models_dir: Path) -> Path:
    return models_dir / f"{name}.gguf"
