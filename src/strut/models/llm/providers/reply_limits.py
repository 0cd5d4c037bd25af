"""Limits on one reply, so that a server that never finishes can't use up memory or time.

Only generated text counts as progress. Comments, pings and empty deltas keep a connection open, but not a call.
"""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any

MOST_BYTES = 64 * 2**20
MOST_BYTES_WITHOUT_PROGRESS = 8 * 2**20
MOST_LINES_WITHOUT_PROGRESS = 250_000
CHARACTERS_PER_TOKEN = 4
OVERRUN = 4
"""How many times `max_tokens` a reply may seem to have. Tokens are estimated here, and some servers split them."""
SPARE_TOKENS = 1024
REASONING_TOKENS = 65_536
"""Allowed on top, because some servers do not count reasoning toward `max_tokens`."""

_ANSWER_FIELDS = frozenset({"content", "text", "refusal", "arguments", "partial_json", "name"})
_REASONING_FIELDS = frozenset({"reasoning", "reasoning_content", "reasoning_text", "reasoning_details", "thinking"})
_DOWNLOAD_FIELDS = ("status", "digest", "completed")


class EndlessReply(Exception):
    """The reply passed a limit. The message says which."""


class Meter:
    """Measures one reply as it is read, and raises `EndlessReply` as soon as it passes a limit."""

    def __init__(self, max_tokens: int, stall: float | None, deadline: asyncio.Timeout) -> None:
        self._max_tokens = max_tokens
        self._stall = stall
        self._deadline: asyncio.Timeout | None = deadline
        self._bytes = self._idle_bytes = self._idle_lines = 0
        self._answer_tokens = self._reasoning_tokens = 0.0
        self._download: list[Any] = [None] * len(_DOWNLOAD_FIELDS)

    async def events(self, events: AsyncIterable[Any]) -> AsyncIterator[Any]:
        """Pass on the reply's JSON values, which must be parsed from `chunks`."""
        async for event in events:
            if self._count_tokens(event) or self._advances_download(event):
                self._idle_bytes = self._idle_lines = 0
                if self._stall and self._deadline and not self._deadline.expired():
                    self._deadline.reschedule(asyncio.get_running_loop().time() + self._stall)
            yield event

    async def chunks(self, chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
        async for chunk in chunks:
            self._bytes += len(chunk)
            self._idle_bytes += len(chunk)
            self._idle_lines += chunk.count(b"\n")
            if self._bytes > MOST_BYTES:
                raise EndlessReply(f"it passed {MOST_BYTES // 2**20} MiB")
            if self._idle_bytes > MOST_BYTES_WITHOUT_PROGRESS:
                raise EndlessReply(f"{MOST_BYTES_WITHOUT_PROGRESS // 2**20} MiB came with no complete piece of text")
            if self._idle_lines > MOST_LINES_WITHOUT_PROGRESS:
                raise EndlessReply(f"{MOST_LINES_WITHOUT_PROGRESS:,} lines came with no complete piece of text")
            yield chunk

    def stop_timing(self) -> None:
        self._deadline = None

    def _count_tokens(self, event: Any) -> bool:
        """Whether the event has any. A reply that ends with the event that passes a limit is still accepted."""
        answer = reasoning = 0
        for text, is_reasoning in _new_texts(event):
            if is_reasoning:
                reasoning += len(text)
            else:
                answer += len(text)
        if not answer and not reasoning:
            return False
        allowed = OVERRUN * self._max_tokens + SPARE_TOKENS
        if self._answer_tokens > allowed:
            raise EndlessReply(f"it went far past its limit of {self._max_tokens:,} tokens")
        if self._reasoning_tokens > allowed + REASONING_TOKENS:
            raise EndlessReply(f"its reasoning passed {allowed + REASONING_TOKENS:,} tokens")
        self._answer_tokens += _tokens(answer)
        self._reasoning_tokens += _tokens(reasoning)
        return True

    def _advances_download(self, event: Any) -> bool:
        """Ollama repeats the state of a download whether or not it has changed."""
        if self._max_tokens or not isinstance(event, dict):
            return False
        before, self._download = self._download, [event.get(field) for field in _DOWNLOAD_FIELDS]
        return self._download != before


@asynccontextmanager
async def metered(max_tokens: int, stall: float | None) -> AsyncIterator[Meter]:
    """Raises `TimeoutError` once the block has gone `stall` seconds without progress."""
    async with asyncio.timeout(stall) as deadline:
        yield (meter := Meter(max_tokens, stall, deadline))
    meter.stop_timing()


def _tokens(characters: int) -> float:
    return max(1, characters / CHARACTERS_PER_TOKEN) if characters else 0


def _new_texts(event: Any) -> Iterator[tuple[str, bool]]:
    kind = event.get("type") if isinstance(event, dict) else None
    if not isinstance(kind, str) or not kind.startswith("response."):
        yield from _generated(event)
    # OpenAI's Responses API repeats each finished text in several more events.
    elif isinstance(delta := event.get("delta"), str):
        yield delta, "reasoning" in kind


def _generated(value: Any, field: str = "", *, is_reasoning: bool = False) -> Iterator[tuple[str, bool]]:
    """Each text that the model wrote in an event of any protocol, and whether it is reasoning."""
    if isinstance(value, str):
        if field in _ANSWER_FIELDS or field in _REASONING_FIELDS:
            yield value, is_reasoning
    elif isinstance(value, list):
        for item in value:
            yield from _generated(item, field, is_reasoning=is_reasoning)
    elif isinstance(value, dict):
        is_reasoning = is_reasoning or value.get("thought") is True
        for name, member in value.items():
            if name in {"arguments", "args"} and member and not isinstance(member, str):
                yield str(member), is_reasoning
            elif member:
                yield from _generated(member, name, is_reasoning=is_reasoning or name in _REASONING_FIELDS)
