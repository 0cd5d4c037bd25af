"""A provider that outlives any one `Strut`, on a loop of its own, so that its model is loaded once in a process."""

import threading
from functools import cache
from pathlib import Path

from strut.base.config.settings import Settings
from strut.base.loop_thread import LoopThread
from strut.base.progress import Report
from strut.models.llm.messages import Reply, Request
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Provider, Show
from strut.models.llm.providers import connect

_opening = threading.Lock()


class Resident:
    def __init__(self, spec: str, settings: Settings) -> None:
        with _opening:
            self._provider, self._loop = _opened(
                spec, settings.models_dir, settings.window, settings.stall_seconds, settings.keep_warm_seconds
            )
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
def _opened(
    spec: str, models_dir: Path, window: int | None, stall: float, keep_warm: float
) -> tuple[Provider, LoopThread]:
    provider = connect(
        spec, Settings(models_dir=models_dir, window=window, stall_seconds=stall, keep_warm_seconds=keep_warm)
    )
    return provider, LoopThread("strut-model")
