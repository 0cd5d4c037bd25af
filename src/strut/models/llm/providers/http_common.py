"""Helpers that the HTTP providers share."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from strut.models.llm.messages import Reply, Request, ToolSpec
from strut.models.llm.provider import UnsupportedCapability
from strut.models.llm.providers.failures import RequestRefused
from strut.models.llm.providers.transport import Body, Reader, Transport
from strut.models.llm.reply_parsing import Token
from strut.models.llm.text_tool_calls import parse_call

LARGE_FROM_BILLIONS = 20
TOP_TOKENS = 10

_BILLIONS = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])\b", re.IGNORECASE)
_NO_TOOLS = re.compile(r"support\w* (?:for )?(?:tool|function)|tool\w*.{0,40}(?:not supported|requires? --)", re.I)
_NO_VISION = re.compile(
    r"(?:image|vision|multimodal).{0,60}(?:support|missing)|(?:support|missing).{0,60}(?:image|vision|multimodal)", re.I
)


class ChatEndpoint:
    """Sends chat requests. Servers differ in what they accept, so an option that one refuses by name is dropped."""

    def __init__(self, transport: Transport, path: str, options: Mapping[str, str], *, lines: bool = False) -> None:
        """`options` has a pattern for each, to look for in a refusal."""
        self._stream = partial(transport.stream, path, lines=lines)
        self._options = options
        self.dropped: set[str] = set()

    async def send(self, request: Request, body_of: Callable[[Request], Body], read: Reader[Reply]) -> Reply:
        while True:
            dropped = set(self.dropped)
            body = {name: value for name, value in body_of(request).items() if name not in dropped}
            try:
                return await self._stream(body, read, max_tokens=request.max_tokens)
            except RequestRefused as refused:
                if request.tools and _NO_TOOLS.search(refused.detail):
                    raise UnsupportedCapability("native_tools", str(refused)) from refused
                if request.images and _NO_VISION.search(refused.detail):
                    raise UnsupportedCapability("vision", str(refused)) from refused
                named = {name for name, pattern in self._options.items() if re.search(pattern, refused.detail, re.I)}
                if not named - dropped:
                    raise
                self.dropped |= named


def is_small(name: str) -> bool | None:
    """Judged from a count of parameters, such as the 8b of qwen3:8b, if there is one."""
    size = _BILLIONS.search(name)
    return None if size is None else size[2].lower() == "m" or float(size[1]) < LARGE_FROM_BILLIONS


def schema_in_prompt(request: Request) -> Request:
    """For a server that won't be given the schema, or won't enforce it."""
    if request.json_schema is None:
        return request
    return request.instructed(f"Reply with JSON that fits this schema: {json.dumps(request.json_schema)}")


def functions(tools: Sequence[ToolSpec]) -> list[Body]:
    return [{"type": "function", "function": tool.model_dump()} for tool in tools]


def tokens_of(entries: Iterable[Body] | None) -> list[Token]:
    tokens = []
    for entry in entries or []:
        known = [other for other in entry.get("top_logprobs") or [] if other["logprob"] is not None]
        tokens.append(Token(entry["token"], [(other["token"], other["logprob"]) for other in known]))
    return tokens


def with_calls(reply: Reply, calls: Iterable[tuple[Any, Any]]) -> Reply:
    """`calls` are names with their arguments. If one is broken, none is run."""
    parsed = [parse_call(*call) for call in calls]
    if all(parsed):
        return reply.but(tool_calls=tuple(parsed))
    return reply.but(flaw="the arguments of a tool call are not a complete JSON object")
