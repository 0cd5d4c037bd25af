"""Say how much there is to download in all, before the first model is fetched."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from strut.base.config.settings import Settings
from strut.base.errors import InputError
from strut.base.progress import DownloadNotice, Notice, ProgressUpdate

if TYPE_CHECKING:
    from strut.journal import RunState, Watch


def stating_total(watch: Watch, missing_sizes: Callable[[], list[int]]) -> Watch:
    is_stated = False

    def watch_for_download(update: RunState | ProgressUpdate) -> None:
        nonlocal is_stated
        if isinstance(update, DownloadNotice) and not is_stated:
            from strut.models.hub.download import in_units

            is_stated = True
            if len(sizes := missing_sizes()) > 1:
                total = f"{len(sizes)} models to download, {in_units(sum(sizes))} in all"
                watch(Notice(f"Strut has {total}. Each is fetched when it is first needed."))
        watch(update)

    return watch_for_download


def missing_sizes(settings: Settings, spec: str, *, with_spans: bool) -> list[int]:
    """The bytes of each model that is not on disk, of those that the main model `spec` is used with."""
    from strut.models.encoders.built_in import ENTAILMENT, RERANKER, SPANS
    from strut.models.encoders.embedder_choice import built_in_embedder
    from strut.models.local.weights_and_engine import LocalModel

    encoders = [built_in_embedder(settings), RERANKER, ENTAILMENT, SPANS if with_spans else None]
    sizes = [encoder.size for encoder in encoders if encoder and not encoder.is_on_disk(settings.models_dir)]
    kind, _, name = spec.partition(":")
    with suppress(InputError):
        if kind == "embedded" and not (model := LocalModel(name, settings.models_dir)).is_on_disk:
            sizes.append(model.size)
    return sizes
