"""The `Provider` protocol, which every way of reaching a model implements."""

from collections.abc import Callable
from typing import Literal, Protocol

from strut.base.errors import ModelError
from strut.base.progress import Report
from strut.models.llm.messages import Reply, Request
from strut.models.llm.profile import ModelProfile

Show = Callable[[str], None]
"""Is given the whole text so far, each time that it grows or starts over."""


class UnsupportedCapability(ModelError):
    """The model lacks a capability that its profile lists."""

    def __init__(self, capability: Literal["native_tools", "vision"], message: str) -> None:
        super().__init__(message)
        self.capability = capability


class Misconfigured(ModelError):
    """A wrong key, name or path. The user must fix it, so it is no reason to switch to another model."""


class Provider(Protocol):
    spec: str
    """How the user names the model."""

    async def describe(self) -> ModelProfile:
        """May ask the server about the model. Loads nothing, and sends nothing of the user's."""

    async def preload(self) -> None:
        """Begin to load a model that is on disk, and return at once."""
        return

    async def start(self, report: Report) -> None:
        """Get ready for a request. Cheap once it has been done."""
        return

    async def complete(self, request: Request, show: Show) -> Reply:
        """Raises `ContextOverflow` rather than let any of the request be cut. Stops at once if cancelled."""

    async def engine_description(self) -> str:
        """What runs the model, if Strut does."""
        return ""

    async def close(self) -> None:
        return
