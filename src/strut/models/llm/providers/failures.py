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
_OUT_OF_CREDIT = re.compile(r"insufficient.(quota|balance)|credit balance", re.IGNORECASE)
_WRONG_KEY = re.compile(r"api.key.(not.valid|invalid|expired)", re.IGNORECASE)
_PAUSE = re.compile(r"(?:try again|retry) in (?:(\d+)h)?(?:(\d+)m(?!s))?(?:(\d+(?:\.\d+)?)s)?", re.IGNORECASE)


class Transient(ModelError):
    """A temporary failure: retry after `pause` seconds. A slow failure gets fewer `attempts`."""

    def __init__(self, message: str, *, pause: float = 0, attempts: int = ATTEMPTS) -> None:
        super().__init__(message)
        self.pause = pause
        self.attempts = attempts


class NoAnswer(Transient):
    """The connection could not be made, or was cut."""


class NotFound(Misconfigured):
    """The server has no such route or model."""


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
    pause = pause or _pause_in(detail[:10_000])
    detail = one_line(redact(detail[:10_000]))[:400].rstrip(".")
    message = f"{who} answered {status}: {detail}."
    if status == 413 or (status != 429 and _OVERFLOW.search(detail)):
        return ContextOverflow(message)
    # Groq and Gemini mention billing in a rate limit that passes in seconds.
    if status == 402 or _OUT_OF_CREDIT.search(detail) or (status != 429 and "billing" in detail.lower()):
        return Misconfigured(f"{message} Check the account.")
    # The first GPT-5 models refuse `logprobs` with a 403.
    if status == 401 or (status == 403 and "logprobs" not in detail) or _WRONG_KEY.search(detail):
        return Misconfigured(f"{message} Check the API key.")
    if status in {404, 405} or status < 400:
        return NotFound(f"{message} Check the server's address and the model's name.")
    # llama.cpp reports a request that its model or template can't take as its own fault.
    if status in {408, 409, 429} or (status >= 500 and not re.search("not supported|requires --", detail)):
        return Transient(f"{message} Try again later with `strut resume`.", pause=pause)
    return RequestRefused(f"{message} Check the server and the model's name.", detail)


def _pause_in(detail: str) -> float:
    """The seconds that an error's text asks to wait."""
    if not (asked := _PAUSE.search(detail)):
        return 0
    hours, minutes, seconds = (float(part or 0) for part in asked.groups())
    return 3600 * hours + 60 * minutes + seconds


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
