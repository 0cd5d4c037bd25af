"""A GGUF model on llama.cpp, in a child process that Strut starts on first use and that ends with it.

A process of its own keeps llama.cpp's signal handlers, logging and crashes away from ours, and lets a call be
cancelled at once.
"""

import asyncio
import json
import os
import secrets
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from pathlib import Path

import httpx2

from strut.base.concurrency import in_thread
from strut.base.config.settings import Settings
from strut.base.errors import InputError, ModelError
from strut.base.progress import Progress, Report, ignore
from strut.base.safe_text import listed, one_line
from strut.models.hub.known_models import (
    DEFAULT_LANGUAGE_MODEL,
    LANGUAGE_MODELS,
    fetch_language_model,
    language_model_file,
)
from strut.models.llm.messages import Reply, Request
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Show
from strut.models.llm.providers.openai import ChatCompletions
from strut.models.llm.providers.prompt_cache import PromptCache
from strut.models.llm.providers.transport import Transport
from strut.workers import cores

WINDOW = 8192
BYTES_A_CORE_SECOND = 2e10
"""Roughly, on a CPU: each token read takes a pass over all the weights."""
STALL_FACTOR = 10
"""Times `stall_seconds`: on a slow CPU a full window takes many minutes to read, and nothing is sent meanwhile."""
LOADING = "Loading the model"


class Embedded:
    def __init__(self, name: str, settings: Settings) -> None:
        self._model = _resolve_model(name or DEFAULT_LANGUAGE_MODEL)
        self.spec = f"embedded:{self._model}"
        self._models_dir = settings.models_dir
        self._window = settings.window or WINDOW
        self._stall = STALL_FACTOR * settings.stall_seconds
        self._starting = asyncio.Lock()
        self._process: Process | None = None
        self._transport: Transport | None = None
        self._prompt_cache = PromptCache(settings.models_dir)
        self._fresh_server: httpx2.AsyncClient | None = None
        """A client for loading the prompt cache. Set only until the server's first request."""

    async def describe(self) -> ModelProfile:
        status = self._model.stat() if isinstance(self._model, Path) else None
        size = status.st_size if status else LANGUAGE_MODELS[str(self._model)].size
        return ModelProfile(
            identity=f"{self._model} {status.st_size} {status.st_mtime_ns}" if status else str(self._model),
            destination=None,
            small=True,
            concurrency=1,
            window=self._window,
            native_tools=False,
            vision=False,
            grammars=True,
            may_reason=False,
            tokens_per_second=cores() * BYTES_A_CORE_SECOND / max(size, 1),
        )

    async def start(self, report: Report) -> None:
        async with self._starting:
            has_ended = self._process is not None and self._process.returncode is not None
            if self._transport and not has_ended:
                return
            await self.close()
            file = await in_thread(self.fetch, report)
            report(Progress(LOADING, 0, 1))
            key = secrets.token_urlsafe()
            address, headers = await self._serve(file, key), {"Authorization": f"Bearer {key}"}
            advice = "The embedded model stopped, perhaps for lack of memory. Continue with `strut resume`."
            self._transport = Transport(httpx2.URL(f"{address}/v1"), headers, advice, self._stall)
            self._fresh_server = httpx2.AsyncClient(base_url=address, headers=headers, trust_env=False, timeout=60)
            report(Progress(LOADING, 1, 1))

    async def complete(self, request: Request, show: Show) -> Reply:
        assert self._transport is not None, "start() comes first"
        chat = ChatCompletions(self._transport, {"chat_template_kwargs": {"enable_thinking": False}})
        if server := self._fresh_server:
            self._fresh_server = None
            async with server:
                await self._prompt_cache.load(
                    request, (await self.describe()).identity, server, lambda prefix: chat.complete(prefix, ignore)
                )
        return await chat.complete(request, show)

    async def close(self) -> None:
        transport, process, self._transport, self._process = self._transport, self._process, None, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
        if transport:
            await transport.close()

    @property
    def is_on_disk(self) -> bool:
        return isinstance(self._model, Path) or language_model_file(self._model, self._models_dir).exists()

    def fetch(self, report: Report) -> Path:
        if isinstance(self._model, Path):
            return self._model
        return fetch_language_model(self._model, self._models_dir, report)

    async def _serve(self, file: Path, key: str) -> str:
        options = {
            "file": str(file),
            "key": key,
            "window": self._window,
            "cores": cores(),
            "prompt_cache": self._prompt_cache.create_folder(),
        }
        # llama.cpp takes hosts, tools and more from LLAMA_* variables.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
        # Threads that spin while they wait slow down tenfold and more as soon as another program takes a core.
        environment.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        with tempfile.TemporaryFile() as log:
            self._process = process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", Path(__file__).with_name("llama_server.py")),
                stdin=PIPE,
                stdout=PIPE,
                stderr=log,
                env=environment,
                start_new_session=True,
            )
            assert process.stdin
            assert process.stdout
            process.stdin.write(json.dumps(options).encode() + b"\n")
            if address := (await process.stdout.readline()).decode().strip():
                return address
            log.seek(0)
            lines = log.read().decode(errors="replace").splitlines() or ["it gave no reason"]
        cause = one_line(next((line for line in lines if "error" in line.lower()), lines[-1]))[:200]
        raise ModelError(f"llama.cpp could not load {file} ({cause}). If the file is damaged, delete it.")


def _resolve_model(name: str) -> str | Path:
    if name.lower().endswith(".gguf"):
        if not (file := Path(name).expanduser().resolve()).is_file():
            raise InputError(f"There is no model file {name}. Check the path.")
        return file
    if (short := name.lower().rpartition("/")[2].removesuffix("-instruct")) not in LANGUAGE_MODELS:
        raise InputError(f"There is no embedded model {name}. Use {listed([*LANGUAGE_MODELS, 'a .gguf file'], 'or')}.")
    return short
