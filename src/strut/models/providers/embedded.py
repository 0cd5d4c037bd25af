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

import httpx

from strut.base.errors import InputError, ModelError
from strut.base.progress import Progress, Report
from strut.base.settings import Settings
from strut.base.tasks import in_thread
from strut.base.text import listed, one_line
from strut.models.messages import Reply, Request, Traits
from strut.models.providers.openai import OpenAI
from strut.models.providers.transport import Transport
from strut.models.weights import DEFAULT_LANGUAGE_MODEL, LANGUAGE_MODELS, fetch_language_model
from strut.workers import cores

WINDOW = 8192
LOADING = "Loading the model"


def connect(name: str, settings: Settings) -> "Embedded":
    name = name or DEFAULT_LANGUAGE_MODEL
    if name.lower().endswith(".gguf"):
        if not (file := Path(name).expanduser().resolve()).is_file():
            raise InputError(f"There is no model file {name}. Check the path.")
        return Embedded(file, f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}", settings.models_dir)
    short = name.lower().rpartition("/")[2].removesuffix("-instruct")
    if short not in LANGUAGE_MODELS:
        raise InputError(f"There is no embedded model {name}. Use {listed([*LANGUAGE_MODELS, 'a .gguf file'], 'or')}.")
    return Embedded(short, short, settings.models_dir)


class Embedded:
    def __init__(self, model: str | Path, identity: str, models_dir: Path) -> None:
        self.traits = Traits(
            f"embedded:{model}", identity, destination=None, small=True, concurrency=1, answers_at_once=True
        )
        self._model = model
        self._models_dir = models_dir
        self._process: Process | None = None
        self._client: OpenAI | None = None

    async def start(self, report: Report) -> None:
        if self._client and self._process and self._process.returncode is None:
            return
        await self.close()
        file = await in_thread(self._file, report)
        report(Progress(LOADING, 0, 1))
        key = secrets.token_urlsafe()
        address = await self._serve(file, key)
        transport = Transport(
            httpx.URL(f"{address}/v1"),
            {"Authorization": f"Bearer {key}"},
            "The embedded model stopped, perhaps for lack of memory. Continue with `strut resume`.",
        )
        self._client = OpenAI(self.traits, transport, {"chat_template_kwargs": {"enable_thinking": False}})
        report(Progress(LOADING, 1, 1))

    async def complete(self, request: Request) -> Reply:
        assert self._client is not None, "start() comes first"
        return await self._client.complete(request)

    async def close(self) -> None:
        client, process, self._client, self._process = self._client, self._process, None, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
        if client:
            await client.close()

    def _file(self, report: Report) -> Path:
        if isinstance(self._model, Path):
            return self._model
        return fetch_language_model(self._model, self._models_dir, report)

    async def _serve(self, file: Path, key: str) -> str:
        order = {"file": str(file), "key": key, "window": WINDOW, "cores": cores()}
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
            process.stdin.write(json.dumps(order).encode() + b"\n")
            if address := (await process.stdout.readline()).decode().strip():
                return address
            log.seek(0)
            lines = log.read().decode(errors="replace").splitlines() or ["it gave no reason"]
        cause = one_line(next((line for line in lines if "error" in line.lower()), lines[-1]))[:200]
        raise ModelError(f"llama.cpp could not load {file} ({cause}). If the file is damaged, delete it.")
