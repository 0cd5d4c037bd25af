"""Wires the agent runtime to its tools, its model and the workspace."""

from pathlib import Path

from strut.base.data import Data
from strut.base.errors import InputError, NotApproved
from strut.base.progress import Approval, Approve, Report
from strut.base.settings import Settings
from strut.base.text import listed
from strut.control import Asking
from strut.control.project_tools import KNOWLEDGE, Ask, ProjectSearch
from strut.journal import CallContext, Journal
from strut.models.decisions import DecisionGateway
from strut.models.gateway import ModelGateway
from strut.runtime import AgentRuntime, Task
from strut.runtime.agent import Strategy
from strut.runtime.own_tools import EscalateTask, OpenTools
from strut.runtime.react import react
from strut.sandbox import Sandbox, containers, images
from strut.tool_gateway import ToolGateway
from strut.tools import workspace_tools
from strut.workspace import Survey, Workspace

STRATEGIES: dict[str, Strategy] = {"react": react}
DOMAINS = {"knowledge": KNOWLEDGE}


class ConversationSummary(Data):
    run: str
    """Its latest, from which it can be continued."""
    status: str
    turns: int
    task: str
    """The first."""


class Workbench:
    def __init__(self, root: Path, settings: Settings) -> None:
        self._settings = settings
        self._workspace = Workspace(root)
        self.tools = workspace_tools(self._workspace, Sandbox(self._workspace.root, settings))

    async def do(self, task: Task, asking: Asking, decisions: DecisionGateway, context: CallContext) -> None:
        model, root = require_model(asking), self._workspace.root
        tools = [*self.tools, ProjectSearch(asking.knowledge, root), Ask(asking, root), OpenTools(DOMAINS)]
        if model.routing.lineup.cloud not in {None, model.routing.lineup.main}:
            tools.append(EscalateTask(model))
        runtime = AgentRuntime(model, ToolGateway(tools, self._settings.rules), DOMAINS, self._workspace, decisions)
        await runtime.run(task, strategy_named(task.strategy), context)

    async def build_image(self, approve: Approve, report: Report) -> str:
        """One that is already built for the same recipe is kept."""
        root = self._workspace.root
        engine, tag = await images.engine_of(self._settings.sandbox), images.tag(root)
        if await containers.problem(engine, tag):
            if not approve(Approval("Build this image, with the network?", images.recipe(root).dockerfile)):
                raise NotApproved("Building an image uses the network, which needs your approval. Pass --yes.")
            await images.build(engine, root, Survey.of(root).files, report)
        return tag


def require_model(asking: Asking) -> ModelGateway:
    if asking.model is None:
        raise InputError("A task takes a language model. Name one with --model.")
    return asking.model


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise InputError(f"There is no strategy {name}. Use {listed(list(STRATEGIES), 'or')}.")
    return STRATEGIES[name]


def conversations(journal: Journal) -> list[ConversationSummary]:
    """The latest first."""
    turns = {name: (start.request, status) for name, start, status in journal.starts() if start.command == "do"}
    continued = {request.get("follows") for request, _ in turns.values()}
    found = []
    for name in (name for name in turns if name not in continued):
        chain = [turns[name][0]]
        while before := chain[-1].get("follows"):
            chain.append(turns[before][0])
        found.append(ConversationSummary(run=name, status=turns[name][1], turns=len(chain), task=chain[-1]["text"]))
    return found
