"""Requests to a model and its replies, in a form that is the same for every provider."""

import json
from typing import Any, Literal, Self

from pydantic import Field

from strut.base.budget import Usage
from strut.base.data_model import Data

TOKENS_PER_IMAGE = 1600


class Image(Data):
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    base64: str


class ToolSpec(Data):
    name: str
    description: str
    parameters: dict[str, Any]
    blocks: dict[str, str] = Field({}, exclude=True)
    """The arguments that are code, each with how its last line ends."""
    copies: dict[str, dict[str, str]] = Field({}, exclude=True)
    """The arguments that copy lines from the file at `path`, each with the texts of the files that are known."""


class ToolCall(Data):
    id: str = ""
    """Unique within its conversation once the gateway has returned it, whatever the model wrote."""
    name: str
    arguments: dict[str, Any]


class Message(Data):
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    images: tuple[Image, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None
    """The call whose result this is."""
    thinking: tuple[dict[str, Any], ...] = ()
    """The reply's reasoning and signatures, as its provider recorded them. That provider decides what goes back."""

    @property
    def reasoning(self) -> str:
        """The part of `thinking` that can be read."""
        parts = (part for record in self.thinking for part in record.get("parts", [record]))
        return "".join(part.get("reasoning", "") for part in parts)


class Request(Data):
    messages: tuple[Message, ...]
    max_tokens: int
    json_schema: dict[str, Any] | None = None
    labels: tuple[str, ...] = ()
    """The answer is one of these words, in lower case and each a single token, and their odds are wanted."""
    tools: tuple[ToolSpec, ...] = ()
    must_act: bool = False
    """An answer would be refused. Only a model that is held to a grammar is kept from giving one."""
    resting: str = ""
    """A tool that is not to be called this time. It stays listed, so that the prompt cache holds."""
    grammar: str = ""
    examples: int = 0
    """How many messages after the first are fixed examples. They hold nothing of the user's, and may be saved."""
    reasoning_tokens: int = Field(0, exclude=True)
    """Room to think, on top of `max_tokens`. `Model.sized` sets it."""

    @classmethod
    def of(cls, instructions: str, text: str, **options: Any) -> Self:
        """Instructions go first: they are the same from call to call, so a server reads them once."""
        messages = (Message(role="system", content=instructions), Message(role="user", content=text))
        return cls(messages=messages, **options)

    def instructed(self, instructions: str) -> Self:
        """With more said in the system message."""
        system = "\n\n".join(filter(None, [self.system, instructions]))
        return self.but(messages=(Message(role="system", content=system), *self.turns))

    @property
    def system(self) -> str:
        return "\n\n".join(message.content for message in self.messages if message.role == "system")

    @property
    def turns(self) -> tuple[Message, ...]:
        return tuple(message for message in self.messages if message.role != "system")

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]

    @property
    def estimated_tokens(self) -> int:
        calls = [json.dumps(call.arguments) for message in self.messages for call in message.tool_calls]
        texts = [
            *(message.content + message.reasoning for message in self.messages),
            *calls,
            *map(ToolSpec.model_dump_json, self.tools),
        ]
        return sum(map(estimate_tokens, texts)) + TOKENS_PER_IMAGE * len(self.images)


class Reply(Data):
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    thinking: tuple[dict[str, Any], ...] = ()
    cut: bool = False
    """The model was stopped by `max_tokens`."""
    flaw: str | None = None
    """Why the reply can't be used, where the provider could already tell."""
    odds: dict[str, float] | None = None
    """The probability of each of the request's labels, where the provider tells."""
    usage: Usage = Usage()
    cached_tokens: tuple[int, int] = (0, 0)
    """Of the input tokens, those read from the provider's cache and those written to it, which are priced apart."""


def estimate_tokens(text: str) -> int:
    """On the high side for English, and about right for code and CJK."""
    return len(text.encode(errors="replace")) // 3 + 1
