"""Any server that speaks OpenAI's chat completions."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from strut.base.budget import Usage
from strut.base.config.settings import Settings
from strut.base.errors import ContextOverflow, InputError
from strut.models.llm.json_schemas import is_strict
from strut.models.llm.messages import Image, Message, Reply, Request, ToolCall
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Provider, Show
from strut.models.llm.providers import http_common
from strut.models.llm.providers.local_or_cloud import served_profile
from strut.models.llm.providers.streams import BrokenStream, Events
from strut.models.llm.providers.transport import Body, Transport, parse_url
from strut.models.llm.reply_parsing import Token, odds_of

OFFICIAL_URL = "https://api.openai.com/v1"
OPTIONS = {
    "max_tokens": "max_completion_tokens",
    "logprobs": "logprobs",
    "temperature": "temperature",
    "response_format": "response_format|json_schema|grammar",
    "stream_options": "stream_options|include_usage",
    "stream": r"\bstream(ing)?\b",
}


def transport(name: str, stall: float) -> Transport:
    url = parse_url(os.environ.get("OPENAI_BASE_URL") or OFFICIAL_URL, "OPENAI_BASE_URL")
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key and url == OFFICIAL_URL:
        raise InputError(f"openai:{name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return Transport(url, headers, "Start it, or check OPENAI_BASE_URL.", stall)


class OpenAI(Provider):
    def __init__(self, name: str, settings: Settings) -> None:
        self.spec = f"openai:{name}"
        self._name = name
        self._window = settings.window
        self._transport = transport(name, settings.stall_seconds)
        self._chat = ChatCompletions(self._transport, {"model": name})

    async def describe(self) -> ModelProfile:
        return served_profile(self._name, self._transport, "openai", self._window)

    async def complete(self, request: Request, show: Show) -> Reply:
        return await self._chat.complete(request, show)

    async def close(self) -> None:
        await self._transport.close()


class ChatCompletions:
    """The protocol. `constant` goes into every request."""

    def __init__(self, transport: Transport, constant: Body) -> None:
        self._constant = constant
        self._endpoint = http_common.ChatEndpoint(transport, "chat/completions", OPTIONS)

    async def complete(self, request: Request, show: Show) -> Reply:
        return await self._endpoint.send(request, self._body, partial(_read, request, show))

    def _body(self, request: Request) -> Body:
        dropped = self._endpoint.dropped
        if "response_format" in dropped:
            request = http_common.schema_in_prompt(request)
        body: Body = {"max_tokens": request.max_tokens, "temperature": 0}
        if "max_tokens" in dropped:
            body["max_completion_tokens"] = request.max_tokens
        if request.json_schema:
            schema = {"name": "reply", "strict": is_strict(request.json_schema), "schema": request.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.grammar:
            body["grammar"] = request.grammar
        if request.tools:
            body["tools"] = http_common.functions(request.tools)
        if request.labels and "logprobs" not in dropped:
            body |= {"logprobs": True, "top_logprobs": http_common.TOP_TOKENS}
        if not request.labels and "stream" not in dropped:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        return {**self._constant, "messages": list(_messages(request.messages)), **body}


def _messages(messages: Sequence[Message]) -> Iterator[Body]:
    for are_results, group in groupby(messages, lambda message: message.role == "tool"):
        run = list(group)
        yield from map(_message, run)
        # A result can't hold an image, and nothing may come between the results of one turn.
        if are_results and (images := [image for message in run for image in message.images]):
            yield {"role": "user", "content": list(map(_image, images))}


def _message(message: Message) -> Body:
    body: Body = {"role": message.role, "content": message.content}
    if message.answers:
        return body | {"tool_call_id": message.answers.id}
    if message.images:
        body["content"] = [{"type": "text", "text": message.content}, *map(_image, message.images)]
    if message.tool_calls:
        body["tool_calls"] = list(map(_tool_call, message.tool_calls))
    return body


def _tool_call(call: ToolCall) -> Body:
    function = {"name": call.name, "arguments": json.dumps(call.arguments)}
    return {"id": call.id, "type": "function", "function": function}


def _image(image: Image) -> Body:
    return {"type": "image_url", "image_url": {"url": f"data:{image.media_type};base64,{image.base64}"}}


async def _read(request: Request, show: Show, events: Events) -> Reply:
    """A whole completion reads as a stream of one event."""
    text, ending = "", None
    last: Body = {}
    tokens: list[Token] = []
    calls: defaultdict[object, list[str]] = defaultdict(lambda: ["", ""])
    async for event in events:
        last |= {name: value for name, value in event.items() if value}
        for choice in (event["choices"] if "usage" not in event else event.get("choices") or [])[:1]:
            part = choice["message"] if "message" in choice else choice.get("delta") or {}
            if more := part.get("content"):
                show(text := text + more)
            for place, call in enumerate(part.get("tool_calls") or []):
                _extend(calls[call.get("index", call.get("id", place))], call.get("function") or {})
            tokens += http_common.tokens_of((choice.get("logprobs") or {}).get("content"))
            ending = choice.get("finish_reason") or ("stop" if "message" in choice else ending)
    if ending is None:
        raise BrokenStream
    counted = last.get("usage", {})
    usage = Usage(1, int(counted.get("prompt_tokens") or 0), int(counted.get("completion_tokens") or 0))
    if last.get("system_fingerprint") == "fp_ollama" and _was_truncated(request, usage.input_tokens):
        raise ContextOverflow("Ollama cut the prompt to its default window. Use ollama:NAME, which sets the window.")
    cached = int((counted.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
    odds = odds_of(request.labels, tokens)
    reply = Reply(text=text, cut=ending == "length", odds=odds, usage=usage, cached_tokens=(cached, 0))
    return http_common.with_calls(reply, ((name, arguments) for name, arguments in calls.values()))


def _extend(call: list[str], function: Body) -> None:
    arguments = function.get("arguments") or ""
    call[0] = function.get("name") or call[0]
    call[1] += arguments if isinstance(arguments, str) else json.dumps(arguments)


def _was_truncated(request: Request, read: int) -> bool:
    """Ollama's compatible route cuts a long prompt and says nothing. It then has read a window's worth, or far too few."""
    fills_a_window = any(abs(read - 2**power) <= 8 for power in range(11, 19))
    return (fills_a_window and request.estimated_tokens > read) or 1000 < 4 * read < request.estimated_tokens
