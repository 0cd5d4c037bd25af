"""The tools by which a model steers its own run."""

from collections.abc import Mapping
from dataclasses import replace

from strut.agent.toolsets import Toolset
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.harness import Entry
from strut.base.safe_text import listed, one_line
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.tool_gateway import Capability, Tool
from strut.tools.read_files import LOOKING

STEERING = replace(LOOKING, capabilities=frozenset({Capability.MODEL}))


class Steered(Data):
    said: str
    opened: list[str] = []


class EscalateInput(Data):
    reason: str


class EscalateTask(Tool[EscalateInput, Steered]):
    name = "escalate_task"
    description = Entry("escalate_task.description", "Hand the task to a stronger model, if it is beyond you.")
    contract = STEERING
    input = EscalateInput
    output = Steered
    offered = ("reason",)

    def __init__(self, model: ModelGateway) -> None:
        self._model = model

    async def run(self, arguments: EscalateInput, context: CallContext) -> Steered:
        self._model.routing.escalate(f"the model asked ({one_line(arguments.reason)[:200]})", context)
        return Steered(said="You are now the stronger model. Go on with the task.")

    def render(self, output: Steered) -> str:
        return output.said


class OpenInput(Data):
    domain: str


class OpenTools(Tool[OpenInput, Steered]):
    name = "open_tools"
    description = Entry("open_tools.description", "Get more tools, by domain:")
    contract = replace(STEERING, timeout=None)
    input = OpenInput
    output = Steered
    offered = ("domain",)

    def __init__(self, domains: Mapping[str, Toolset]) -> None:
        self._domains = domains

    async def run(self, arguments: OpenInput, context: CallContext) -> Steered:
        if arguments.domain not in self._domains:
            raise InputError(f"There is no domain {arguments.domain}. The domains are {listed(list(self._domains))}.")
        if load := self._domains[arguments.domain].load:
            await load()
        return Steered(said=f"You now have the {arguments.domain} tools.", opened=[arguments.domain])

    def render(self, output: Steered) -> str:
        return output.said
