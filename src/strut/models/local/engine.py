"""The `Engine` protocol: what runs a language model's weights, inside the model process."""

from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Protocol

from strut.models.llm.messages import Reply, Request
from strut.models.llm.provider import Show


@dataclass(frozen=True)
class EngineOptions:
    engine: str
    """The engine's class or a function that makes one, as `module:name`. Only the model process imports it."""
    path: Path
    """The weights: a file or a folder."""
    window: int
    threads: int
    cache_folder: Path
    """Where the engine may save what it has read. `forget` empties it."""


def prompt_cache_folder(models_dir: Path) -> Path:
    return models_dir / "openings"


class Engine(Protocol):
    """Is given one request at a time, from a thread that is not the main one.

    The working folder is private. A file there whose name starts with the process id and a dot is removed at the end.
    """

    description: str
    """For `doctor`: the library, and the processor's instructions or the GPU that it uses."""

    def __init__(self, options: EngineOptions) -> None:
        """Load the model, or raise a `ModelError` that says why not."""

    def complete(self, request: Request, show: Show, cancelled: Event) -> Reply:
        """Raises `ContextOverflow` rather than cut the request, and `Cancelled` soon after `cancelled` is set.

        A request has no tools and no images. Of `json_schema`, `grammar` and `labels` it has at most one.
        """
