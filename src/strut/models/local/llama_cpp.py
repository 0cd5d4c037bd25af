"""The engine for GGUF files, Metal and GPUs: llama.cpp's server, called in this process."""

import os
import re
import secrets
from threading import Event
from typing import Any

import xllamacpp

from strut.base.budget import Usage
from strut.base.errors import Cancelled, ContextOverflow, ModelError
from strut.base.progress import ignore
from strut.models.llm.messages import Reply, Request
from strut.models.llm.provider import Show
from strut.models.llm.reply_parsing import Token, odds_of
from strut.models.local.engine import EngineOptions
from strut.models.local.llama_prompt_cache import PromptCache

TOP_TOKENS = 10
CPU_BATCH = 64
"""A request can be cancelled only between batches, and a CPU takes minutes over llama.cpp's usual 2,048 tokens."""


class LlamaCpp:
    def __init__(self, options: EngineOptions) -> None:
        self.description = f"llama.cpp on {_hardware(gpus())}"
        # The server always listens, and only over HTTP does it save and restore its state.
        address, key = f"{os.getpid()}.llama.sock", secrets.token_urlsafe()
        self._prompt_cache = PromptCache(options, address, key)

        params = xllamacpp.CommonParams()
        params.model.path = str(options.path)
        params.hostnames = [address]
        params.api_keys = [key]
        params.ui = params.endpoint_slots = params.warmup = False
        params.offline = True
        params.verbosity = 1
        params.n_ctx = options.window
        params.n_parallel = 1
        if not gpus():
            params.n_batch = params.n_ubatch = CPU_BATCH
        params.cache_ram_mib = 256
        params.slot_save_path = self._prompt_cache.create_folder()
        # Weights are repacked for the CPU, so a mapped file would be in memory twice.
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options.threads
        self._server = xllamacpp.Server(params)

    def complete(self, request: Request, show: Show, cancelled: Event) -> Reply:
        self._prompt_cache.load(request, lambda prefix: chat(self._server, prefix, ignore, cancelled))
        return chat(self._server, request, show, cancelled)


def chat(server: Any, request: Request, show: Show, cancelled: Event) -> Reply:
    events: list[dict[str, Any]] = []
    text = ""

    def should_stop(event: dict[str, Any]) -> bool:
        nonlocal text
        events.append(event)
        for choice in event.get("choices", []):
            if more := choice["delta"].get("content"):
                show(text := text + more)
        return cancelled.is_set()

    server.handle_chat_completions(_body(request), should_stop)
    if cancelled.is_set():
        raise Cancelled("Interrupted.")
    return _reply(request, text, events)


def _body(request: Request) -> dict[str, Any]:
    body: dict[str, Any] = {
        "messages": [{"role": message.role, "content": message.content} for message in request.messages],
        "chat_template_kwargs": {"enable_thinking": False},
        "max_tokens": request.max_tokens,
        "temperature": 0,
        "stream": True,
        "stream_options": {"include_usage": True},
        "return_progress": True,  # An event after each batch that is read, which is a chance to cancel.
    }
    if request.json_schema:
        schema = {"name": "reply", "schema": request.json_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if request.grammar:
        body["grammar"] = request.grammar
    if request.labels:
        body |= {"logprobs": True, "top_logprobs": TOP_TOKENS}
    return body


def _reply(request: Request, text: str, events: list[dict[str, Any]]) -> Reply:
    last = events[-1] if events else {}
    choices = [choice for event in events for choice in event.get("choices", [])]
    endings = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
    if "choices" not in last or not endings:
        error = last.get("error", last)
        cause = str(error.get("message", "its reply broke off"))[:400].rstrip(".")
        if error.get("type") == "exceed_context_size_error":
            raise ContextOverflow(f"The request does not fit the embedded model's window: {cause}.")
        raise ModelError(f"llama.cpp could not answer: {cause}. Try another model.")
    tokens = [
        Token(
            entry["token"],
            [(top["token"], top["logprob"]) for top in entry["top_logprobs"] if top["logprob"] is not None],
        )
        for choice in choices
        for entry in (choice.get("logprobs") or {}).get("content", [])
    ]
    usage = last.get("usage") or {}
    return Reply(
        text=text,
        cut=endings[-1] == "length",
        odds=odds_of(request.labels, tokens),
        usage=Usage(1, usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0)),
        cached_tokens=(usage.get("prompt_tokens_details", {}).get("cached_tokens", 0), 0),
    )


def gpus() -> list[dict[str, Any]]:
    return [device for device in xllamacpp.get_device_info() if "GPU" in device["type"].name]


def _hardware(gpus: list[dict[str, Any]]) -> str:
    if gpus:
        return ", ".join(f"{gpu['description']} ({gpu['name']})" for gpu in gpus)
    instructions = re.findall(r"\b(AVX\w+|AMX\w*|NEON|DOTPROD|MATMUL_INT8|SVE) = 1", xllamacpp.get_system_info())
    return f"the CPU, with {', '.join(instructions) or 'no vector instructions'}"
