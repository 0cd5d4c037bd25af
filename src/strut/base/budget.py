"""What a run may spend, and what it has spent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from strut.base.errors import BudgetExhausted


@dataclass(frozen=True)
class Usage:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.model_calls + other.model_calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.usd + other.usd,
        )


@dataclass(frozen=True)
class Limits:
    """Ceilings for one run. `None` is no ceiling."""

    calls: int | None = None
    tokens: int | None = None
    usd: float | None = None
    seconds: float | None = None


class Budget:
    """Admits a call only if it fits beside what is spent and what is in flight. A run's children share it."""

    def __init__(self, limits: Limits, spent: Callable[[], Usage]) -> None:
        self.limits = limits
        self._spent = spent
        self._in_flight: list[Usage] = []

    @contextmanager
    def reserve(self, most: Usage) -> Iterator[None]:
        """Hold the most that a call can cost until its real cost is in the journal."""
        total = sum(self._in_flight, self._spent() + most)
        needed = {"calls": total.model_calls, "tokens": total.tokens, "usd": total.usd}
        for name, amount in needed.items():
            limit = getattr(self.limits, name)
            if limit is not None and amount > limit:
                raise BudgetExhausted(
                    f"The run reached its limit, --max-{name} {limit:g}. "
                    f"Continue it with `strut resume --max-{name} N` and a larger N."
                )
        self._in_flight.append(most)
        try:
            yield
        finally:
            self._in_flight.remove(most)
