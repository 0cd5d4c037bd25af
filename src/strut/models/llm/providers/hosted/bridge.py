"""The HTTP client that the vendors' SDKs are given. It opens no connection, and hands each request to `Transport`.

So the address, the key, proxies, redirects, retries and the limits on a reply are decided there for every provider.
Whatever an SDK has read from the environment, such as another account's headers, is not sent.
"""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import httpx2

from strut.models.llm.providers.streams import Events
from strut.models.llm.providers.transport import Body

Forward = Callable[[str, Body, dict[str, str]], Awaitable[Events]]
"""Sends a request, given its path under the server's address, its body and its headers."""

_FORWARDED_HEADERS = ("anthropic-version", "anthropic-beta")


@dataclass
class _Exchange:
    forward: Forward
    failure: Exception | None = None


_current: ContextVar[_Exchange] = ContextVar("exchange")


def http_client(address: str) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(transport=_Bridge(httpx2.URL(address).path.rstrip("/")), timeout=None, trust_env=False)


@contextmanager
def forwarding(forward: Forward) -> Iterator[None]:
    """An SDK's request within the block goes to `forward`. What that raises is raised, however the SDK wraps it."""
    token = _current.set(exchange := _Exchange(forward))
    try:
        yield
    except Exception:
        if exchange.failure is None:
            raise
    finally:
        _current.reset(token)
    if exchange.failure:
        raise exchange.failure


class _Bridge(httpx2.AsyncBaseTransport):
    def __init__(self, base_path: str) -> None:
        self._base_path = base_path

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        exchange = _current.get()
        path = request.url.path.removeprefix(self._base_path).lstrip("/")
        if "alt" in request.url.params:
            path += f"?alt={request.url.params['alt']}"
        headers = {name: request.headers[name] for name in _FORWARDED_HEADERS if name in request.headers}
        with _noting_failure(exchange):
            events = await exchange.forward(path, json.loads(await request.aread()), headers)
        return httpx2.Response(200, headers={"Content-Type": "text/event-stream"}, content=_encoded(events, exchange))


async def _encoded(events: Events, exchange: _Exchange) -> AsyncIterator[bytes]:
    with _noting_failure(exchange):
        async for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            yield f"{name}data: {json.dumps(event)}\n\n".encode()


@contextmanager
def _noting_failure(exchange: _Exchange) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        exchange.failure = error
        raise
