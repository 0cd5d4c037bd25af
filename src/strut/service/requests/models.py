"""Requests that list, fetch and choose models."""

import shutil
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path

from strut.base.config.settings import Settings, load_settings, save_setting
from strut.base.config.trust import Trust
from strut.base.errors import InputError, ModelError
from strut.base.folders import STATE, user_config
from strut.base.progress import Notice, Report
from strut.models.encoders.built_in import ENTAILMENT, RERANKER, SPANS
from strut.models.encoders.embedder_choice import load_embedder, on_this_machine
from strut.models.hub.known_models import LANGUAGE_MODELS, language_model_file
from strut.models.llm.model_pool import NONE, open_model
from strut.models.llm.profile import ModelProfile
from strut.models.llm.providers import claude_cli, connect, ollama
from strut.models.llm.providers.embedded import Embedded
from strut.models.llm.providers.local_or_cloud import OLLAMA_CLOUD
from strut.models.local.processes import stop_all
from strut.service.dependency_container import Container
from strut.service.download_total import missing_sizes
from strut.service.requests.base import BlockingRequest, Caller, Request

LISTING_SECONDS = 3


@dataclass(frozen=True)
class ProfileInfo:
    """What Strut takes a model to be, and the limits that follow from that."""

    size: str
    """`small` or `large`."""
    window: int | None
    reasoning: str | None
    reply_tokens: int
    tool_output_characters: int
    read_characters: int

    @classmethod
    def of(cls, profile: ModelProfile) -> "ProfileInfo":
        limits = profile.reply_tokens, profile.tool_output_characters, profile.read_characters
        reasoning = profile.reasoning if profile.may_reason else "off"
        return cls("small" if profile.small else "large", profile.window, reasoning, *limits)


@dataclass(frozen=True)
class ModelInfo:
    spec: str
    tier: str
    """`local` or `cloud`."""
    ready: bool
    """It is on disk or on its server, and has the key that it needs."""
    role: str | None = None
    """`main`, `spare` or `cloud`, if the settings name it."""
    size: int | None = None
    note: str = ""
    profile: ProfileInfo | None = None
    """Of a model that the settings name."""


class ListModels(Request[list[ModelInfo]]):
    """The models that the settings name, then the others that are available. No remote service is called."""

    async def execute(self, container: Container, caller: Caller) -> list[ModelInfo]:
        settings = container.settings
        available = {model.spec: model for model in [*_embedded(settings), *await _on_ollama()]}
        if shutil.which(claude_cli.PROGRAM):
            available["claude-cli"] = ModelInfo("claude-cli", "cloud", True)
        spares = ((spec, "spare") for spec in settings.spare_models)
        roles = [(settings.model, "main"), *spares, (settings.cloud_model, "cloud")]
        named = [await _named(spec, role, available, settings) for spec, role in roles if spec not in {"", NONE}]
        return [*named, *available.values()]


class ListLocalAlternatives(Request[list[ModelInfo]]):
    """Ollama's local models, if the user has chosen no model and the default is not downloaded yet."""

    async def execute(self, container: Container, caller: Caller) -> list[ModelInfo]:
        if "model" in container.settings.origins or Embedded("", container.settings).is_on_disk:
            return []
        return [model for model in await _on_ollama() if model.tier == "local"]


class PullModel(Request[str]):
    """Fetch a model, by default the main one, with the encoders. Then no network is needed."""

    spec: str | None = None

    def downloads(self, settings: Settings) -> list[int]:
        return missing_sizes(settings, _in_full(self.spec or settings.model), with_spans=True)

    async def execute(self, container: Container, caller: Caller) -> str:
        settings = container.settings
        spec = _in_full(self.spec or settings.model)
        provider = None if spec == NONE else connect(spec, settings)
        if not isinstance(provider, Embedded | ollama.Ollama | None):
            raise InputError(
                f"{spec} runs on a server that Strut can't fetch models for. Pull an embedded or ollama one."
            )
        await caller.in_thread(partial(load_embedder, on_this_machine(settings), container.workspace))
        for encoder in (RERANKER, ENTAILMENT, SPANS):
            await caller.in_thread(partial(encoder.fetch, settings.models_dir))
        if isinstance(provider, Embedded):
            await caller.in_thread(provider.fetch)
        elif provider:
            try:
                await provider.pull(caller.watch)
            finally:
                await provider.close()
        return provider.spec if provider else spec


class UseModel(BlockingRequest[Path]):
    """Save `spec` as the main model, or as the `cloud` one, for the user or this `project`. Returns the file."""

    spec: str
    _: KW_ONLY
    cloud: bool = False
    project: bool = False

    def work(self, container: Container, report: Report) -> Path:
        spec = self.spec if self.spec == NONE else connect(_in_full(self.spec), container.settings).spec
        name, trust = "cloud_model" if self.cloud else "model", Trust(container.workspace)
        file = container.workspace / STATE / "config.toml" if self.project else user_config()
        if self.project:
            trust.seal()
            if file.exists() and not trust.accepts(file):
                raise InputError(f"{file} came from elsewhere. Read it, and then run `strut trust`.")
        if self.project and file.is_symlink():
            raise InputError(f"{file} is a symbolic link, which Strut won't write through. Remove the link.")
        save_setting(file, name, spec)
        if self.project:
            trust.grant(only=file)
        if getattr(now := load_settings(container.workspace, {}), name) != spec:
            report(Notice(f"Saved, but {now.origins[name]} overrides it with {getattr(now, name)}."))
        return file


class StopModels(BlockingRequest[bool]):
    """Unload the embedded models that are being kept warm. Returns whether there was one."""

    def work(self, container: Container, report: Report) -> bool:
        return stop_all()


def _in_full(spec: str) -> str:
    return f"embedded:{spec}" if spec in LANGUAGE_MODELS or (spec.endswith(".gguf") and ":" not in spec) else spec


def _embedded(settings: Settings) -> list[ModelInfo]:
    files = {f"embedded:{name}": language_model_file(name, settings.models_dir) for name in LANGUAGE_MODELS}
    return [
        ModelInfo(spec, "local", True, size=file.stat().st_size)
        if file.exists()
        else ModelInfo(spec, "local", False, note="not downloaded")
        for spec, file in files.items()
    ]


async def _on_ollama() -> list[ModelInfo]:
    models = []
    with suppress(ModelError, InputError, LookupError, TypeError):
        transport = ollama.transport(LISTING_SECONDS)
        try:
            for model in await ollama.installed(transport) if transport.remote != OLLAMA_CLOUD else []:
                remote = transport.remote or ollama.relayed_to(model["name"], model)
                models.append(
                    ModelInfo(f"ollama:{model['name']}", "cloud" if remote else "local", True, size=model.get("size"))
                )
        finally:
            await transport.close()
    return models


async def _named(spec: str, role: str, available: dict[str, ModelInfo], settings: Settings) -> ModelInfo:
    try:
        model = open_model(spec, settings)
        known = available.pop(model.spec, None) or available.pop(f"{model.spec}:latest", None)
        try:
            profile = await model.profile()
        finally:
            await model.close()
        tier = "cloud" if profile.destination else "local"
        info = replace(known or ModelInfo(model.spec, tier, True), tier=tier, profile=ProfileInfo.of(profile))
    except (InputError, ModelError) as error:
        info = ModelInfo(spec, "local" if spec.startswith(("embedded", "ollama")) else "cloud", False, note=str(error))
    return replace(info, role=role)
