"""What the model plane needs of a provider."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from strut.base.errors import ModelError
from strut.base.progress import Report
from strut.models.llm.messages import Reply, Request
from strut.models.llm.prices import FREE, Price

Show = Callable[[str], None]
"""Is given the whole text so far, each time that it grows or starts over."""


@dataclass(frozen=True, kw_only=True)
class ModelProfile:
    identity: str
    """Differs whenever the same request could get another reply."""
    destination: str | None
    """Where requests go, if they leave this machine. Such a model is of the cloud tier."""
    small: bool
    """Loses track of several items in one prompt, so it is given one at a time."""
    concurrency: int
    window: int | None
    """Tokens in and out, where known."""
    native_tools: bool
    vision: bool
    price: Price = FREE
    grammars: bool = False
    """Can be held to one in llama.cpp's GBNF."""
    answers_at_once: bool = False
    """Never thinks aloud first, so its first token is its verdict."""
    tokens_a_second: float | None = None
    """About how fast it reads, where that is known and slow enough to matter."""
    costly_dispatch: bool = False
    """Each call has seconds of overhead, however little it asks."""


class UnsupportedCapability(ModelError):
    """The model turned out not to have something that its profile promised."""

    def __init__(self, trait: Literal["native_tools", "vision"], message: str) -> None:
        super().__init__(message)
        self.trait = trait


class Misconfigured(ModelError):
    """A wrong key, name or path. That is for the user to mend, and no reason to move to another model."""


class Provider(Protocol):
    spec: str
    """How the user names the model."""

    async def describe(self) -> ModelProfile:
        """May ask the server about the model. Loads nothing, and sends nothing of the user's."""

    async def start(self, report: Report) -> None:
        """Get ready for a request. Cheap once it has been done."""

    async def complete(self, request: Request, show: Show) -> Reply:
        """Raises `ContextOverflow` rather than let any of the request be cut. Stops at once if cancelled."""

    async def close(self) -> None: ...
