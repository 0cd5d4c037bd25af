"""What goes to a model and what comes back, in no provider's dialect."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from strut.base.budget import Usage
from strut.base.data import Data
from strut.base.progress import Report


class Message(Data):
    role: Literal["system", "user", "assistant"]
    content: str


class Request(Data):
    messages: tuple[Message, ...]
    max_tokens: int
    json_schema: dict[str, Any] | None = None
    want_odds: bool = False

    @classmethod
    def of(cls, instructions: str, text: str, **options: Any) -> "Request":
        """Instructions go first: they are the same from call to call, so a server reads them once."""
        messages = (Message(role="system", content=instructions), Message(role="user", content=text))
        return cls(messages=messages, **options)

    @property
    def estimated_tokens(self) -> int:
        return sum(estimate_tokens(message.content) for message in self.messages)


class Reply(Data):
    text: str
    cut: bool = False
    """The model was stopped by `max_tokens`."""
    odds_of_yes: float | None = None
    """The probability of yes against no at the reply's last such word, where the provider tells."""
    usage: Usage = Usage()


@dataclass(frozen=True)
class Traits:
    spec: str
    """How the user names the model."""
    identity: str
    """Differs whenever the same request could get another reply."""
    destination: str | None
    """The host that requests go to, if that is not this machine."""
    small: bool
    """Loses track of several items in one prompt, so it is given one at a time."""
    concurrency: int
    answers_at_once: bool = False
    """Never thinks aloud first, so its first token is its verdict."""


class Provider(Protocol):
    traits: Traits

    async def start(self, report: Report) -> None:
        """Get ready for a request. Cheap once it has been done."""

    async def complete(self, request: Request) -> Reply: ...

    async def close(self) -> None: ...


def estimate_tokens(text: str) -> int:
    """On the high side for English, and about right for code and CJK."""
    return len(text.encode(errors="replace")) // 3 + 1
