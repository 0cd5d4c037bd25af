"""See, fetch and choose models."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from strut.base.errors import InputError, ModelError
from strut.base.folders import STATE, user_config
from strut.base.progress import Notice, Report
from strut.base.settings import Settings, load_settings, save_setting
from strut.base.trust import Trust
from strut.models.encoders.embedder import Embedder
from strut.models.encoders.reranker import Reranker
from strut.models.hub.known_models import LANGUAGE_MODELS, language_model_file
from strut.models.llm.model_pool import NONE
from strut.models.llm.providers import claude_cli, connect, ollama
from strut.models.llm.providers.embedded import Embedded
from strut.models.llm.providers.hosting import OLLAMA_CLOUD
from strut.service.sync_bridge import SyncBridge

LISTING_SECONDS = 3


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


class Models:
    def __init__(self, workspace: Path, settings: Settings, portal: SyncBridge, report: Report) -> None:
        self._workspace = workspace
        self._settings = settings
        self._portal = portal
        self._report = report

    def list(self) -> list[ModelInfo]:
        """The models that the settings name, then the others that are at hand. No remote service is called."""
        return self._portal.call(_listing(self._settings))

    def pull(self, spec: str | None = None) -> str:
        """Fetch a model, by default the main one, with the embedder and the reranker. Nothing needs the network afterwards."""
        spec = _in_full(spec or self._settings.model)
        provider = None if spec == NONE else connect(spec, self._settings)
        if not isinstance(provider, Embedded | ollama.Ollama | None):
            raise InputError(
                f"{spec} runs on a server that Strut can't fetch models for. Pull an embedded or ollama one."
            )
        Embedder.load(self._settings.models_dir, self._report)
        Reranker.load(self._settings.models_dir, self._report)
        if isinstance(provider, Embedded):
            provider.fetch(self._report)
        elif provider:
            self._portal.call(_pull(provider, self._report))
        return provider.spec if provider else spec

    def use(self, spec: str, *, cloud: bool = False, project: bool = False) -> Path:
        """Save `spec` as the main model, or as the `cloud` one, for the user or this `project`. Returns the file."""
        spec = spec if spec == NONE else connect(_in_full(spec), self._settings).spec
        name = "cloud_model" if cloud else "model"
        file, trust = self._workspace / STATE / "config.toml" if project else user_config(), Trust(self._workspace)
        if project:
            trust.seal()
            if file.exists() and not trust.accepts(file):
                raise InputError(f"{file} came from elsewhere. Read it, and then run `strut trust`.")
        if project and file.is_symlink():
            raise InputError(f"{file} is a symbolic link, which Strut won't write through. Remove the link.")
        save_setting(file, name, spec)
        if project:
            trust.grant(only=file)
        if getattr(now := load_settings(self._workspace, {}), name) != spec:
            self._report(Notice(f"Saved, but {now.origins[name]} overrides it with {getattr(now, name)}."))
        return file

    def instead_of_download(self) -> "tuple[ModelInfo, ...]":
        """Ollama's local models, if the user has chosen no model and the default has yet to be downloaded."""
        if "model" in self._settings.origins or Embedded("", self._settings).is_on_disk:
            return ()
        return tuple(each for each in self._portal.call(_on_ollama()) if each.tier == "local")


def _in_full(spec: str) -> str:
    return f"embedded:{spec}" if spec in LANGUAGE_MODELS or (spec.endswith(".gguf") and ":" not in spec) else spec


async def _pull(provider: ollama.Ollama, report: Report) -> None:
    try:
        await provider.pull(report)
    finally:
        await provider.close()


async def _listing(settings: Settings) -> list[ModelInfo]:
    at_hand = {each.spec: each for each in [*_embedded(settings), *await _on_ollama()]}
    if shutil.which(claude_cli.PROGRAM):
        at_hand["claude-cli"] = ModelInfo("claude-cli", "cloud", True)
    roles = [
        (settings.model, "main"),
        *((spec, "spare") for spec in settings.spare_models),
        (settings.cloud_model, "cloud"),
    ]
    named = [await _named(spec, role, at_hand, settings) for spec, role in roles if spec not in {"", NONE}]
    return [*named, *at_hand.values()]


def _embedded(settings: Settings) -> list[ModelInfo]:
    files = {f"embedded:{name}": language_model_file(name, settings.models_dir) for name in LANGUAGE_MODELS}
    return [
        ModelInfo(spec, "local", True, size=file.stat().st_size)
        if file.exists()
        else ModelInfo(spec, "local", False, note="not downloaded")
        for spec, file in files.items()
    ]


async def _on_ollama() -> list[ModelInfo]:
    found = []
    with suppress(ModelError, InputError, LookupError, TypeError):
        transport = ollama.transport(LISTING_SECONDS)
        try:
            for model in await ollama.installed(transport) if transport.remote != OLLAMA_CLOUD else []:
                away = transport.remote or ollama.relayed_to(model["name"], model)
                found.append(
                    ModelInfo(f"ollama:{model['name']}", "cloud" if away else "local", True, size=model.get("size"))
                )
        finally:
            await transport.close()
    return found


async def _named(spec: str, role: str, at_hand: dict[str, ModelInfo], settings: Settings) -> ModelInfo:
    try:
        provider = connect(spec, settings)
        known = at_hand.pop(provider.spec, None) or at_hand.pop(f"{provider.spec}:latest", None)
        try:
            info = known or ModelInfo(
                provider.spec, "cloud" if (await provider.describe()).destination else "local", True
            )
        finally:
            await provider.close()
    except (InputError, ModelError) as error:
        info = ModelInfo(spec, "local" if spec.startswith(("embedded", "ollama")) else "cloud", False, note=str(error))
    return replace(info, role=role)
