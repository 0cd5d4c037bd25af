"""A provider that outlives any one `Strut`, on a loop of its own, so that its model is loaded once in a process."""

import threading
from functools import cache
from typing import Any

from strut.base.config.settings import Settings
from strut.base.loop_thread import LoopThread
from strut.base.progress import Report
from strut.models.llm.messages import Reply, Request
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Provider, Show
from strut.models.llm.providers import connect

_PROVIDER_SETTINGS = ("models_dir", "window", "reasoning", "model_threads", "stall_seconds", "keep_warm_seconds")
_opening = threading.Lock()


class Resident:
    def __init__(self, spec: str, settings: Settings) -> None:
        with _opening:
            self._provider, self._loop = _opened(spec, **{name: getattr(settings, name) for name in _PROVIDER_SETTINGS})
        self.spec = self._provider.spec

    async def describe(self) -> ModelProfile:
        return await self._loop.run(self._provider.describe())

    async def preload(self) -> None:
        await self._loop.run(self._provider.preload())

    async def start(self, report: Report) -> None:
        await self._loop.run(self._provider.start(report))

    async def complete(self, request: Request, show: Show) -> Reply:
        return await self._loop.run(self._provider.complete(request, show))

    async def engine_description(self) -> str:
        return await self._loop.run(self._provider.engine_description())

    async def close(self) -> None:
        """It ends with the process."""


@cache
def _opened(spec: str, **settings: Any) -> tuple[Provider, LoopThread]:
    return connect(spec, Settings(**settings)), LoopThread("strut-model")
