"""Ollama's native API, the only one of its routes on which the window can be set and truncation turned off."""

import os
import re
from functools import partial

import httpx2

from strut.base.budget import Usage
from strut.base.config.settings import Reasoning, Settings
from strut.base.errors import ContextOverflow
from strut.base.progress import Progress, Report
from strut.models.llm.messages import Message, Reply, Request
from strut.models.llm.prices import FREE
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Misconfigured, Provider, Show
from strut.models.llm.providers import http_common
from strut.models.llm.providers.failures import RequestRefused
from strut.models.llm.providers.local_or_cloud import OLLAMA_CLOUD, hosted_by, hosting_of
from strut.models.llm.providers.streams import BrokenStream, Events
from strut.models.llm.providers.transport import Body, Transport, parse_url
from strut.models.llm.reply_parsing import Token, odds_of
from strut.models.llm.sizes import is_small

PORT = 11434
FIRST_WINDOW = 8192
LARGEST_WINDOW = 32768
"""Unless the `window` setting allows more. A window costs memory whether it is filled or not."""
OPTIONS = {"logprobs": "logprobs", "think": "think", "format": "format|schema"}


def relayed_to(name: str, described: Body) -> str | None:
    """Where the server passes requests for this model on to, if anywhere. `described` is what it says of the model."""
    # A copy may have any name. One of a cloud model still tells where it runs, and a local one its parameters.
    has_weights = is_small((described.get("details") or {}).get("parameter_size") or "") is not None
    by_name = hosted_by(name)
    if has_weights and by_name != OLLAMA_CLOUD:
        by_name = None
    return httpx2.URL(described.get("remote_host") or "").host or by_name


def transport(stall: float) -> Transport:
    """`OLLAMA_HOST` is read as Ollama reads it: the scheme, the host and the port may each be left out."""
    value = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'")
    if value == OLLAMA_CLOUD:
        value = f"https://{OLLAMA_CLOUD}"
    elif "://" not in value:
        host, slash, path = value.partition("/")
        host = f"[{host}]" if host.count(":") > 1 and "[" not in host else host
        if not host or host.startswith(":"):
            host = f"127.0.0.1{host}"
        port = "" if re.search(r":[0-9]+$", host) else f":{PORT}"
        value = f"http://{host}{port}{slash}{path}"
    url = parse_url(value, "OLLAMA_HOST")
    key = os.environ.get("OLLAMA_API_KEY", "").strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return Transport(url, headers, "Start it with `ollama serve`, or check OLLAMA_HOST.", stall)


async def installed(server: Transport) -> list[Body]:
    """Its models, as `/api/tags` describes them, less those that only embed."""
    listed = (await server.fetch("api/tags", once=True)).get("models") or []
    return [
        model
        for model in listed
        if "completion" in (model.get("capabilities") or ["completion"])
        and not re.search("bert|embed", f"{model['name']} {(model.get('details') or {}).get('family')}")
    ]


class Ollama(Provider):
    def __init__(self, name: str, settings: Settings) -> None:
        self.spec = f"ollama:{name}"
        self._name = name
        self._transport = transport(settings.stall_seconds)
        self._options = http_common.Options(OPTIONS)
        self._reasoning: Reasoning = settings.reasoning or "off"
        self._largest = settings.window or LARGEST_WINDOW
        self._window = 0
        self._thinks = self._thinks_by_level = self._enforces_schemas = False

    async def describe(self) -> ModelProfile:
        try:
            shown = await self._transport.fetch("api/show", {"model": self._name})
        except Misconfigured as error:
            if "not found" not in str(error).lower() or self._name not in str(error):
                raise
            raise Misconfigured(
                f"Ollama has no model {self._name}. Get it with `strut models pull {self.spec}`."
            ) from None
        abilities = shown.get("capabilities") or []
        lengths = [size for key, size in (shown.get("model_info") or {}).items() if key.endswith(".context_length")]
        relayed, remote = relayed_to(self._name, shown), self._transport.remote
        hosted = bool(relayed) or remote == OLLAMA_CLOUD
        price = hosting_of(self._name, self._transport.address, relayed or remote, "ollama").price if hosted else FREE
        self._largest = min(lengths, default=self._largest) if hosted else min([self._largest, *lengths])
        details = shown.get("details") or {}
        # The MLX runner, which serves the other formats, ignored `format` before 0.32.16.
        self._enforces_schemas = not hosted and details.get("format") == "gguf"
        self._thinks = "thinking" in abilities
        # gpt-oss takes only a level, and ignores true and false.
        self._thinks_by_level = bool(re.search("gpt-?oss", f"{details.get('family')} {self._name}"))
        if self._thinks_by_level and self._reasoning == "off":
            self._reasoning = "low"
        small = is_small(f"{details.get('parameter_size', '')} {self._name}")
        return ModelProfile(
            identity=f"{self._transport.address} {self._name} {shown.get('modified_at', '')}",
            destination=relayed or remote,
            small=not hosted if small is None else small,
            concurrency=4 if hosted else 2,
            window=self._largest,
            native_tools="tools" in abilities or not abilities,
            vision="vision" in abilities,
            price=price,
            reasoning=self._reasoning if self._thinks else "off",
        )

    async def complete(self, request: Request, show: Show) -> Reply:
        """The window only grows, and by doubling, since Ollama loads the model again each time that it changes."""
        needed = request.estimated_tokens + request.max_tokens
        read = partial(_read, request, show, self.spec)
        while True:
            window = min(max(self._window, FIRST_WINDOW, 1 << (needed - 1).bit_length()), self._largest)
            self._window = window
            dropped = set(self._options.dropped)
            body = {name: value for name, value in self._body(request).items() if name not in dropped}
            try:
                return await self._transport.stream("api/chat", body, read, max_tokens=request.max_tokens, lines=True)
            except RequestRefused as refused:
                self._options.learn(request, refused, dropped)
            except ContextOverflow:
                if window >= self._largest:
                    raise
                needed = 2 * window

    async def pull(self, report: Report) -> None:
        async def follow(events: Events) -> None:
            async for event in events:
                if event.get("total"):
                    task = f"Downloading {self._name}, part {event.get('digest', '')[7:13]}"
                    report(Progress(task, event.get("completed", 0), event["total"], "bytes"))
                if event.get("status") == "success":
                    return
            raise BrokenStream

        await self._transport.stream("api/pull", {"model": self._name}, follow, lines=True)

    async def close(self) -> None:
        await self._transport.close()

    def _body(self, request: Request) -> Body:
        dropped = self._options.dropped
        if "format" in dropped or not self._enforces_schemas:
            request = http_common.schema_in_prompt(request)
        body: Body = {
            "model": self._name,
            "messages": [_message(message, self.spec) for message in request.messages],
            "stream": True,
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": self._window, "num_predict": request.max_tokens, "temperature": 0},
        }
        if request.json_schema:
            body["format"] = request.json_schema
        if request.tools:
            body["tools"] = [{"type": "function", "function": tool.model_dump()} for tool in request.tools]
        if request.labels and "logprobs" not in dropped:
            body |= {"logprobs": True, "top_logprobs": http_common.TOP_TOKENS}
        if self._thinks:
            body["think"] = self._reasoning if self._thinks_by_level else self._reasoning != "off"
        return body


def _message(message: Message, spec: str) -> Body:
    body: Body = {"role": message.role, "content": message.content}
    if message.thinking and message.thinking[0].get("author") == spec:
        body["thinking"] = message.thinking[0]["reasoning"]
    if message.images:
        body["images"] = [image.base64 for image in message.images]
    if message.answers:
        body |= {"tool_name": message.answers.name, "tool_call_id": message.answers.id}
    if message.tool_calls:
        body["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in message.tool_calls
        ]
    return body


async def _read(request: Request, show: Show, spec: str, events: Events) -> Reply:
    text = reasoning = ""
    tokens: list[Token] = []
    calls: list[Body] = []
    async for event in events:
        message = event.get("message") or {}
        if more := message.get("content"):
            show(text := text + more)
        reasoning += message.get("thinking") or ""
        calls += [call["function"] for call in message.get("tool_calls") or []]
        tokens += http_common.tokens_of(event.get("logprobs"))
        if event["done"]:
            usage = Usage(1, event.get("prompt_eval_count") or 0, event.get("eval_count") or 0)
            cut = event.get("done_reason") == "length"
            thinking = ({"author": spec, "reasoning": reasoning},) if reasoning else ()
            reply = Reply(text=text, thinking=thinking, cut=cut, odds=odds_of(request.labels, tokens), usage=usage)
            return http_common.with_calls(reply, ((call["name"], call.get("arguments")) for call in calls))
    raise BrokenStream
