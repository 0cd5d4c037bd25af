"""HTTP for providers: patient with a busy server, plain about a broken one, and careful with keys."""

import ipaddress
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx

from strut.base.errors import InputError, ModelError
from strut.base.secrets import redact
from strut.models.provider import Misconfigured
from strut.models.providers.failures import Transient, patiently, refusal
from strut.models.providers.streams import BrokenStream, values

T = TypeVar("T")
Body = dict[str, Any]
Events = AsyncIterator[Any]

CONNECT_SECONDS = 10
_STATUS_OF = {"invalid_request_error": 400, "exceed_context_size_error": 400, "authentication_error": 401}


def parse_url(value: str, variable: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(value.strip())).scheme in {"http", "https"} and url.host:
            return url
    raise InputError(f"{variable} must be an address that starts with http:// or https://.")


def remote_host(url: httpx.URL) -> str | None:
    """The host, unless it is this machine."""
    try:
        address = ipaddress.ip_address(url.host)
    except ValueError:
        return None if url.host == "localhost" else url.host
    return None if address.is_loopback or address.is_unspecified else url.host


class Transport:
    """`advice` says what to do when the server does not answer. It may stay silent for `stall` seconds."""

    def __init__(self, url: httpx.URL, headers: Mapping[str, str], advice: str, stall: float | None) -> None:
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise InputError("The API key holds a character that no key has. Copy it again.")
        self.address = redact(str(url.copy_with(query=None))).rstrip("/")
        self.remote = remote_host(url)
        self.who = f"The model server at {self.address}"
        self._url = url
        self._headers = headers
        self._advice = advice
        self._stall = stall or None
        self._client: httpx.AsyncClient | None = None

    async def stream(self, path: str, body: Body | None, read: Callable[[Events], Awaitable[T]]) -> T:
        """`read` is given the reply's JSON values as they come, and is called afresh for each attempt."""
        return await patiently(lambda: self._attempt(path, body, read))

    async def fetch(self, path: str, body: Body | None = None, *, once: bool = False) -> Body:
        return await (self._attempt(path, body, _only) if once else self.stream(path, body, _only))

    async def close(self) -> None:
        if client := self._client:
            self._client = None
            await client.aclose()

    async def _attempt(self, path: str, body: Body | None, read: Callable[[Events], Awaitable[T]]) -> T:
        # A proxy from the environment would carry a local model's requests off the machine.
        self._client = self._client or httpx.AsyncClient(
            headers=self._headers,
            timeout=httpx.Timeout(self._stall, connect=CONNECT_SECONDS),
            trust_env=bool(self.remote),
        )
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}")
        try:
            async with self._client.stream("GET" if body is None else "POST", url, json=body) as response:
                if not response.is_success:
                    await response.aread()
                    raise refusal(self.who, response.status_code, _detail(response), pause=_retry_after(response))
                return await read(self._events(response))
        except httpx.TimeoutException as error:
            raise Transient(self._no_answer("it stayed silent for too long"), attempts=2) from error
        except httpx.RequestError as error:
            raise Transient(self._no_answer(redact(str(error)).rstrip(".") or "the connection was cut")) from error
        except BrokenStream:
            raise Transient(self._no_answer("its reply broke off")) from None
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
            raise Misconfigured(f"{self.who} did not answer in its protocol. Check its address.") from error

    async def _events(self, response: httpx.Response) -> Events:
        async for event in values(response.aiter_bytes()):
            if error := event.get("error"):
                raise self._failure_in_stream(error)
            yield event

    def _failure_in_stream(self, error: Any) -> ModelError:
        code, kind = (error.get("code"), error.get("type")) if isinstance(error, dict) else (None, None)
        return refusal(self.who, code if isinstance(code, int) else _STATUS_OF.get(str(kind), 500), _in_words(error))

    def _no_answer(self, cause: str) -> str:
        return f"No answer from the model server at {self.address} ({cause}). {self._advice}"


async def _only(events: Events) -> Body:
    async for event in events:
        return dict(event)
    raise BrokenStream


def _retry_after(response: httpx.Response) -> float:
    with suppress(ValueError):
        return float(response.headers.get("retry-after-ms", "")) / 1000
    value = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return float(parsedate_to_datetime(value).timestamp()) - time.time()
    return 0


def _detail(response: httpx.Response) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return _in_words(response.json()["error"])
    return response.text.strip() or response.reason_phrase


def _in_words(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)
    return f"{error.get('message', '')} ({error.get('code') or error.get('type') or 'error'})"
