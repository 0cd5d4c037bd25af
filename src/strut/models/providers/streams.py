"""Bytes to JSON values, however they are split: server-sent events, a value to a line, or one value in all."""

import json
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress
from typing import Any

LONGEST_REPLY = 64 * 2**20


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
            with suppress(ValueError):
                value, pending = _parse(pending), []
                yield value
    if pending:
        try:
            yield _parse(pending)
        except ValueError:
            if is_events or pending[0].startswith(b"{"):
                raise BrokenStream from None
            raise


def _parse(lines: list[bytes]) -> Any:
    return json.loads(b"\n".join(lines).decode(errors="replace"))


async def _lines(pieces: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Split as bytes: text may hold U+2028 and its like, which end a line for Python and not for JSON."""
    rest, size = bytearray(), 0
    async for piece in pieces:
        if (size := size + len(piece)) > LONGEST_REPLY:
            raise ValueError("the reply has no end")
        *ends, last = piece.split(b"\n")
        for end in ends:
            yield bytes(rest + end).rstrip(b"\r")
            rest.clear()
        rest += last
    if rest:
        yield bytes(rest).rstrip(b"\r")
