"""Bytes to JSON values, however they are split: server-sent events, a value to a line, or one value in all."""

import json
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any


class BrokenStream(Exception):
    """It ended before the reply did."""


async def values(pieces: AsyncIterable[bytes]) -> AsyncIterator[Any]:
    """The framing is told from the content, since servers label it carelessly. Raises `ValueError` if it is not JSON."""
    pending: list[bytes] = []
    is_events = None
    async for line in _lines(pieces):
        if is_events is None and line:
            is_events = line.startswith((b"data:", b"event:", b"id:", b"retry:", b":"))
        data = (line[5:].strip() if line.startswith(b"data:") else b"") if is_events else line
        if data and data != b"[DONE]":
            pending.append(data)
        if pending and (not line if is_events else len(pending) == 1 and line.endswith(b"}")):
            try:
                value, pending = _parse(pending), []
            except ValueError:
                if is_events:
                    raise BrokenStream from None
            else:
                yield value
    if pending:
        yield _parse_last(pending, is_events=bool(is_events))


def _parse_last(lines: list[bytes], *, is_events: bool) -> Any:
    try:
        return _parse(lines)
    except ValueError:
        if is_events or lines[0].startswith(b"{"):
            raise BrokenStream from None
        raise


def _parse(lines: list[bytes]) -> Any:
    return json.loads(b"\n".join(lines).decode(errors="replace"))


async def _lines(pieces: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Split as bytes: text may hold U+2028 and its like, which end a line for Python and not for JSON."""
    rest = bytearray()
    async for piece in pieces:
        *ends, last = piece.split(b"\n")
        for end in ends:
            yield bytes(rest + end).rstrip(b"\r")
            rest.clear()
        rest += last
    if rest:
        yield bytes(rest).rstrip(b"\r")
