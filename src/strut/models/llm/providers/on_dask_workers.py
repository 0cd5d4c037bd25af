"""Run any provider on a cluster's workers, with their own endpoints and keys.

Routing, the budget and the journal stay with the coordinator, which names the model in every request.
"""

import asyncio
from dataclasses import dataclass, replace
from functools import cache

from strut.base.config.settings import Reasoning, Settings, machine_settings
from strut.base.errors import Refused
from strut.base.progress import ignore
from strut.base.secrets.environment import without_own_keys
from strut.models.llm.messages import Reply, Request
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Provider, Show
from strut.models.llm.providers.kept_loaded import Resident
from strut.workers import Remote


@dataclass(frozen=True)
class _ModelOptions:
    spec: str
    window: int | None
    stall_seconds: float
    reasoning: Reasoning | None


class OnWorkers(Provider):
    def __init__(self, spec: str, settings: Settings, workers: Remote) -> None:
        self.spec = spec
        self._options = _ModelOptions(spec, settings.window, settings.stall_seconds, settings.reasoning)
        self._workers = workers
        self._destination: str | None = None

    async def describe(self) -> ModelProfile:
        """Each thread has one request in hand and the next one waiting."""
        profile = await self._workers.call(_describe, self._options)
        self._destination, speed = profile.destination, profile.tokens_per_second
        return replace(
            profile, concurrency=2 * self._workers.width, tokens_per_second=speed and speed * self._workers.width
        )

    async def complete(self, request: Request, show: Show) -> Reply:
        return await self._workers.call(_complete, (self._options, self._destination, request))


def _describe(options: _ModelOptions) -> ModelProfile:
    return asyncio.run(_provider(options).describe())


def _complete(task: tuple[_ModelOptions, str | None, Request]) -> Reply:
    options, announced, request = task

    async def complete(provider: Provider) -> Reply:
        await provider.start(ignore)
        return await provider.complete(request, ignore)

    if (destination := _destination(options)) not in {None, announced}:
        raise Refused(
            f"A worker would send your text to {destination}, where another would not. Give them all the same endpoint."
        )
    reply = asyncio.run(complete(_provider(options)))
    return Reply.model_validate_json(without_own_keys(reply.model_dump_json()))


@cache
def _destination(options: _ModelOptions) -> str | None:
    return _describe(options).destination


@cache
def _provider(options: _ModelOptions) -> Provider:
    chosen = {name: value for name, value in vars(options).items() if name != "spec"}
    return Resident(options.spec, replace(machine_settings(), **chosen))
