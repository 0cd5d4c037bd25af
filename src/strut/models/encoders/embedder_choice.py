"""Turns the `embedder` setting into an embedder: a built-in name, a folder, `ollama:NAME` or `openai:NAME`."""

import hashlib
from dataclasses import replace
from pathlib import Path

from strut.base.config.settings import Settings
from strut.base.config.stricter_settings import DEFAULT_EMBEDDER, EMBEDDING_SERVERS
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.models.encoders.built_in import EMBEDDERS, BuiltInEncoder
from strut.models.encoders.centring import Centre
from strut.models.encoders.embedder import Embedder, EmbeddingModel, LocalEmbeddingModel

MEASURED = "embedders"
"""The folder, among the models, for what is measured or converted from an embedder that is not built in."""


def is_server(spec: str) -> bool:
    return spec.startswith(EMBEDDING_SERVERS)


def on_this_machine(settings: Settings) -> Settings:
    """For work that may not go to a server."""
    return replace(settings, embedder=DEFAULT_EMBEDDER) if is_server(settings.embedder) else settings


def built_in_embedder(settings: Settings) -> BuiltInEncoder | None:
    """The built-in embedder that these settings would download, if any."""
    return EMBEDDERS.get(on_this_machine(settings).embedder)


def load_embedder(settings: Settings, workspace: Path, report: Report) -> Embedder:
    """A built-in one is fetched if it is not on disk. A folder's path may be relative to the workspace."""
    spec, models_dir = settings.embedder, settings.models_dir
    if built_in := EMBEDDERS.get(spec):
        model = LocalEmbeddingModel(built_in.load(models_dir, report), slice(None))
        centre = Centre.of(model.vectors, built_in.folder(models_dir) / "centre.json")
        return Embedder(spec, built_in.identity, model, centre, built_in.reads_gist)
    if is_server(spec):
        from strut.models.encoders.embedding_server import EmbeddingServer

        server = EmbeddingServer.connect(spec, settings, workspace, report)
        return _measured(spec, server, models_dir / MEASURED / _digest(f"{server.address} {spec}".encode()))
    if (folder := (workspace / Path(spec).expanduser()).resolve()).is_dir():
        from strut.models.encoders.embedder_folder import load_folder, stamp

        cache = models_dir / MEASURED / _digest(stamp(folder).encode())
        return _measured(str(folder), load_folder(folder, cache, report), cache)
    raise InputError(
        f"{settings.origins.get('embedder', 'embedder')} is {spec!r}, which names no embedder. "
        f"Use {', '.join(EMBEDDERS)}, the folder of a model, ollama:NAME or openai:NAME."
    )


def _measured(spec: str, model: EmbeddingModel, cache: Path) -> Embedder:
    """It is identified by its vectors, since another model can be put behind the same name."""
    centre = Centre.of(model.vectors, cache / "centre.json", repeatable=not is_server(spec))
    return Embedder(spec, _digest(centre.mean.tobytes()), model, centre)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
