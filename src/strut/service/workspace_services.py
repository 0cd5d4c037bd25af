"""Wires the agents to their tools, their model and the workspace."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from strut.agent import Agent, AgentRuntime, Task
from strut.agent.code_toolsets import DOCS, NAVIGATION, REFACTORING
from strut.agent.delegation.delegate_tool import TEAM, Delegate
from strut.agent.delegation.registry import AgentRegistry
from strut.agent.delegation.scratch_tool import Scratch
from strut.agent.index_tools import KNOWLEDGE, Ask, ProjectSearch
from strut.agent.steering_tools import EscalateTask, OpenTools
from strut.agent.strategies.planned import PlanExecute, graph
from strut.agent.toolsets import Toolset
from strut.answering.pipeline import AnswerPipeline
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.base.settings import Settings
from strut.code.navigator import CodeNavigator
from strut.docsets import Docs
from strut.journal import CallContext
from strut.models.decisions import DecisionGateway
from strut.service.plugin_loader import PluginLoader
from strut.tool_gateway import Tool, ToolGateway
from strut.tools import workspace_tools
from strut.tools.mcp_client import Servers
from strut.workspace import History

DOMAINS = {"knowledge": KNOWLEDGE, "team": TEAM, "code": NAVIGATION, "refactor": REFACTORING}
NEEDS_MODEL = "A task takes a language model. Name one with --model."


class WorkspaceServices:
    """What outlasts a run."""

    def __init__(self, code: CodeNavigator, state: Path, settings: Settings, report: Report) -> None:
        self.workspace = code.workspace
        self.docs = Docs(self.workspace.root)
        self.history = History(self.workspace.root, state, settings.disposable)
        self.sandbox = code.sandbox
        self.agents = AgentRegistry(self.workspace.root)
        self.tools = workspace_tools(code, self.history, self.sandbox, self.docs)
        self.rules = settings.rules
        self.servers = Servers(settings.mcp, self.workspace.root)
        self.plugins = PluginLoader(self.workspace.root, state, settings, self.tools, report)
        self.domains = DOMAINS | {
            f"mcp_{name}": Toolset((), server.description or name, load=partial(self.servers.tools_of, name))
            for name, server in settings.mcp.items()
        }

    @property
    def reached(self) -> list[Tool[Any, Any]]:
        return [*self.servers.known, *self.plugins.known]

    async def reach(self, tools: Sequence[str]) -> None:
        """Load the plug-ins and start the MCP servers that these tools belong to."""
        self.plugins.reach(tools)
        await self.servers.reach(tools)

    async def aclose(self) -> None:
        await self.servers.aclose()
        self.plugins.close()
        self.history.close()


@dataclass
class RunToolset:
    """The agents of one run. A plan runs them as steps, and they run plans by `ask`."""

    bench: WorkspaceServices
    reading: AnswerPipeline
    """It has the operators and the workspace's tools, and no agents."""
    decisions: Callable[[], Awaitable[DecisionGateway]]

    @cached_property
    def asking(self) -> AnswerPipeline:
        tools = [*self.reading.tools.tools.values(), self._delegate, Ask(self.reading, self.bench.workspace.root)]
        return replace(self.reading, tools=ToolGateway(tools, self.bench.rules))

    @cached_property
    def runtime(self) -> AgentRuntime:
        if (model := self.reading.model) is None:
            raise InputError(NEEDS_MODEL)
        bench, root = self.bench, self.bench.workspace.root
        domains = bench.plugins.domains() | bench.domains | ({"docs": DOCS} if (has_docs := bench.docs.has("")) else {})
        tools = [
            *(tool for tool in bench.tools if has_docs or tool.name not in DOCS.tools),
            ProjectSearch(self.reading.knowledge, root),
            Ask(self.reading, root),
            self._delegate,
            Scratch(),
            OpenTools(domains),
        ]
        if model.routing.models.cloud not in {None, model.routing.models.main}:
            tools.append(EscalateTask(model))
        return AgentRuntime(model, ToolGateway(tools, bench.rules), domains, bench.workspace, self.decisions)

    @cached_property
    def _delegate(self) -> Delegate:
        return Delegate(self.bench.agents, lambda: self.runtime)


STRATEGIES: dict[str, Callable[[Task, RunToolset, CallContext], Awaitable[object]]] = {
    "react": lambda task, crew, context: Agent(crew.runtime, task, context).run(),
    "plan_execute": lambda task, crew, context: PlanExecute(task, crew.runtime, crew.bench.agents, context).run(),
    "graph": lambda task, crew, context: graph(task, crew.asking, crew.bench.workspace.root, context),
}
