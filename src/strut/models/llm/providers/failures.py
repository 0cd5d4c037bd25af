"""Classify a provider's errors, and retry the temporary ones."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from strut.base.errors import ContextOverflow, ModelError
from strut.base.safe_text import one_line
from strut.base.secrets import redact
from strut.models.llm.provider import Misconfigured

T = TypeVar("T")

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60
SILENT = "it stayed silent, or sent only keep-alives, for too long"

_OVERFLOW = re.compile(
    r"context.(length|size|window|limit)|too (long|many tokens)|(prompt|input|request).{0,20}too.large|"
    r"reduce the length|overflow|exceed.*tokens",
    re.IGNORECASE,
)
_OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit balance|billing", re.IGNORECASE)


class Transient(ModelError):
    """A temporary failure: retry after `pause` seconds. A slow failure gets fewer `attempts`."""

    def __init__(self, message: str, *, pause: float = 0, attempts: int = ATTEMPTS) -> None:
        super().__init__(message)
        self.pause = pause
        self.attempts = attempts


class RequestRefused(ModelError):
    """The server rejected the request. `detail` is its explanation."""

    def __init__(self, message: str, detail: str) -> None:
        super().__init__(message)
        self.detail = detail


def endless_reply_error(who: str, cause: Exception) -> ModelError:
    """Not `Transient`: the same request would get the same reply, and be billed again."""
    return ModelError(
        f"{who} sent a reply that did not end, so it was cut off: {cause}. Check it, or use another model."
    )


def refusal(who: str, status: int, detail: str, *, pause: float = 0) -> ModelError:
    detail = one_line(redact(detail[:10_000]))[:400].rstrip(".")
    message = f"{who} answered {status}: {detail}."
    if status == 413 or (status != 429 and _OVERFLOW.search(detail)):
        return ContextOverflow(message)
    if status == 402 or _OUT_OF_CREDIT.search(detail):
        return Misconfigured(f"{message} Check the account.")
    if status in {401, 403}:
        return Misconfigured(f"{message} Check the API key.")
    if status == 404 or status < 400:
        return Misconfigured(f"{message} Check the server's address and the model's name.")
    # llama.cpp reports a request that its model or template can't take as its own fault.
    if status in {408, 409, 429} or (status >= 500 and not re.search("not supported|requires --", detail)):
        return Transient(f"{message} Try again later with `strut resume`.", pause=pause)
    return RequestRefused(f"{message} Check the server and the model's name.", detail)


async def with_retries(attempt: Callable[[], Awaitable[T]]) -> T:
    """Retry temporary failures with backoff, unless the server asks for a long wait."""
    attempts = 0
    while True:
        try:
            return await attempt()
        except Transient as failure:
            backoff = FIRST_PAUSE_SECONDS * 2**attempts * random.uniform(0.75, 1.25)
            if (attempts := attempts + 1) >= failure.attempts or failure.pause > LONGEST_PAUSE_SECONDS:
                raise
            pause = max(backoff, failure.pause)
        await asyncio.sleep(pause)
