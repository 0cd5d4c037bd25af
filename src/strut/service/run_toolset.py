"""Build the tools, the answer pipeline and the agent runtime of a run. Importing this loads every operator."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from strut.agent import AgentRuntime, Task
from strut.agent.code_toolsets import DOCS, NAVIGATION, REFACTORING
from strut.agent.delegation.delegate_tool import TEAM, Delegate
from strut.agent.delegation.registry import AgentRegistry
from strut.agent.delegation.shared_findings_tool import Scratch
from strut.agent.escalate_and_open_tools import EscalateTask, OpenTools
from strut.agent.index_tools import KNOWLEDGE, Ask, SearchAsText
from strut.agent.prompt_rewrite_tool import Reflect
from strut.agent.skills import LoadSkill, find_skills
from strut.agent.strategies.graph_and_plan_execute import PlanExecute, graph
from strut.agent.strategies.react import react
from strut.agent.task_list import Todo
from strut.agent.toolsets import Toolset
from strut.answering.pipeline import AnswerPipeline
from strut.answering.request import AnswerRequest
from strut.answering.research import Research
from strut.base.errors import InputError
from strut.base.progress import Report, ignore
from strut.docsets import Docs
from strut.journal import CallContext
from strut.models.decisions import looks_hard
from strut.models.encoders.embedder_choice import load_embedder, on_this_machine
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.model_pool import NONE, ModelPool
from strut.operators import OPERATORS
from strut.operators.search import Search
from strut.plans.bundling import Bundle
from strut.plans.library.library import Library
from strut.plans.library.search_tool import PlanSearch
from strut.plans.plan import Plan
from strut.service.dependency_container import Container
from strut.service.plugin_loader import PluginLoader
from strut.tool_gateway import Tool, ToolGateway
from strut.tools.built_in import workspace_tools
from strut.tools.mcp_client.servers import Servers

DOMAINS = {"knowledge": KNOWLEDGE, "team": TEAM, "code": NAVIGATION, "refactor": REFACTORING}
NEEDS_MODEL = "A task needs a language model. Name one with --model."


class WorkspaceServices:
    """The models, plans, tools and servers that all runs of a workspace share."""

    def __init__(self, container: Container) -> None:
        root, settings, knowledge = container.workspace, container.settings, container.knowledge
        self.container = container
        self.harness = container.harness.checked()
        self.library = Library(root, knowledge.user_db)
        self.models = ModelPool(settings, partial(load_embedder, on_this_machine(settings), root), knowledge.workers)
        self.docs = Docs(root)
        self.agents = AgentRegistry(root)
        self.built_in = workspace_tools(container.code, container.undo_history, container.shell, self.docs)
        self.servers = Servers(settings.mcp, root)
        self.plugins = PluginLoader(root, container.state, settings, self.built_in)
        self.domains = DOMAINS | {
            f"mcp_{name}": Toolset((), server.description or name, load=partial(self.servers.tools_of, name))
            for name, server in settings.mcp.items()
        }

    def model(self) -> ModelGateway | None:
        return self.models.gateway(self.container.settings.model)

    def toolset(self, model: ModelGateway | None, report: Report = ignore) -> "RunToolset":
        return RunToolset(self, model, report)

    @property
    def tools(self) -> Mapping[str, Tool[Any, Any]]:
        """The tools that a plan may name, for reading their contracts. They have no model."""
        return self.toolset(None).registry.tools

    def find_plan(self, plan: str | Path) -> tuple[Plan, str, str]:
        """The plan, how errors name it, and its source."""
        return self.library.find(str(plan), self.harness)

    async def load_tools(self, names: Iterable[str]) -> None:
        """Load the plug-ins and start the MCP servers that these tools belong to."""
        names = list(names)
        self.plugins.load(names)
        await self.servers.reach(names)

    async def aclose(self) -> None:
        await self.models.close()
        await self.servers.aclose()
        self.plugins.close()


class RunToolset:
    """The registry of one run's tools, bound to its model. Plans see all of it, and agents a selection."""

    def __init__(self, services: WorkspaceServices, model: ModelGateway | None, report: Report) -> None:
        self.services = services
        self.model = model
        self.model_spec = model.routing.models.main.spec if model else NONE
        self._report = report
        self._decisions = partial(services.models.decisions, self.model_spec)
        container, knowledge = services.container, services.container.knowledge
        operators = {name: operator(knowledge, model) for name, operator in OPERATORS.items()}
        tools = [
            *operators.values(),
            PlanSearch(knowledge, services.library),
            Bundle(operators),
            Reflect(model),
            *services.built_in,
            *services.servers.known,
            *services.plugins.known,
        ]
        self.registry = ToolGateway(tools, container.settings.rules)
        self.registry.register([Research(knowledge, model, self.registry.select(operators))])
        # The plans that `ask` runs can't call `ask` or `delegate`, which could go on for ever.
        inner = AnswerPipeline(knowledge, services.library, self.registry.select(self.registry.tools), model)
        self.registry.register([Delegate(services.agents, lambda: self.runtime), Ask(inner, container.workspace)])
        self.pipeline = replace(inner, tools=self.registry)

    @cached_property
    def runtime(self) -> AgentRuntime:
        if (model := self.model) is None:
            raise InputError(NEEDS_MODEL)
        services, container = self.services, self.services.container
        has_docs = services.docs.has("")
        domains = services.plugins.domains(self._report) | services.domains | ({"docs": DOCS} if has_docs else {})
        built_in = [tool.name for tool in services.built_in if has_docs or tool.name not in DOCS.tools]
        gateway = self.registry.select([*built_in, "search", "ask", "delegate"])
        search = SearchAsText(Search(container.knowledge, model), container.workspace)
        skills = find_skills(container.files, self._report)
        gateway.register([search, Scratch(), Todo(), OpenTools(domains)])
        if skills:
            gateway.register([LoadSkill(skills, container.workspace)])
        if model.routing.models.cloud not in {None, model.routing.models.main}:
            gateway.register([EscalateTask(model)])
        return AgentRuntime(model, gateway, domains, container.files, self._decisions, skills)

    async def work(self, context: CallContext) -> None:
        """Do, or continue, what the run's request asks for."""
        start, model = context.run.state.start, self.model
        if model and (text := start.request.get("text")) and model.routing.has_alternative(context):
            model.routing.looks_hard = await looks_hard(await self._decisions(), text, context)
        if start.command == "do":
            task = Task.model_validate(start.request)
            if model and not task.graph:
                await model.preload()
            await STRATEGIES[task.strategy](task, self, context)
        else:
            await self.pipeline.run(AnswerRequest.model_validate(start.request), context)


STRATEGIES: dict[str, Callable[[Task, RunToolset, CallContext], Awaitable[object]]] = {
    "react": lambda task, tools, context: react(task, tools.runtime, context),
    "plan_execute": lambda task, tools, context: PlanExecute(task, tools.runtime, tools.services.agents, context).run(),
    "graph": lambda task, tools, context: graph(task, tools.pipeline, tools.services.container.workspace, context),
}
