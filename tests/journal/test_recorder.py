import asyncio
from itertools import count

import pytest

from strut.base.budget import Limits, Usage
from strut.base.errors import BudgetExhausted
from strut.base.progress import ignore
from strut.journal import CallContext, CallResult, Run, record
from tests.support.runs import started


def after_a_crash(context):
    run = context.run
    return CallContext.of(Run(run.journal, run.journal.state(run.state.run), ignore))


def counter():
    numbers = count(1)

    async def act():
        await asyncio.sleep(0)
        return CallResult({"n": next(numbers)}, Usage(model_calls=1))

    return act


async def die():
    raise asyncio.CancelledError


def recorded(context, act):
    return record(context, "tool", {"same": "request"}, act, at_most=Usage(model_calls=1))


def call(*arguments, **options):
    return asyncio.run(recorded(*arguments, **options))["n"]


def test_identical_requests_are_replayed_in_their_order_and_paid_once(context):
    act = counter()
    assert [call(context, act), call(context, act)] == [1, 2]
    resumed = after_a_crash(context)
    assert [call(resumed, act) for _ in range(3)] == [1, 2, 3]
    assert resumed.run.state.usage.model_calls == 3


def test_steps_do_not_share_their_calls(context):
    act = counter()
    call(context.within("a"), act)
    assert call(after_a_crash(context).within("b"), act) == 2


def test_an_interrupted_idempotent_call_is_repeated(context):
    with pytest.raises(asyncio.CancelledError):
        call(context, die)
    assert call(after_a_crash(context), counter()) == 1


def test_calls_in_flight_count_against_the_budget(journal):
    async def five(context):
        act = counter()
        return await asyncio.gather(*(recorded(context.within(step), act) for step in "abcde"), return_exceptions=True)

    with Run.start(journal, started(Limits(calls=2)), ignore) as run:
        outcomes = asyncio.run(five(CallContext.of(run)))
    assert [type(outcome) for outcome in outcomes] == [dict] * 2 + [BudgetExhausted] * 3
