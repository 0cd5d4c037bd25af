"""A server for each provider's protocol. Each refuses what the real one refuses, and has a scripted model behind it."""

import asyncio
import json
import re
import socket
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

import httpx2

from strut.models.llm.provider import Provider
from strut.models.llm.providers.embedded import Embedded
from tests.support.http import LoopbackServer
from tests.support.model_server import Fault

KEY = "sk-stand-in-0123456789"
EVENTS = "text/event-stream; charset=utf-8"


@dataclass
class Say:
    """A reply. It can be made to `stall` or `break_off` halfway, or to report an `error` there."""

    text: str = ""
    calls: list = field(default_factory=list)
    cut: bool = False
    counted: bool = True
    odds: dict | None = None
    mishap: str | None = None
    thought: str = "Let me look."
    """Of a model that reasons before its calls."""


@dataclass
class Raw:
    """A reply as pieces of bytes, which may have no end, with a `pause` after each."""

    pieces: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    pause: float = 0


@dataclass
class Seen:
    """A request, in no dialect."""

    body: dict
    text: str
    schema: dict | None = None
    tools: list = field(default_factory=list)
    images: int = 0


class Invalid(Exception):
    def __init__(self, rule, status):
        super().__init__(rule)
        self.status = status


def require(condition, rule, status=400):
    if not condition:
        raise Invalid(rule, status)


def walk(value):
    if isinstance(value, dict):
        yield value
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(part)


def pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


def as_json(value):
    return json.dumps(value, ensure_ascii=False)


class StandIn(LoopbackServer):
    """`replies` are given in turn, and the last one for ever. One may be a function of what was seen."""

    native_tools = vision = True
    fenced = keeps_connections = False
    stream_type = EVENTS
    overflow = Fault(400, "This model's maximum context length is 4096 tokens. Please reduce the length.")

    def __init__(self):
        self.replies = [Say("hello")]
        self.seen = []
        self.violations = []
        self.clients = set()
        self.tamper = lambda body: None
        """Changes a request on its way in, to show that a rule can fail."""
        self.split = 2**20
        self.reached, self.released = threading.Event(), threading.Event()
        self.at_once = self.most_at_once = 0
        self._lock = threading.Lock()

    def __exit__(self, *failure):
        self.released.set()
        super().__exit__()
        assert self.violations == []

    def handle(self, exchange):
        self.clients.add(exchange.client_address)
        body = json.loads(exchange.rfile.read(int(exchange.headers.get("Content-Length", 0))) or "{}")
        if (answer := self.other_route(exchange.path, body)) is not None:
            return self.refuse(exchange, answer) if isinstance(answer, Fault) else self.send(exchange, answer)
        try:
            self.tamper(body)
            seen = self.read(exchange, body)
        except Invalid as rule:
            self.violations.append(str(rule))
            return self.refuse(exchange, Fault(rule.status, str(rule)))
        with self._lock:
            self.seen.append(seen)
            reply = self.replies[min(len(self.seen), len(self.replies)) - 1]
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        reply = reply(seen) if callable(reply) else reply
        with self._lock:
            self.at_once -= 1
        if isinstance(reply, Fault):
            return self.refuse(exchange, reply)
        if isinstance(reply, Raw):
            return self.send_raw(exchange, reply)
        events = list(self.write(reply, seen))
        if reply.mishap:
            events = events[: len(events) // 2] + [self.error_event()] * (reply.mishap == "error")
        self.send(exchange, events)
        if reply.mishap == "stall":
            self.reached.set()
            self.released.wait(30)
        return None

    def other_route(self, path, body):
        return None

    def send(self, exchange, events, status=200, headers=None):
        exchange.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        data = "".join(events).encode()
        if self.keeps_connections:
            exchange.protocol_version = "HTTP/1.1"
            headers = (headers or {}) | {"Content-Length": len(data), "Connection": "keep-alive"}
        exchange.begin(status, {"Content-Type": "application/json" if data[:1] == b"{" else EVENTS} | (headers or {}))
        for start in range(0, len(data), self.split):
            exchange.wfile.write(data[start : start + self.split])

    def send_raw(self, exchange, raw):
        exchange.begin(raw.status, {"Content-Type": self.stream_type} | raw.headers)
        for piece in raw.pieces:
            exchange.wfile.write(piece)
            if self.released.wait(raw.pause):
                return

    def refuse(self, exchange, fault):
        self.send(exchange, [as_json({"error": {"message": fault.message}})], fault.status, fault.headers)


class OpenAIServer(StandIn):
    spec = "openai:m"
    usage = {"prompt_tokens": 100, "completion_tokens": 10}

    def install(self, monkeypatch, folder):
        monkeypatch.setenv("OPENAI_BASE_URL", f"{self.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def read(self, exchange, body):
        require(exchange.path == "/v1/chat/completions", "no such route", 404)
        require(exchange.headers.get("Authorization", "").startswith("Bearer "), "no key")
        require(body.get("stream") or "stream_options" not in body, "stream_options needs stream")
        require(body.get("logprobs") or "top_logprobs" not in body, "top_logprobs needs logprobs")
        require(body.get("tools") != [], "tools may not be empty")
        waiting = set()
        for message in body["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting and isinstance(message["content"], str), "a stray result")
                waiting.remove(message["tool_call_id"])
                continue
            require(not waiting, "a call has no result")
            waiting = {call["id"] for call in message.get("tool_calls", [])}
            require(
                all(isinstance(each["function"]["arguments"], str) for each in message.get("tool_calls", [])),
                "arguments",
            )
        form = body.get("response_format", {}).get("json_schema", {})
        for part in walk(form["schema"]) if form.get("strict") else ():
            if part.get("type") == "object":
                require(part.get("additionalProperties") is False, "a strict object must be closed")
                require(set(part["required"]) == set(part["properties"]), "a strict object requires all its members")
        urls = [part["image_url"]["url"] for part in walk(body["messages"]) if "image_url" in part]
        require(all(url.startswith("data:image/") for url in urls), "an image is a data URL")
        tools = [tool["function"]["name"] for tool in body.get("tools", [])]
        return Seen(body, as_json(body["messages"]), form.get("schema"), tools, len(urls))

    def write(self, say, seen):
        ending = "length" if say.cut else "tool_calls" if say.calls else "stop"
        usage = {"usage": self.usage} if say.counted else {}
        if not seen.body.get("stream"):
            choice = {"message": {"content": say.text}, "finish_reason": ending, "logprobs": None}
            yield as_json(
                {"choices": [choice | ({"logprobs": {"content": logprobs(say)}} if say.odds else {})]} | usage
            )
            return
        deltas = self.deltas(say, seen)
        yield ": keep-alive\r\n\r\n"
        odds = {"logprobs": {"content": logprobs(say)}} if say.odds else {}
        for choice in [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": ending, **odds}]:
            yield f"data: {as_json({'choices': [choice], 'usage': None})}\r\n\r\n"
        yield f"data: {as_json({'choices': []} | usage)}\n\ndata: [DONE]\n\n"

    def deltas(self, say, seen):
        deltas = [{"role": "assistant", "content": None}, *({"content": piece} for piece in pieces(say.text))]
        for index, (name, arguments) in enumerate(say.calls):
            deltas.append({"tool_calls": [{"index": index, "id": "same", "function": {"name": name, "arguments": ""}}]})
            deltas += [
                {"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in pieces(arguments)
            ]
        return deltas

    def error_event(self):
        return 'data: {"error": {"message": "The server had an error", "type": "server_error"}}\n\n'


class EmbeddedServer(OpenAIServer):
    """In place of the model process. Strut's llama.cpp engine runs here, on a server that gives the scripted replies."""

    native_tools = vision = False
    fenced = True

    def install(self, monkeypatch, folder):
        async def complete(provider, request, show):
            from strut.models.local.llama_cpp import chat

            return await asyncio.to_thread(chat, self, request, show, threading.Event())

        (folder / "m.gguf").touch()
        self.spec = f"embedded:{folder}/m.gguf"
        monkeypatch.setattr(Embedded, "complete", complete)
        monkeypatch.setattr(Embedded, "start", Provider.start)
        monkeypatch.setattr(Embedded, "preload", Provider.preload)

    def handle_chat_completions(self, body, callback):
        response = httpx2.post(
            f"{self.url}/v1/chat/completions",
            json=body,
            headers={"Authorization": "Bearer x"},
            trust_env=False,
            timeout=30,
        )
        if response.is_error:
            callback(response.json()["error"] | {"type": "exceed_context_size_error"})
        for line in response.text.split("\n"):
            if line.startswith("data: {"):
                callback(json.loads(line.removeprefix("data: ")))


class OllamaServer(StandIn):
    spec = "ollama:m"
    stream_type = "application/x-ndjson"
    overflow = Fault(400, "the input length exceeds the context length")

    def __init__(self):
        super().__init__()
        self.shown = {"capabilities": ["completion", "tools", "vision"], "model_info": {"llama.context_length": 131072}}
        self.models = [{"name": "m:latest", "size": 2 * 10**9}]

    def install(self, monkeypatch, folder):
        monkeypatch.setenv("OLLAMA_HOST", self.url.removeprefix("http://"))
        monkeypatch.setenv("OLLAMA_API_KEY", KEY)

    def other_route(self, path, body):
        if path == "/api/tags":
            return [as_json({"models": self.models})]
        if path == "/api/pull":
            self.models.append({"name": body["model"], "size": 5})
            steps = [
                {"status": "pulling", "digest": "sha256:abcdef12", "total": 5, "completed": 5},
                {"status": "success"},
            ]
            return [as_json(step) + "\n" for step in steps]
        if path == "/api/show":
            known = {name for model in self.models for name in (model["name"], model["name"].removesuffix(":latest"))}
            return [as_json(self.shown)] if body["model"] in known else Fault(404, f"model '{body['model']}' not found")
        return None

    def read(self, exchange, body):
        require(exchange.path == "/api/chat", "no such route")
        require(body.get("truncate") is False and body["options"]["num_ctx"] > 0, "a long prompt would be cut silently")
        require("tools" in self.shown["capabilities"] or "tools" not in body, "m does not support tools")
        require(all(isinstance(message["content"], str) for message in body["messages"]), "content is a string")
        calls = [call for message in body["messages"] for call in message.get("tool_calls", [])]
        require(all(isinstance(call["function"]["arguments"], dict) for call in calls), "arguments are an object")
        images = [image for message in body["messages"] for image in message.get("images", [])]
        require(not any(image.startswith("data:") for image in images), "an image is bare base64")
        tools = [tool["function"]["name"] for tool in body.get("tools", [])]
        return Seen(body, as_json(body["messages"]), body.get("format"), tools, len(images))

    def write(self, say, seen):
        messages = [{"content": piece} for piece in pieces(say.text)]
        messages += [
            {"tool_calls": [{"function": {"name": name, "arguments": loosely(given)}}]} for name, given in say.calls
        ]
        yield from (as_json({"message": message, "done": False}) + "\n" for message in messages)
        last = {"message": {"content": ""}, "done": True, "done_reason": "length" if say.cut else "stop"}
        last |= {"logprobs": logprobs(say)} if say.odds else {}
        yield as_json(last | ({"prompt_eval_count": 100, "eval_count": 10} if say.counted else {})) + "\n"

    def error_event(self):
        return '{"error": "the model runner has stopped"}\n'

    def refuse(self, exchange, fault):
        self.send(exchange, [as_json({"error": fault.message})], fault.status, fault.headers)


class ClaudeProgram(StandIn):
    spec = "claude-cli:sonnet"
    native_tools = False
    overflow = Fault(400, "Prompt is too long")
    version = "2.1.248 (Claude Code)"

    def other_route(self, path, body):
        return [f"{self.version}\n"] if body["arguments"] == ["--version"] else None

    def install(self, monkeypatch, folder):
        program = folder / "bin/claude"
        program.parent.mkdir(exist_ok=True)
        script, port = Path(__file__).with_name("claude.py"), self.url.rpartition(":")[2]
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{script}" {port} "$@"\n')
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent), prepend=":")
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)

    def read(self, exchange, body):
        arguments = body["arguments"]
        option = dict(zip(arguments, [*arguments[1:], None], strict=True))
        require("-p" in option and option["--tools"] == option["--setting-sources"] == "", "it would have tools")
        require(
            {"--strict-mcp-config", "--no-session-persistence"} <= option.keys() and not body["folder"], "not confined"
        )
        streams = option["--output-format"] == "stream-json"
        require("--verbose" in option or not streams, "stream-json requires --verbose")
        require(streams or not option.keys() & {"--input-format", "--include-partial-messages"}, "needs stream-json")
        schema = json.loads(option.get("--json-schema", "null"))
        require(schema is None or schema["type"] == "object", "a schema must be of an object")
        is_json = option.get("--input-format") == "stream-json"
        message = json.loads(body["input"]) if is_json else {}
        blocks = message["message"]["content"] if is_json else [{"type": "text", "text": body["input"]}]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        obeys = [int(part) for part in re.findall(r"\d+", self.version)] >= [2, 1, 248]
        is_verbatim = obeys and message.get("client_composed") is True
        attaches = not is_verbatim and "CLAUDE_CODE_DISABLE_ATTACHMENTS" not in body["variables"]
        require(not (attaches and re.search(r"(?<!\S)@\S", text)), "it would attach the file behind @path")
        require(not {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} & {*body["variables"]}, "a key would be billed")
        return Seen(body | {"streams": streams}, text, schema, [], sum(each["type"] == "image" for each in blocks))

    def write(self, say, seen):
        if seen.body["streams"]:
            yield '{"type": "system", "subtype": "init"}\n'
            for piece in pieces(say.text):
                event = {"type": "content_block_delta", "delta": {"type": "text_delta", "text": piece}}
                yield as_json({"type": "stream_event", "event": event}) + "\n"
        result = {"type": "result", "subtype": "success", "is_error": False, "result": say.text}
        result["stop_reason"] = "max_tokens" if say.cut else "end_turn"
        if seen.schema and isinstance(loosely(say.text), dict):
            result |= {"result": "", "structured_output": json.loads(say.text)}
        counted = {"usage": {"input_tokens": 100, "output_tokens": 10}, "total_cost_usd": 0.002}
        yield as_json(result | (counted if say.counted else {})) + "\n"

    def error_event(self):
        return self._failure(Fault(529, "Overloaded"))

    def refuse(self, exchange, fault):
        self.send(exchange, [self._failure(fault)])

    def _failure(self, fault):
        return (
            as_json({"type": "result", "is_error": True, "result": fault.message, "api_error_status": fault.status})
            + "\n"
        )


def logprobs(say):
    return [{"token": "yes", "top_logprobs": [{"token": word, "logprob": odds} for word, odds in say.odds.items()]}]


def loosely(text):
    try:
        return json.loads(text)
    except ValueError:
        return text
