"""A model that Strut runs itself, in a process that stays warm between commands (`models.local`).

A process of its own also keeps an engine's signal handlers, logging and crashes away from ours.
"""

from pathlib import Path

from strut.base.concurrency import in_thread
from strut.base.config.settings import Settings
from strut.base.progress import Progress, Report
from strut.models.llm.messages import Reply, Request
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Show
from strut.models.llm.sizes import is_small
from strut.models.local.client import ModelClient
from strut.models.local.engine import EngineOptions, prompt_cache_folder
from strut.models.local.weights_and_engine import LocalModel
from strut.workers import cores

WINDOW = 8192
STALL_FACTOR = 10
"""Times `stall_seconds`: on a slow CPU a full window takes many minutes to read, and nothing is written meanwhile."""
LOADING = "Loading the model"


class Embedded:
    def __init__(self, name: str, settings: Settings) -> None:
        self.model = LocalModel(name, settings.models_dir)
        self.spec = f"embedded:{self.model.name}"
        self._settings = settings
        self._window = settings.window or WINDOW
        self._client: ModelClient | None = None

    async def describe(self) -> ModelProfile:
        return ModelProfile(
            identity=self.model.identity,
            destination=None,
            small=is_small(Path(self.model.name).name) is not False,
            concurrency=1,
            window=self._window,
            native_tools=False,
            vision=False,
            grammars=True,
            may_reason=False,
            tokens_per_second=self.model.tokens_per_second,
        )

    async def preload(self) -> None:
        if self.is_on_disk:
            self._opened().attach()

    async def start(self, report: Report) -> None:
        if not self.is_on_disk:
            await in_thread(self.fetch, report)
        client = self._opened()
        client.report = report
        if client.attach().is_loading:
            report(Progress(LOADING, 0, 1))
            await client.description()
            report(Progress(LOADING, 1, 1))

    async def complete(self, request: Request, show: Show) -> Reply:
        return await self._opened().complete(request, show)

    async def close(self) -> None:
        if client := self._client:
            self._client = None
            await client.aclose()

    async def engine_description(self) -> str:
        return await self._opened().description()

    @property
    def is_on_disk(self) -> bool:
        return self.model.is_on_disk

    def fetch(self, report: Report) -> Path:
        return self.model.fetch(report)

    def _opened(self) -> ModelClient:
        if self._client is None:
            settings = self._settings
            # Two threads on one physical core slow each other badly, and most large machines count each core twice.
            threads = settings.model_threads or (cores() if cores() <= 4 else max(4, cores() // 2))
            cache = prompt_cache_folder(settings.models_dir).absolute()
            options = EngineOptions(self.model.engine, self.model.path.absolute(), self._window, threads, cache)
            self._client = ModelClient(options, settings.keep_warm_seconds, STALL_FACTOR * settings.stall_seconds)
        return self._client
