import asyncio

import pytest

from strut.base.budget import Limits, Usage
from strut.base.errors import BudgetExhausted
from strut.journal.budget import Budget


def spend(limits, most, real, calls):
    """The outcome of each of several calls made at once, and the most that were in flight together."""
    spent, in_flight, busiest = Usage(), 0, 0
    budget = Budget(limits, lambda: spent)

    async def call():
        nonlocal spent, in_flight, busiest
        async with budget.reserve(most):
            in_flight += 1
            busiest = max(busiest, in_flight)
            await asyncio.sleep(0)
            spent, in_flight = spent + real, in_flight - 1

    async def together():
        return await asyncio.gather(*(call() for _ in range(calls)), return_exceptions=True)

    return asyncio.run(together()), busiest


def test_a_call_kept_out_only_by_others_in_flight_waits_for_their_real_cost():
    outcomes, busiest = spend(Limits(usd=1), most=Usage(1, usd=0.4), real=Usage(1, usd=0.01), calls=6)
    assert (outcomes, busiest) == ([None] * 6, 2)


@pytest.mark.parametrize("limits", [Limits(calls=2), Limits(tokens=25), Limits(usd=1)])
def test_calls_made_at_once_cannot_pass_a_limit_together(limits):
    outcomes, _ = spend(limits, most=Usage(1, 10, usd=0.4), real=Usage(1, 10, usd=0.4), calls=5)
    assert [type(each) for each in outcomes] == [type(None)] * 2 + [BudgetExhausted] * 3
