"""Requests on a workspace's setup: its trust, agents, sandbox and health."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

from strut.base.config.trust import Trust
from strut.base.errors import Refused
from strut.base.progress import Report
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest, Caller, Request

if TYPE_CHECKING:
    from strut.agent.delegation.registry import AgentCard
    from strut.service.doctor import HealthCheck
    from strut.service.requests.models import ModelInfo
    from strut.service.run_history import RunSummary


class SetTrust(BlockingRequest[list[str]]):
    """Trust the files in `.strut` that came from elsewhere, as they are now, from the next `Strut` on. Returns them."""

    _: KW_ONLY
    revoke: bool = False

    def work(self, container: Container, report: Report) -> list[str]:
        trust = Trust(container.workspace)
        if self.revoke:
            trust.revoke()
            return []
        trust.seal()
        return trust.grant()


class ListAgents(BlockingRequest["list[AgentCard]"]):
    """The agents that a task can be delegated to."""

    def work(self, container: Container, report: Report) -> list[AgentCard]:
        from strut.agent.delegation.registry import AgentRegistry

        return list(AgentRegistry(container.workspace).all(container.harness).values())


class BuildSandbox(Request[str]):
    """Build the image that containers run, unless it exists. Returns its tag."""

    _: KW_ONLY
    yes: bool = False

    async def execute(self, container: Container, caller: Caller) -> str:
        from strut.sandbox import images
        from strut.workspace import WorkspaceScan

        root, settings = container.workspace, container.settings.sandbox
        return await images.ensure(root, settings, lambda: WorkspaceScan.of(root).files, caller.approve, caller.watch)


class CheckHealth(Request["list[HealthCheck]"]):
    """Test each component. Every model that the settings name is sent a few fixed words."""

    async def execute(self, container: Container, caller: Caller) -> list[HealthCheck]:
        from strut.service.doctor import Doctor

        return await Doctor(container.workspace, container.settings, caller.watch).examine()


@dataclass(frozen=True)
class WorkspaceStatus:
    model: ModelInfo
    others: list[ModelInfo]
    """The other models that are available."""
    profile: str
    sandbox: str | None
    interrupted: RunSummary | None


class GetStatus(Request[WorkspaceStatus]):
    """What an interface shows when it opens. Nothing is stored or downloaded."""

    async def execute(self, container: Container, caller: Caller) -> WorkspaceStatus:
        from strut.models.llm.model_pool import NONE
        from strut.service.requests.models import ListModels, ModelInfo
        from strut.tool_gateway.policy import simplify_profile

        profile = simplify_profile(container.settings.profile)
        models, sandbox = await ListModels().submit(container, caller), None
        with suppress(Refused):
            sandbox = (await container.sandbox.backend()).name
        reader = container.for_reading()
        unfinished = reader.runs.latest_unfinished()
        runs = reader.run_history.runs() if unfinished else []
        return WorkspaceStatus(
            model=next((model for model in models if model.role == "main"), ModelInfo(NONE, "local", True)),
            others=[model for model in models if model.role != "main"],
            profile=profile,
            sandbox=sandbox,
            interrupted=next((run for run in runs if run.run == unfinished and run.status == "interrupted"), None),
        )
