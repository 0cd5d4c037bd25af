"""Any server that speaks OpenAI's chat completions."""

import os
import re
from collections.abc import Callable
from typing import Any

from strut.base.budget import Usage
from strut.base.errors import ContextOverflow, InputError, ModelError
from strut.base.progress import Report
from strut.base.secrets import redact
from strut.base.settings import Settings
from strut.base.text import encodable
from strut.models.messages import Reply, Request, Traits, estimate_tokens
from strut.models.providers.transport import Rejected, Transport, is_local, parse_url
from strut.models.replies import odds_of_yes, verdict_of

OFFICIAL_URL = "https://api.openai.com/v1"
LARGE_FROM_BILLIONS = 20

_OVERFLOW = re.compile(
    r"context.(length|size|window)|too (long|large|many tokens)|reduce the length|overflow|exceed.*tokens", re.I
)
_BILLIONS = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b\b", re.I)

Body = dict[str, Any]


def _without(*names: str) -> Callable[[Body], Body]:
    return lambda body: {name: value for name, value in body.items() if name not in names}


def _newer_limit(body: Body) -> Body:
    return {("max_completion_tokens" if name == "max_tokens" else name): value for name, value in body.items()}


# Compatible servers differ in what they accept. One that names a word here in its refusal is spoken to without it.
CONCESSIONS: dict[str, Callable[[Body], Body]] = {
    "max_completion_tokens": _newer_limit,
    "logprobs": _without("logprobs", "top_logprobs"),
    "temperature": _without("temperature"),
    "response_format": _without("response_format"),
    "json_schema": _without("response_format"),
}


def connect(name: str, settings: Settings) -> "OpenAI":
    if not name:
        raise InputError("openai: needs the model's name, as in --model openai:NAME.")
    url = parse_url(os.environ.get("OPENAI_BASE_URL") or OFFICIAL_URL, "OPENAI_BASE_URL")
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key and url == OFFICIAL_URL:
        raise InputError(f"openai:{name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.")
    transport = Transport(url, {"Authorization": f"Bearer {key}"} if key else {}, "Start it, or check OPENAI_BASE_URL.")
    size = _BILLIONS.search(name)
    traits = Traits(
        spec=f"openai:{name}",
        identity=f"{transport.address} {name}",
        destination=None if is_local(url) else url.host,
        small=float(size[1]) < LARGE_FROM_BILLIONS if size else is_local(url),
        concurrency=4,
    )
    return OpenAI(traits, transport, {"model": name})


class OpenAI:
    def __init__(self, traits: Traits, transport: Transport, constant: Body) -> None:
        self.traits = traits
        self._transport = transport
        self._constant = constant
        self._conceded: set[str] = set()

    async def start(self, report: Report) -> None:
        """The server is someone else's to start."""

    async def complete(self, request: Request) -> Reply:
        while True:
            conceded = set(self._conceded)
            try:
                answer = await self._transport.post("chat/completions", self._body(request))
            except Rejected as refusal:
                if refusal.status == 413 or (refusal.status != 429 and _OVERFLOW.search(refusal.detail)):
                    raise ContextOverflow(str(refusal)) from refusal
                named = {word for word in CONCESSIONS if word in refusal.detail.lower()} - conceded
                if not named:
                    raise
                self._conceded |= named
            else:
                return self._reply(answer, request)

    async def close(self) -> None:
        await self._transport.close()

    def _body(self, request: Request) -> Body:
        body = {
            **self._constant,
            "messages": [message.model_dump() for message in request.messages],
            "max_tokens": request.max_tokens,
            "temperature": 0,
        }
        if request.json_schema:
            schema = {"name": "reply", "strict": True, "schema": request.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.want_odds:
            body |= {"logprobs": True, "top_logprobs": 10}
        for word in self._conceded:
            body = CONCESSIONS[word](body)
        return body

    def _reply(self, answer: Any, request: Request) -> Reply:
        try:
            choice = answer["choices"][0]
            text = encodable(redact(choice["message"].get("content") or ""))
            counted = answer.get("usage") or {}
            usage = Usage(
                model_calls=1,
                input_tokens=int(counted.get("prompt_tokens") or request.estimated_tokens),
                output_tokens=int(counted.get("completion_tokens") or estimate_tokens(text)),
            )
            return Reply(text=text, cut=choice.get("finish_reason") == "length", odds_of_yes=_odds(choice), usage=usage)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise ModelError(
                f"The server at {self._transport.address} did not answer with a chat completion. Check its address."
            ) from None


def _odds(choice: Body) -> float | None:
    tokens = (choice.get("logprobs") or {}).get("content") or []
    verdicts = [token for token in tokens if verdict_of(token["token"]) is not None] or tokens[:1]
    alternatives = verdicts[-1].get("top_logprobs") or [] if verdicts else []
    return odds_of_yes((each["token"], each["logprob"]) for each in alternatives if each["logprob"] is not None)
