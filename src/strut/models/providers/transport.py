"""HTTP for providers: patient with a busy server, plain about a broken one, and careful with keys."""

import asyncio
import ipaddress
import json
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from strut.base.errors import InputError, ModelError
from strut.base.secrets import redact
from strut.base.text import one_line

ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60
TIMEOUT = httpx.Timeout(600, connect=10)
TRANSIENT = {408, 409, 429, 500, 502, 503, 504, 529}


class Rejected(ModelError):
    """The server answered with an error. `detail` is its own explanation."""

    def __init__(self, address: str, status: int, detail: str) -> None:
        advice = "Check the API key." if status in {401, 403} else "Check the server and the model's name."
        super().__init__(f"The model server at {address} answered {status}: {detail.rstrip('.')}. {advice}")
        self.status = status
        self.detail = detail


def parse_url(value: str, variable: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(value.strip())).scheme in {"http", "https"} and url.host:
            return url
    raise InputError(f"{variable} must be an address that starts with http:// or https://.")


def is_local(url: httpx.URL) -> bool:
    try:
        address = ipaddress.ip_address(url.host)
    except ValueError:
        return url.host == "localhost"
    return address.is_loopback or address.is_unspecified


class Transport:
    def __init__(self, url: httpx.URL, headers: Mapping[str, str], advice: str) -> None:
        self.address = redact(str(url.copy_with(query=None))).rstrip("/")
        self._advice = advice
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise InputError("The API key holds a character that no key has. Copy it again.")
        # A proxy from the environment would carry a local model's requests off the machine.
        self._client = httpx.AsyncClient(base_url=url, headers=headers, timeout=TIMEOUT, trust_env=not is_local(url))

    async def post(self, path: str, body: dict[str, Any]) -> Any:
        attempt = 1
        while True:
            pause = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)
            try:
                response = await self._client.post(path, json=body)
            except httpx.RequestError as error:
                if attempt == ATTEMPTS or isinstance(error, httpx.TimeoutException):
                    cause = redact(str(error)).rstrip(".") or type(error).__name__
                    raise ModelError(
                        f"No answer from the model server at {self.address} ({cause}). {self._advice}"
                    ) from error
            else:
                if response.is_success:
                    return self._json(response)
                pause = max(pause, _retry_after(response))
                if attempt == ATTEMPTS or response.status_code not in TRANSIENT or pause > LONGEST_PAUSE_SECONDS:
                    raise Rejected(self.address, response.status_code, _detail(response))
            await asyncio.sleep(pause)
            attempt += 1

    async def close(self) -> None:
        await self._client.aclose()

    def _json(self, response: httpx.Response) -> Any:
        try:
            return json.loads(response.text)
        except ValueError:
            raise ModelError(f"The server at {self.address} did not answer in JSON. {self._advice}") from None


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return float(parsedate_to_datetime(value).timestamp()) - time.time()
    return 0


def _detail(response: httpx.Response) -> str:
    detail: Any = response.text
    with suppress(ValueError, AttributeError):
        detail = response.json().get("error", detail)
        detail = f"{detail.get('message', '')} ({detail.get('code') or detail.get('type') or 'error'})"
    return one_line(redact(str(detail)))[:300] or response.reason_phrase
