"""Carry what the user writes during a task from an interface's thread into the run's journal."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from strut.journal import Run


class Inbox:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: list[str] = []
        self._wake: Callable[[], object] | None = None

    def put(self, text: str) -> None:
        """From any thread."""
        with self._lock:
            self._waiting.append(text)
            if self._wake:
                self._wake()

    def take(self) -> list[str]:
        with self._lock:
            waiting, self._waiting = self._waiting, []
        return waiting

    @contextmanager
    def delivered_to(self, run: Run) -> Iterator[None]:
        """Use it on the run's loop. What no agent has been told by the end is left here."""
        import asyncio

        from strut.journal.events import Steered

        loop = asyncio.get_running_loop()

        def deliver() -> None:
            for text in self.take() if self._wake else ():
                run.emit(Steered(text=text))

        with self._lock:
            self._wake = lambda: loop.call_soon_threadsafe(deliver)
        try:
            deliver()
            yield
        finally:
            with self._lock:
                self._wake = None
                unheard = [run.state.unheard(agent) for agent in {"", *run.state.conversations}]
                self._waiting[:0] = sorted(unheard, key=len)[0]
