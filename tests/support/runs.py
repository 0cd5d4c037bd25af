import asyncio

from strut.base.budget import Limits
from strut.base.config.harness import Entry
from strut.base.config.settings import Settings
from strut.base.data_model import Data
from strut.journal.events import RunStarted
from strut.models.llm.model_pool import ModelPool
from strut.tool_gateway import Capability, Contract, Risk, Tool

HARMLESS = {
    "risk": Risk.READ,
    "capabilities": frozenset({Capability.READ}),
    "side_effects": False,
    "idempotent": True,
    "reversible": True,
    "timeout": None,
    "concurrency": None,
    "confirmation": False,
    "network": False,
}


def started(limits=None, profile="development"):
    return RunStarted(command="test", request={}, model="none", profile=profile, limits=limits or Limits(), harness={})


class Numbers(Data):
    numbers: list[int]


class Total(Data):
    total: int


class Add(Tool):
    """Adds numbers, after awaiting `before(numbers)`."""

    name = "add"
    description = Entry("test.add", "Add numbers.")
    input = Numbers
    output = Total

    def __init__(self, before=lambda numbers: asyncio.sleep(0), **contract):
        self.contract = Contract(**HARMLESS | contract)
        self.before = before
        self.calls = []

    async def run(self, arguments, context):
        self.calls.append(arguments.numbers)
        await self.before(arguments.numbers)
        return Total(total=sum(arguments.numbers))


def using(work, spec="openai:m", **settings):
    """The result of `work(gateway)`, for a turn whose main model is `spec`."""

    async def run():
        plane = ModelPool(Settings(**settings), embedder=None)
        try:
            return await work(plane.gateway(spec))
        finally:
            await plane.close()

    return asyncio.run(run())
