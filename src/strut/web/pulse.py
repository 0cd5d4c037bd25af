"""Tell waiting pages that something has changed."""

import asyncio
import secrets
from contextlib import suppress

LONGEST_WAIT_SECONDS = 25
GATHER_SECONDS = 0.08
"""Changes that come this close together are told as one."""


class Pulse:
    def __init__(self) -> None:
        self.server = secrets.token_hex(4)
        """Differs at each start, when the counts begin again."""
        self.version = 0
        self.runs = 0
        """Rises when the list of runs may have changed."""
        self.index = 0
        """Rises when the index may have changed."""
        self._changed = asyncio.Event()
        self._is_closed = False

    def beat(self, *, runs: bool = False, index: bool = False) -> None:
        self.version += 1
        self.runs += runs
        self.index += index
        self._changed.set()
        self._changed = asyncio.Event()

    def close(self) -> None:
        self._is_closed = True
        self.beat()

    async def wait(self, seen: int) -> None:
        if seen == self.version and not self._is_closed:
            with suppress(TimeoutError):
                async with asyncio.timeout(LONGEST_WAIT_SECONDS):
                    await self._changed.wait()
        await asyncio.sleep(GATHER_SECONDS)
