"""escalate_task and open_tools: the tools with which a model steers its own run."""

from collections.abc import Mapping
from dataclasses import replace

from strut.agent.toolsets import Toolset
from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.base.safe_text import listed, one_line
from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.tool_gateway import LOOKING, Capability, Tool

STEERING = replace(LOOKING, capabilities=frozenset({Capability.MODEL}))


class SteeringOutput(Data):
    said: str
    opened: list[str] = []


class EscalateInput(Data):
    reason: str


class EscalateTask(Tool[EscalateInput, SteeringOutput]):
    name = "escalate_task"
    description = Entry("escalate_task.description", "Hand the task to a stronger model, if it is beyond you.")
    contract = STEERING
    offered = ("reason",)

    def __init__(self, model: ModelGateway) -> None:
        self._model = model

    async def run(self, arguments: EscalateInput, context: CallContext) -> SteeringOutput:
        self._model.routing.escalate(f"the model asked ({one_line(arguments.reason)[:200]})", context)
        return SteeringOutput(said="You are now the stronger model. Go on with the task.")

    def render(self, output: SteeringOutput) -> str:
        return output.said


class OpenInput(Data):
    domain: str


class OpenTools(Tool[OpenInput, SteeringOutput]):
    name = "open_tools"
    description = Entry("open_tools.description", "Get more tools, by domain:")
    contract = replace(STEERING, timeout=None)
    offered = ("domain",)

    def __init__(self, toolsets: Mapping[str, Toolset]) -> None:
        self._toolsets = toolsets

    async def run(self, arguments: OpenInput, context: CallContext) -> SteeringOutput:
        if arguments.domain not in self._toolsets:
            raise InputError(f"There is no domain {arguments.domain}. The domains are {listed(list(self._toolsets))}.")
        if load := self._toolsets[arguments.domain].load:
            await load()
        return SteeringOutput(said=f"You now have the {arguments.domain} tools.", opened=[arguments.domain])

    def render(self, output: SteeringOutput) -> str:
        return output.said
