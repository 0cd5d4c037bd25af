"""Anthropic's Messages API."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from strut.base.budget import Usage
from strut.base.config.settings import Settings
from strut.base.errors import ContextOverflow, InputError
from strut.models.llm.json_schemas import unbounded
from strut.models.llm.messages import Image, Message, Reply, Request
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Provider, Show
from strut.models.llm.providers import http_common
from strut.models.llm.providers.local_or_cloud import served_profile
from strut.models.llm.providers.streams import BrokenStream, Events
from strut.models.llm.providers.transport import Body, Transport, parse_url

OFFICIAL_URL = "https://api.anthropic.com"
VERSION = "2023-06-01"
OPTIONS = {
    "temperature": "temperature",
    "output_config": "output.(config|format)|structured output|schema|grammar",
    "cache_control": "cache_control",
}
_GROWS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class Anthropic(Provider):
    def __init__(self, name: str, settings: Settings) -> None:
        url = parse_url(os.environ.get("ANTHROPIC_BASE_URL") or OFFICIAL_URL, "ANTHROPIC_BASE_URL")
        key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
        if not key and url == OFFICIAL_URL:
            raise InputError(f"anthropic:{name} needs ANTHROPIC_API_KEY. With a subscription, use claude-cli instead.")
        headers = {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})
        self.spec = f"anthropic:{name}"
        self._name = name
        self._transport = Transport(url, headers, "Check the network and ANTHROPIC_BASE_URL.", settings.stall_seconds)
        self._endpoint = http_common.ChatEndpoint(self._transport, "v1/messages", OPTIONS)

    async def describe(self) -> ModelProfile:
        return served_profile(self._name, self._transport, "anthropic")

    async def complete(self, request: Request, show: Show) -> Reply:
        return await self._endpoint.send(request, self._body, partial(_read, show))

    async def close(self) -> None:
        await self._transport.close()

    def _body(self, request: Request) -> Body:
        dropped = self._endpoint.dropped
        if "output_config" in dropped:
            request = http_common.schema_in_prompt(request)
        turns = groupby(request.turns, lambda message: "assistant" if message.role == "assistant" else "user")
        messages = [
            {"role": role, "content": [part for message in run for part in _blocks(message)]} for role, run in turns
        ]
        body: Body = {"model": self._name, "messages": messages, "max_tokens": request.max_tokens}
        body |= {"temperature": 0, "stream": True}
        if request.system:
            body["system"] = request.system
        if request.json_schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": unbounded(request.json_schema)}}
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in request.tools
            ]
            # Only a conversation is sent again with more at its end, and writing to the cache costs extra.
            body["cache_control"] = {"type": "ephemeral"}
        return body


def image_block(image: Image) -> Body:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}


def _blocks(message: Message) -> Iterator[Body]:
    """The API refuses a text block that is blank."""
    content = [*map(image_block, message.images)]
    if message.content.strip() or not (content or message.tool_calls):
        content.append({"type": "text", "text": message.content if message.content.strip() else "(nothing)"})
    if message.answers:
        yield {"type": "tool_result", "tool_use_id": message.answers.id, "content": content}
        return
    yield from (*message.thinking, *content)
    for call in message.tool_calls:
        yield {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}


def usage_of(counted: Body) -> tuple[Usage, tuple[int, int]]:
    """The API's `input_tokens` leaves out those that its cache read or wrote."""
    cached = (counted.get("cache_read_input_tokens") or 0, counted.get("cache_creation_input_tokens") or 0)
    return Usage(1, (counted.get("input_tokens") or 0) + sum(cached), counted.get("output_tokens") or 0), cached


async def _read(show: Show, events: Events) -> Reply:
    blocks: dict[int, Body] = {}
    counted: Body = {}
    ending = None
    async for event in events:
        match event["type"]:
            case "message":
                return _reply(event["content"], event.get("stop_reason"), event.get("usage") or {})
            case "message_start":
                counted |= event["message"].get("usage") or {}
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta" if field := _GROWS.get(event["delta"]["type"]):
                block = blocks[event["index"]]
                block[field] = block.get(field, "") + event["delta"][field]
                if field == "text":
                    show(_text([*blocks.values()]))
            case "message_delta":
                ending = event["delta"].get("stop_reason")
                counted |= {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
            case "message_stop":
                return _reply([*blocks.values()], ending, counted)
    raise BrokenStream


def _text(blocks: list[Body]) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")


def _reply(blocks: list[Body], ending: str | None, counted: Body) -> Reply:
    if ending == "model_context_window_exceeded":
        raise ContextOverflow("The reply did not fit in what the request left of the model's window.")
    usage, cached = usage_of(counted)
    reply = Reply(
        text=_text(blocks),
        thinking=tuple(block for block in blocks if block["type"] in {"thinking", "redacted_thinking"}),
        cut=ending == "max_tokens",
        flaw="it is a refusal" if ending == "refusal" else None,
        usage=usage,
        cached_tokens=cached,
    )
    uses = [block for block in blocks if block["type"] == "tool_use"]
    return http_common.with_calls(reply, ((use["name"], use.get("partial_json") or use["input"]) for use in uses))
