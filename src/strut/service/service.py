"""Run requests on one workspace."""

from __future__ import annotations

import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from strut.service.dependency_container import Container
from strut.service.download_total import stating_total
from strut.service.requests.base import BlockingRequest, Caller, Request

if TYPE_CHECKING:
    from strut.base.loop_thread import LoopThread
    from strut.journal import Watch
    from strut.service.handle import Handle

T = TypeVar("T")

SECONDS_TO_CLEAN_UP = 10


class Service:
    """Requests run side by side on the service's own loop, so they never hold up an interface's loop."""

    def __init__(self, workspace: str | Path | None = None, **settings: object) -> None:
        self.container = Container(workspace, settings)
        self.workspace = self.container.workspace
        self._loop: LoopThread | None = None
        self._lock = threading.Lock()

    def start(self, request: Request[T], *, profile: str | None = None, thread: str = "") -> Handle[T]:
        """Start a request from async code. `profile` and `thread` are those of its `Caller`."""
        from strut.service.handle import Handle

        as_asked = partial(replace, profile=profile, thread=thread)
        return Handle(lambda caller: self._open_loop().start(self._run(request, as_asked(caller))))

    def call(self, request: Request[T], caller: Caller) -> T:
        """Run a request from blocking code, with callbacks in place of a handle."""
        if isinstance(request, BlockingRequest):
            # It needs no loop, so a search never pays for importing asyncio.
            with self.container.watched_by(caller.watch):
                return cast(T, request.work(self.container, self._watch(request, caller)))
        return self._open_loop().call(self._run(request, caller))

    def close(self) -> None:
        """Cancel the requests that are under way, and wait for them. Their runs can be resumed."""
        if self._loop:
            self._loop.cancel_all(SECONDS_TO_CLEAN_UP)
        while self.container.async_parts:
            self._open_loop().call(self.container.async_parts.pop().aclose())
        if self._loop:
            self._loop.close()
            self._loop = None
        self.container.close()

    def _open_loop(self) -> LoopThread:
        from strut.base.loop_thread import LoopThread

        with self._lock:
            self._loop = self._loop or LoopThread("strut")
            return self._loop

    def _watch(self, request: Request[T], caller: Caller) -> Watch:
        return stating_total(caller.watch, lambda: request.downloads(self.container.settings))

    async def _run(self, request: Request[T], caller: Caller) -> T:
        with self.container.watched_by(caller.watch):
            return await request.submit(self.container, replace(caller, watch=self._watch(request, caller)))
