"""One module for each way to reach a model, and the table that turns a `SPEC` into one of them."""

from importlib import import_module

from strut.base.config.settings import Settings
from strut.base.errors import InputError
from strut.models.llm.provider import Provider
from strut.models.llm.providers.hosted.services import SERVICES

PROVIDERS = {
    "embedded": "embedded.Embedded",
    "ollama": "ollama.Ollama",
    "claude-cli": "claude_cli.ClaudeCli",
}
"""Each class takes the model's name and the settings. Only the one in use is imported."""
NAMELESS = {"embedded", "claude-cli"}


def connect(spec: str, settings: Settings) -> Provider:
    """The provider that `spec` names. Nothing is started, and no server is asked anything."""
    kind, _, name = spec.partition(":")
    if kind not in PROVIDERS | SERVICES:
        raise InputError(
            f"{spec!r} names no model. Use embedded[:NAME|FILE.gguf], ollama:NAME, claude-cli[:NAME], none, "
            f"or SERVICE:NAME with one of {', '.join(SERVICES)}."
        )
    if not name and kind not in NAMELESS:
        raise InputError(f"{kind}: needs the model's name, as in {kind}:NAME.")
    if kind in SERVICES:
        from strut.models.llm.providers.hosted.provider import Hosted

        return Hosted(kind, name, settings)
    module, _, class_name = PROVIDERS[kind].partition(".")
    provider: Provider = getattr(import_module(f"{__name__}.{module}"), class_name)(name, settings)
    return provider
