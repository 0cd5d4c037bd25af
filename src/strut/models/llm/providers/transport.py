"""The HTTP client for providers, with retries, limits on replies, and errors that never show a key."""

import asyncio
import ipaddress
import json
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx2

from strut.base.errors import InputError, ModelError
from strut.base.secrets import redact
from strut.models.llm.provider import Misconfigured
from strut.models.llm.providers.failures import SILENT, NoAnswer, Transient, endless_reply_error, refusal, with_retries
from strut.models.llm.providers.reply_limits import EndlessReply, metered
from strut.models.llm.providers.streams import BrokenStream, Chunks, Events, json_lines, server_sent_events, single_json

T = TypeVar("T")
Body = dict[str, Any]
Reader = Callable[[Events], Awaitable[T]]
Send = Callable[[str, Body | None, Mapping[str, str]], Awaitable[Events]]
"""Sends one request, given its path, its body and more headers. Gives the reply's JSON values as they come."""

CONNECT_SECONDS = 10
ERROR_BYTES = 2**16
ERROR_SECONDS = 2
LAST_BYTES_SECONDS = 1
_STATUS_OF = {"invalid_request_error": 400, "exceed_context_size_error": 400, "authentication_error": 401}


def parse_url(value: str, variable: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        if (url := httpx2.URL(value.strip())).scheme in {"http", "https"} and url.host:
            return url
    raise InputError(f"{variable} must be an address that starts with http:// or https://.")


def remote_host(url: httpx2.URL) -> str | None:
    """The host, unless it is this machine."""
    try:
        address = ipaddress.ip_address(url.host)
    except ValueError:
        return None if url.host == "localhost" else url.host
    return None if address.is_loopback or address.is_unspecified else url.host


class Transport:
    """`advice` says what to do when the server does not answer. It may go `stall` seconds without progress."""

    def __init__(self, url: httpx2.URL, headers: Mapping[str, str], advice: str, stall: float | None) -> None:
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise InputError("The API key holds a character that no key has. Copy it again.")
        self.address = redact(str(url.copy_with(query=None))).rstrip("/")
        self.plain_address = str(url.copy_with(query=None, username=None, password=None)).rstrip("/")
        self.remote = remote_host(url)
        self.who = f"The model server at {self.address}"
        self._url = url
        self._headers = headers
        self._advice = advice
        self._stall = stall or None
        self._client: httpx2.AsyncClient | None = None

    async def stream(
        self, path: str, body: Body | None, read: Reader[T], *, max_tokens: int = 0, lines: bool = False
    ) -> T:
        """`read` gets the reply's JSON values as they come, once for each attempt. With `lines`, each line is one."""
        return await with_retries(lambda: self._attempt(path, body, read, max_tokens, lines=lines))

    async def fetch(self, path: str, body: Body | None = None, *, once: bool = False) -> Body:
        return await (self._attempt(path, body, _only, 0) if once else self.stream(path, body, _only))

    async def close(self) -> None:
        if client := self._client:
            self._client = None
            await client.aclose()

    @asynccontextmanager
    async def attempt(self, max_tokens: int, *, lines: bool = False) -> AsyncIterator[Send]:
        """One try, within the limits on a reply. A failure to read the reply in the block is raised as a `ModelError`."""
        # A proxy from the environment would carry a local model's requests off the machine.
        client = self._client = self._client or httpx2.AsyncClient(
            headers={**self._headers, "Accept-Encoding": "identity"},
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            trust_env=bool(self.remote),
            # Loading the certificates takes up to 0.1 s, and plain HTTP to this machine needs none.
            verify=True if self.remote or self._url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        )
        replies: list[Events] = []

        async def send(path: str, body: Body | None, headers: Mapping[str, str]) -> Events:
            path, _, query = path.partition("?")
            url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}")
            url = url.copy_merge_params(query) if query else url
            response = await responses.enter_async_context(
                client.stream("GET" if body is None else "POST", url, json=body, headers=headers)
            )
            if not response.is_success:
                raise refusal(self.who, response.status_code, await _detail(response), pause=_retry_after(response))
            values = _values(response, meter.chunks(response.aiter_bytes()), lines=lines)
            replies.append(self._events(meter.events(values)))
            return replies[-1]

        try:
            async with AsyncExitStack() as responses:
                async with metered(max_tokens, self._stall) as meter:
                    yield send
                for events in replies:
                    await _read_to_the_end(events)
        except EndlessReply as error:
            raise endless_reply_error(self.who, error) from None
        except (TimeoutError, httpx2.TimeoutException) as error:
            raise Transient(self._no_answer(SILENT), attempts=2) from error
        except httpx2.RequestError as error:
            raise NoAnswer(self._no_answer(redact(str(error)).rstrip(".") or "the connection was cut")) from error
        except BrokenStream:
            raise Transient(self._no_answer("its reply broke off")) from None
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
            raise Misconfigured(f"{self.who} did not answer in its protocol. Check its address.") from error

    async def _attempt(
        self, path: str, body: Body | None, read: Reader[T], max_tokens: int, *, lines: bool = False
    ) -> T:
        async with self.attempt(max_tokens, lines=lines) as send:
            return await read(await send(path, body, {}))

    async def _events(self, events: Events) -> Events:
        async for event in events:
            if error := event.get("error"):
                raise self._failure_in_stream(error)
            yield event

    def _failure_in_stream(self, error: Any) -> ModelError:
        code, kind = (error.get("code"), error.get("type")) if isinstance(error, dict) else (None, None)
        return refusal(self.who, code if isinstance(code, int) else _STATUS_OF.get(str(kind), 500), _as_text(error))

    def _no_answer(self, cause: str) -> str:
        return f"No answer from the model server at {self.address} ({cause}). {self._advice}"


async def _read_to_the_end(events: Events) -> None:
    """Only then can the connection be used again. The reply is complete, so nothing here can spoil it."""
    with suppress(Exception):
        async with asyncio.timeout(LAST_BYTES_SECONDS):
            async for _ in events:
                pass


async def _only(events: Events) -> Body:
    async for event in events:
        return dict(event)
    raise BrokenStream


def _retry_after(response: httpx2.Response) -> float:
    with suppress(ValueError):
        return float(response.headers.get("retry-after-ms", "")) / 1000
    value = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return float(parsedate_to_datetime(value).timestamp()) - time.time()
    return 0


def _values(response: httpx2.Response, chunks: Chunks, *, lines: bool) -> Events:
    if response.headers.get("Content-Type", "").lower().startswith("text/event-stream"):
        return server_sent_events(chunks, response)
    return json_lines(chunks) if lines else single_json(chunks)


async def _detail(response: httpx2.Response) -> str:
    """What the start of an error's body says. The rest is never read."""
    body, is_whole = bytearray(), False
    with suppress(TimeoutError, httpx2.DecodingError):
        async with asyncio.timeout(ERROR_SECONDS):
            async for piece in response.aiter_bytes():
                body += piece
                if len(body) > ERROR_BYTES:
                    break
            else:
                is_whole = True
    text = body.decode(errors="replace").strip()
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        value = json.loads(text)
        return _as_text((value[0] if isinstance(value, list) else value)["error"])
    text = text or response.reason_phrase
    return text if is_whole else f"(cut off, as the error did not end) {text}"


def _as_text(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)
    # OpenRouter says only "Provider returned error", and gives the vendor's own words apart.
    vendors = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    return f"{error.get('message', '')}{f': {vendors}' if vendors else ''} ({error.get('code') or error.get('type') or 'error'})"
