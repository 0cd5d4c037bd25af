"""Helpers that the HTTP providers share."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from strut.models.llm.messages import Reply, Request
from strut.models.llm.provider import UnsupportedCapability
from strut.models.llm.providers.failures import RequestRefused
from strut.models.llm.providers.transport import Body
from strut.models.llm.reply_parsing import Token
from strut.models.llm.text_tool_calls import parse_call

TOP_TOKENS = 10

_NO_TOOLS = re.compile(r"support\w* (?:for )?(?:tool|function)|tool\w*.{0,40}(?:not supported|requires? --)", re.I)
_NO_VISION = re.compile(
    r"(?:image|vision|multimodal).{0,60}(?:support|missing)|(?:support|missing).{0,60}(?:image|vision|multimodal)", re.I
)


class Options:
    """Servers differ in what they accept, so an option that one refuses by name is dropped."""

    def __init__(self, patterns: Mapping[str, str], dropped: Iterable[str] = ()) -> None:
        """`patterns` has one for each option, to look for in a refusal."""
        self._patterns = patterns
        self.dropped = set(dropped)

    def learn(self, request: Request, refused: RequestRefused, already_dropped: set[str]) -> None:
        """Drop the options that a refusal names. Raises if the request had none of them."""
        if request.tools and _NO_TOOLS.search(refused.detail):
            raise UnsupportedCapability("native_tools", str(refused)) from refused
        if request.images and _NO_VISION.search(refused.detail):
            raise UnsupportedCapability("vision", str(refused)) from refused
        named = {name for name, pattern in self._patterns.items() if re.search(pattern, refused.detail, re.I)}
        if not named - already_dropped:
            raise refused
        self.dropped |= named


def schema_in_prompt(request: Request) -> Request:
    """For a server that won't be given the schema, or won't enforce it."""
    if request.json_schema is None:
        return request
    return request.instructed(f"Reply with JSON that fits this schema: {json.dumps(request.json_schema)}")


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
