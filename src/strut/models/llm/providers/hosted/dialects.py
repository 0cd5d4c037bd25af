"""Servers that claim one API differ in how they reply. These streams are rewritten into the form that the library reads."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from strut.models.llm.providers.streams import Events
from strut.models.llm.providers.transport import Body
from strut.models.llm.text_tool_calls import parse_call


@dataclass
class _Call:
    index: int
    id: str | None
    name: str = ""
    arguments: str = ""


class ChatStream:
    """One reply of chat completions, which may have come whole."""

    def __init__(self) -> None:
        self.fingerprint: str | None = None
        self.has_listed_reasoning = False
        """Its reasoning was an item of `content`, as Mistral's is. Such a server refuses it as a field."""
        self._calls: dict[object, _Call] = {}
        self._count = 0

    async def events(self, events: Events) -> Events:
        """Usage is passed on once, because some servers repeat their running total in every event."""
        head = {"id": "", "object": "chat.completion.chunk", "created": 0, "model": ""}
        usage = None
        async for event in events:
            self.fingerprint = event.get("system_fingerprint") or self.fingerprint
            usage = event.get("usage") or usage
            for choice in (event.get("choices") or [] if "usage" in event else event["choices"])[:1]:
                yield head | {"choices": [self._choice(choice)]}
        if usage:
            counts = {
                name: int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens", "total_tokens")
            }
            yield head | {"choices": [], "usage": usage | counts}

    def _choice(self, choice: Body) -> Body:
        is_whole = "message" in choice
        delta = dict(choice["message"] if is_whole else choice.get("delta") or {})
        if isinstance(items := delta.get("content"), list):
            thoughts = [item["thinking"] for item in items if isinstance(item, dict) and "thinking" in item]
            delta["content"] = _text(items)
            if thoughts:
                delta["reasoning"], self.has_listed_reasoning = "".join(map(_text, thoughts)), True
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [self._call(call, place) for place, call in enumerate(calls)]
        ending = choice.get("finish_reason") or ("stop" if is_whole else None)
        return {"index": 0, "delta": delta, "finish_reason": ending, "logprobs": choice.get("logprobs")}

    def _call(self, piece: Body, place: int) -> Body:
        """Some servers number every call 0, or none at all. Some repeat the name, or send the arguments as an object."""
        function, key = piece.get("function") or {}, piece.get("index", place)
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = self._calls.get(key)
        if call is None or (name and _starts_another(call, piece.get("id"), arguments)):
            call = self._calls[key] = _Call(self._count, piece.get("id"))
            self._count += 1
        function = {"name": None if call.name else name or None, "arguments": arguments}
        call.name = call.name or name
        call.arguments += arguments
        return piece | {"index": call.index, "id": call.id or None, "type": "function", "function": function}


def _starts_another(call: _Call, given_id: str | None, arguments: str) -> bool:
    if given_id and call.id and given_id != call.id:
        return True
    return arguments.lstrip().startswith("{") and bool(call.arguments and parse_call(call.name, call.arguments))


def _text(items: Any) -> str:
    return "".join(item if isinstance(item, str) else item.get("text") or "" for item in items)


async def anthropic_events(events: Events) -> Events:
    """A local server may leave out the usage, or reply in one piece. A proxy may ping before the message starts."""
    has_started = False
    async for event in events:
        if event["type"] == "ping":
            continue
        if not has_started:
            message, has_started = event.get("message") or {}, True
            usage = {"input_tokens": 0, "output_tokens": 0} | (message.get("usage") or {})
            yield {"type": "message_start", "message": message | {"usage": usage}}
        for piece in _in_pieces(event) if event["type"] == "message" else [event]:
            if piece["type"] == "message_delta":
                piece["usage"] = piece.get("usage") or {"output_tokens": 0}
            if piece["type"] != "message_start":
                yield piece


def _in_pieces(message: Body) -> Iterator[Body]:
    for index, block in enumerate(message["content"]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message.get("stop_reason") or "end_turn"}
    yield {"type": "message_delta", "delta": ending, "usage": message.get("usage")}
    yield {"type": "message_stop"}
