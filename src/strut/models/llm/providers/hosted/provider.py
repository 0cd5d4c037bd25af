"""A model at one of the `SERVICES`. It can be named and described without importing the library."""

import asyncio
import os
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from strut.base.config.settings import Settings
from strut.base.errors import InputError
from strut.base.progress import Report
from strut.models.llm.messages import Reply, Request
from strut.models.llm.profile import ModelProfile
from strut.models.llm.provider import Provider, Show
from strut.models.llm.providers.hosted.services import SERVICES, Api
from strut.models.llm.providers.local_or_cloud import hosting_of
from strut.models.llm.providers.transport import Transport, parse_url

if TYPE_CHECKING:
    from strut.models.llm.providers.hosted.client import Client

_WITHOUT_A_KEY = {
    "openai": ", or OPENAI_BASE_URL for a server of your own",
    "anthropic": ". With a subscription, use claude-cli instead",
}


def transport(kind: str, name: str, stall: float) -> Transport:
    service = SERVICES[kind]
    url = parse_url(os.environ.get(service.url_variable) or service.url, service.url_variable)
    if url != service.url:
        return Transport(url, service.headers, f"Start it, or check {service.url_variable}.", stall)
    if not service.key:
        raise InputError(f"{kind}:{name} needs {' or '.join(service.keys)}{_WITHOUT_A_KEY.get(kind, '')}.")
    return Transport(url, service.headers, "Check the network.", stall)


class Hosted(Provider):
    def __init__(self, kind: str, name: str, settings: Settings) -> None:
        self.spec = f"{kind}:{name}"
        self._service = SERVICES[kind]
        self._name = name
        self._settings = settings
        self._transport = transport(kind, name, settings.stall_seconds)
        self._client: Client | None = None

    async def describe(self) -> ModelProfile:
        """These APIs do not describe their models, so tools and vision are assumed until the model refuses them."""
        service, server = self._service, self._transport
        remote = server.remote or (None if service.serves_local_models else service.name)
        hosting = hosting_of(self._name, server.address, remote, service.price_list)
        return ModelProfile(
            identity=f"{server.address} {self._name}",
            destination=hosting.destination,
            small=hosting.small,
            concurrency=4,
            window=hosting.window or self._settings.window,
            native_tools=True,
            vision=True,
            price=hosting.price,
            reasoning=self._settings.reasoning,
        )

    async def preload(self) -> None:
        _importing(self._service.api)

    async def start(self, report: Report) -> None:
        await asyncio.shield(asyncio.wrap_future(_importing(self._service.api)))

    async def complete(self, request: Request, show: Show) -> Reply:
        from strut.models.llm.providers.hosted.client import Client

        self._client = self._client or Client(self._service, self._name, self._transport, self._settings.reasoning)
        return await self._client.complete(request, show)

    async def close(self) -> None:
        await self._transport.close()


@cache
def _importing(api: Api) -> Future[list[ModuleType]]:
    """The library and an SDK take a second or two to import, so a thread does it beside other work."""
    modules = (f"pydantic_ai.models.{'openai' if api in {'chat', 'responses'} else api}", f"{__package__}.client")
    thread = ThreadPoolExecutor(1, "strut-import")
    imported = thread.submit(lambda: [import_module(module) for module in modules])
    thread.shutdown(wait=False)
    return imported
