import asyncio
from dataclasses import replace

import pytest

from strut.base.errors import InputError, Refused, Timeout, UnknownOutcome
from strut.base.progress import deny, ignore
from strut.journal import CallContext, Run
from strut.journal.events import RunResumed
from strut.tool_gateway import Capability, Risk, ToolGateway
from tests.support.runs import Add


def call(tool, context, approve=deny, name="add", numbers=(1, 2)):
    return asyncio.run(ToolGateway([tool]).call(name, {"numbers": numbers}, replace(context, approve=approve)))


def yes(approval):
    return True


def test_a_wrong_name_or_argument_is_named_and_nothing_runs(context):
    tool = Add()
    with pytest.raises(InputError, match=r"no tool sum\. The tools are add"):
        call(tool, context, name="sum")
    with pytest.raises(InputError, match=r"numbers\.1"):
        call(tool, context, numbers=[1, "two"])
    assert tool.calls == []


@pytest.mark.parametrize(
    "contract", [{"capabilities": frozenset({Capability.WRITE})}, {"side_effects": True}, {"network": True}]
)
def test_approval_lifts_no_denial(context, contract):
    tool = Add(**contract)
    with pytest.raises(Refused, match="readonly"):
        call(tool, replace(context, profile="readonly"), yes)
    assert tool.calls == []


@pytest.mark.parametrize(
    "contract", [{"confirmation": True}, {"risk": Risk.HIGH}, {"side_effects": True, "reversible": False}]
)
def test_a_risky_tool_runs_only_on_approval(context, contract):
    tool = Add(**contract)
    with pytest.raises(Refused, match="--yes"):
        call(tool, context)
    assert call(tool, context, yes) == {"total": 3}
    assert len(tool.calls) == 1


def test_a_mistyped_profile_is_an_error(context):
    with pytest.raises(InputError, match="no profile devlopment"):
        call(Add(), replace(context, profile="devlopment"))


def test_a_tool_is_stopped_at_its_timeout(context):
    with pytest.raises(Timeout, match="add did not finish"):
        call(Add(lambda numbers: asyncio.Event().wait(), timeout=0.01), context)


def test_concurrency_is_bounded_by_the_contract(context):
    inside, seen = [], []

    async def linger(numbers):
        inside.append(numbers)
        await asyncio.sleep(0.001)
        seen.append(len(inside))
        inside.pop()

    async def six():
        gateway = ToolGateway([Add(linger, concurrency=2)])
        await asyncio.gather(*(gateway.call("add", {"numbers": [number]}, context) for number in range(6)))

    asyncio.run(six())
    assert max(seen) == 2


class Post(Add):
    """Sends its key with each request, as a tool with external effects does. The first is cut short."""

    def __init__(self, **contract):
        super().__init__(side_effects=True, **contract)
        self.keys = []

    async def run(self, arguments, context):
        self.keys.append(context.idempotency_key)
        if len(self.keys) == 1:
            raise asyncio.CancelledError
        return await super().run(arguments, context)


def cut_short(tool, context):
    """The context of the same run, resumed."""
    with pytest.raises(asyncio.CancelledError):
        call(tool, context)
    run = Run(context.run.journal, context.run.journal.state(context.run.state.run), ignore)
    run.emit(RunResumed(model="none", limits=run.state.limits))
    return CallContext.of(run)


def test_a_call_keeps_its_idempotency_key_across_a_crash_and_shares_it_with_no_other(context):
    resumed = cut_short(tool := Post(), context)
    for each in (resumed, resumed, resumed.within("other")):
        call(tool, each)
    assert tool.keys[0] == tool.keys[1]
    assert len(set(tool.keys)) == 3


def test_an_effect_whose_outcome_is_unknown_is_repeated_only_on_a_yes_from_any_step(context):
    resumed = cut_short(tool := Post(idempotent=False), context)
    for each in (resumed, resumed.within("other")):
        with pytest.raises(UnknownOutcome):
            call(tool, each)
    assert (call(tool, resumed, numbers=[5]), call(tool, resumed, yes)) == ({"total": 5}, {"total": 3})
    assert tool.calls == [[5], [1, 2]]
