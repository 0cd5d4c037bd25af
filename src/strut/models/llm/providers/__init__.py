"""One module for each way to reach a model, and the table that turns a `SPEC` into one of them."""

from importlib import import_module

from strut.base.config.settings import Settings
from strut.base.errors import InputError
from strut.models.llm.provider import Provider

PROVIDERS = {
    "embedded": "embedded.Embedded",
    "ollama": "ollama.Ollama",
    "openai": "openai.OpenAI",
    "anthropic": "anthropic.Anthropic",
    "claude-cli": "claude_cli.ClaudeCli",
}
"""Each class takes the model's name and the settings. Only the one in use is imported."""
NAMELESS = {"embedded", "claude-cli"}


def connect(spec: str, settings: Settings) -> Provider:
    """The provider that `spec` names. Nothing is started, and no server is asked anything."""
    kind, _, name = spec.partition(":")
    if kind not in PROVIDERS:
        raise InputError(
            f"{spec!r} names no model. Use embedded[:NAME|FILE.gguf], ollama:NAME, openai:NAME, anthropic:NAME, "
            "claude-cli[:NAME] or none."
        )
    if not name and kind not in NAMELESS:
        raise InputError(f"{kind}: needs the model's name, as in {kind}:NAME.")
    module, _, class_name = PROVIDERS[kind].partition(".")
    provider: Provider = getattr(import_module(f"{__name__}.{module}"), class_name)(name, settings)
    return provider
