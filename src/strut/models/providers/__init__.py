"""One module for each way to reach a model, and the table that turns a `SPEC` into one of them."""

from collections.abc import Callable

from strut.base.errors import InputError
from strut.base.settings import Settings
from strut.models.messages import Provider
from strut.models.providers import embedded, openai

PROVIDERS: dict[str, Callable[[str, Settings], Provider]] = {
    "embedded": embedded.connect,
    "openai": openai.connect,
}


def connect(spec: str, settings: Settings) -> Provider | None:
    """The provider that `spec` names, not yet started; or `None` for the spec `none`."""
    if spec == "none":
        return None
    kind, _, name = spec.partition(":")
    if kind not in PROVIDERS:
        raise InputError(
            f"{spec!r} names no model. Use embedded, embedded:NAME, embedded:FILE.gguf, openai:NAME or none."
        )
    return PROVIDERS[kind](name, settings)
