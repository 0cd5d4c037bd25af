"""The models that the settings name, reused from run to run, and the gateways to them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from strut.base.config.settings import Settings
from strut.base.errors import InputError, ModelError
from strut.base.progress import Report
from strut.models.decisions import DecisionGateway
from strut.models.decisions.decision_types import Engine
from strut.models.decisions.engines import EmbeddingEngine, TokenOddsEngine
from strut.models.encoders.embedder import Embedder
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.model import Model
from strut.models.llm.provider import Provider
from strut.models.llm.providers import connect
from strut.models.llm.providers.kept_loaded import Resident
from strut.models.llm.providers.on_dask_workers import OnWorkers
from strut.models.llm.turn_routing import ModelSet
from strut.workers import LocalPool, Remote, Workers

NONE = "none"
DECISION_SECONDS = 30


def open_model(spec: str, settings: Settings, provider_for: Callable[[str, Settings], Provider] = connect) -> Model:
    """With the user's overrides for it. Nothing is started, and no server is asked anything."""
    provider = provider_for(spec, settings)
    overrides = settings.models.get(spec) or settings.models.get(provider.spec)
    if overrides and overrides.window:
        # Ollama and the embedded model are told their window.
        provider = provider_for(spec, replace(settings, window=overrides.window))
    return Model(provider, settings, overrides)


class ModelPool:
    def __init__(
        self, settings: Settings, embedder: Callable[[Report], Embedder], workers: Callable[[], Workers] = LocalPool
    ) -> None:
        self._workers = workers
        self._settings = settings
        self._embedder = embedder
        self._models: dict[str, Model] = {}

    def model(self, spec: str) -> Model:
        model = open_model(spec, self._settings, self._provider)
        return self._models.setdefault(model.spec, model)

    def _provider(self, spec: str, settings: Settings) -> Provider:
        if isinstance(workers := self._workers(), Remote):
            # This machine may have no key or endpoint for it.
            return OnWorkers(spec, settings, workers)
        if settings.resident and spec.startswith("embedded"):
            return Resident(spec, settings)
        return connect(spec, settings)

    def gateway(self, spec: str) -> ModelGateway | None:
        """For one turn on the main model `spec`. With `none`, no language model is used, in the cloud or here."""
        if spec == NONE:
            return None
        cloud = self._settings.cloud_model
        spares = [self.model(spare) for spare in self._settings.spare_models]
        return ModelGateway(ModelSet(self.model(spec), spares, None if cloud in {"", NONE} else self.model(cloud)))

    async def decisions(self, main: str) -> DecisionGateway:
        if not self._settings.decision:
            return DecisionGateway(None, off_because=f"{self._settings.origins['decision']} is false")
        with suppress(ModelError):
            if main != NONE and (await self.model(main).profile()).destination:
                return DecisionGateway(None, off_because="the main model is on the cloud tier")
        return DecisionGateway(self.engine)

    @cached_property
    def engine(self) -> Engine:
        kind, _, name = (spec := self._settings.decision_model).partition(":")
        if spec == EmbeddingEngine.spec:
            return EmbeddingEngine(self._embedder)
        if kind == "embedded":
            return TokenOddsEngine(self.model(spec))
        if kind in {"systemone", "ollama"} and name:
            from strut.models.decisions.system_one import SystemOneEngine
            from strut.models.llm.providers import ollama

            return SystemOneEngine(name, ollama.transport(DECISION_SECONDS))
        raise InputError(
            f"{spec!r} names no decision model. Use embedding, embedded[:NAME|FILE.gguf] or systemone:NAME."
        )

    async def close(self) -> None:
        for part in [*self._models.values(), *filter(None, [vars(self).pop("engine", None)])]:
            await part.close()
