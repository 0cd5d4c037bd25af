"""Hold a run to its limits, before each call."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from strut.base.budget import Limits, Usage
from strut.base.errors import BudgetExhausted


class Budget:
    """Admits a call only if the most that it can cost fits beside what is spent. A run's children share it."""

    def __init__(self, limits: Limits, spent: Callable[[], Usage]) -> None:
        self.limits = limits
        self._spent = spent
        self._in_flight: dict[asyncio.Event, Usage] = {}

    @asynccontextmanager
    async def reserve(self, most: Usage) -> AsyncIterator[None]:
        """Hold `most` until the call's real cost is in the journal.

        Calls seldom cost their most, so one that is kept out only by those in flight waits for them to settle.
        """
        if most == Usage():
            yield
            return
        while self._passed_by(sum(self._in_flight.values(), self._spent() + most)):
            if name := self._passed_by(self._spent() + most):
                raise BudgetExhausted(
                    f"The next call could pass the run's limit, --max-{name} {getattr(self.limits, name):g}. "
                    f"Continue with `strut resume --max-{name} N` and a larger N."
                )
            await next(iter(self._in_flight)).wait()
        self._in_flight[settled := asyncio.Event()] = most
        try:
            yield
        finally:
            del self._in_flight[settled]
            settled.set()

    def _passed_by(self, total: Usage) -> str | None:
        needed = {"calls": total.model_calls, "tokens": total.tokens, "usd": total.usd}
        limits = vars(self.limits)
        return next((name for name in needed if limits[name] is not None and needed[name] > limits[name]), None)
