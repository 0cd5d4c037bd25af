"""One module for each way to reach a model, and the table that turns a `SPEC` into one of them."""

from collections.abc import Callable

from strut.base.config.settings import Settings
from strut.base.errors import InputError
from strut.models.llm.provider import Provider
from strut.models.llm.providers import anthropic, claude_cli, embedded, ollama, openai

PROVIDERS: dict[str, Callable[[str, Settings], Provider]] = {
    "embedded": embedded.Embedded,
    "ollama": ollama.Ollama,
    "openai": openai.OpenAI,
    "anthropic": anthropic.Anthropic,
    "claude-cli": claude_cli.ClaudeCli,
}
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
    return PROVIDERS[kind](name, settings)
