"""What the API's parts share."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from strut.base.errors import StrutError
from strut.journal import RunState
from strut.service.dependency_container import Container
from strut.service.requests.base import Query, Request
from strut.service.requests.serving import WarmUp
from strut.service.service import Service
from strut.web.jobs import Jobs
from strut.web.pulse import Pulse
from strut.web.watcher import Watcher

T = TypeVar("T")


class Backend:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.pulse = Pulse()
        self.jobs = Jobs(service, self.pulse)
        self.watcher = Watcher(service, self.pulse)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(self.watcher.run()), asyncio.create_task(self._warm_up())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def call(self, request: Request[T]) -> T:
        """For a request that needs no approval."""
        return await self.service.start(request).result()

    async def read(self, read: Callable[[Container], T]) -> T:
        """On a thread of its own, so that slow work holds up no other request."""
        return await self.call(Query(lambda container, report: read(container.for_reading())))

    async def with_state(self, run: str, read: Callable[[RunState], T]) -> T:
        live = self.jobs.state_of(run)
        return await self.read(lambda container: read(live or container.journal.state(run)))

    async def _warm_up(self) -> None:
        """A question that meets the same failure reports it."""
        with suppress(StrutError):
            await self.call(WarmUp())
