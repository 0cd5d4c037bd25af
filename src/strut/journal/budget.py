"""Enforce a run's limits on calls, tokens and cost before each call."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from strut.base.budget import Limits, Usage
from strut.base.errors import BudgetExhausted


class Budget:
    """Allows a call only if its highest possible cost fits in what is left. Child agents share the run's budget."""

    def __init__(self, limits: Limits, spent: Callable[[], Usage]) -> None:
        self.limits = limits
        self._spent = spent
        self._in_flight: dict[asyncio.Event, Usage] = {}

    def allows(self, usage: Usage) -> bool:
        return not self._exceeded_limit(self._spent() + usage)

    @asynccontextmanager
    async def reserve(self, at_most: Usage) -> AsyncIterator[None]:
        """Reserve `at_most` until the call's real cost is in the journal.

        Calls usually cost less than that, so a call that is blocked only by other reservations waits for them to end.
        """
        if at_most == Usage():
            yield
            return
        while self._exceeded_limit(sum(self._in_flight.values(), self._spent() + at_most)):
            if name := self._exceeded_limit(self._spent() + at_most):
                raise BudgetExhausted(
                    f"The next call could exceed the run's limit, --max-{name} {getattr(self.limits, name):g}. "
                    f"Continue with `strut resume --max-{name} N` and a larger N."
                )
            await next(iter(self._in_flight)).wait()
        self._in_flight[settled := asyncio.Event()] = at_most
        try:
            yield
        finally:
            del self._in_flight[settled]
            settled.set()

    def _exceeded_limit(self, total: Usage) -> str | None:
        needed = {"calls": total.model_calls, "tokens": total.tokens, "usd": total.usd}
        limits = vars(self.limits)
        return next((name for name in needed if limits[name] is not None and needed[name] > limits[name]), None)
