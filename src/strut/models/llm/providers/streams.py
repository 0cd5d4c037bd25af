"""Read a reply's body as JSON values: server-sent events, one value on each line, or a single value."""

import json
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

import httpx2

Chunks = AsyncIterable[bytes]
Events = AsyncIterator[Any]


class BrokenStream(Exception):
    """The stream ended, or stopped being JSON, before the reply was complete."""


async def server_sent_events(chunks: Chunks, response: httpx2.Response) -> Events:
    headers = {"Content-Type": response.headers["Content-Type"]}
    body = httpx2.Response(200, headers=headers, content=chunks, request=response.request)
    async for event in httpx2.EventSource(body, max_event_size=None):
        if event.data and event.data != "[DONE]":
            yield _parse(event.data.encode())


async def json_lines(chunks: Chunks) -> Events:
    """Only a line feed ends a line. httpx2 also splits at U+2028 and its like, which a JSON string may contain."""
    line = bytearray()
    async for chunk in chunks:
        *endings, rest = chunk.split(b"\n")
        for ending in endings:
            if (complete := line + ending).strip():
                yield _parse(complete)
            line.clear()
        line += rest
    if line.strip():
        yield _parse(line)


async def single_json(chunks: Chunks) -> Events:
    yield json.loads(b"".join([chunk async for chunk in chunks]).decode(errors="replace"))


def _parse(data: bytes | bytearray) -> Any:
    try:
        return json.loads(data.decode(errors="replace"))
    except ValueError:
        raise BrokenStream from None
