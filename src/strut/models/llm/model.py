"""One model from any provider. It adapts each request to the model's profile, and normalizes each reply."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from strut.base.budget import Usage
from strut.base.config.harness import Entry, Harness
from strut.base.config.settings import ModelOverrides, Settings
from strut.base.errors import ContextOverflow, StrutError
from strut.base.progress import Report
from strut.base.safe_text import encodable
from strut.models.llm.fenced_tool_calls import as_fenced, read_fenced
from strut.models.llm.json_schemas import label_schema
from strut.models.llm.messages import Reply, Request, estimate_tokens
from strut.models.llm.prices import FREE, UNKNOWN, per_million
from strut.models.llm.profile import REASONING_TOKENS, SMALL_REPLY_TOKENS, ModelProfile
from strut.models.llm.provider import Provider, Show, UnsupportedCapability
from strut.models.llm.sizes import is_small
from strut.models.llm.text_tool_calls import as_actions, calls_in_text, read_action

LABEL_AS_WORD = Entry("models.label_as_word", "Answer {labels}.")
LABEL_AS_JSON = Entry("models.label_as_json", "Reply with {labels}.")
LABEL_TOKENS = 16
UNNAMED_CLOUD = "a cloud service"


class Model:
    """Outlives a run, so that the weights stay loaded and the server's profile is fetched once."""

    def __init__(self, provider: Provider, settings: Settings, overrides: ModelOverrides | None = None) -> None:
        self.spec = provider.spec
        self._overrides = overrides or ModelOverrides()
        self._provider = provider
        self._settings = settings
        self._describing = asyncio.Lock()
        self._profile: ModelProfile | None = None
        self._slots: asyncio.Semaphore | None = None

    async def profile(self) -> ModelProfile:
        """The provider's profile of the model, overridden by the user's settings."""
        async with self._describing:
            if self._profile is None:
                profile = _overridden(await self._provider.describe(), self._overrides, self.spec)
                price, reasoning = self._settings.prices.get(self.spec), profile.may_reason and self._settings.reasoning
                self._profile = replace(
                    profile,
                    identity=f"{profile.identity} {reasoning}" if reasoning else profile.identity,
                    concurrency=self._settings.concurrency or profile.concurrency,
                    price=per_million(*price) if price else profile.price,
                )
        return self._profile

    async def preload(self) -> None:
        """It only saves time, so a failure is left for the first call to report."""
        with suppress(OSError, StrutError):
            await self._provider.preload()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """Wait until the provider may be given another concurrent call."""
        concurrency = (await self.profile()).concurrency
        self._slots = self._slots or asyncio.Semaphore(concurrency)
        async with self._slots:
            yield

    async def sized(self, request: Request, harness: Harness, affords: Callable[[Usage], bool]) -> Request:
        """With room to think, and twice that in a conversation. Room that the budget does not have is given up."""
        profile = await self.profile()
        room = profile.reasoning_tokens * min(len(request.turns), 2)
        least_room = min(room, REASONING_TOKENS["off"])
        if profile.window:
            room = max(least_room, min(room, profile.window - request.estimated_tokens - request.max_tokens))
        request = request.but(reasoning_tokens=room)
        while not affords(await self.at_most(request, harness)):
            smaller = request.but(
                max_tokens=max(request.max_tokens // 2, _least_reply(request)),
                reasoning_tokens=max(request.reasoning_tokens // 2, least_room),
            )
            if smaller == request:
                break
            request = smaller
        return request

    async def at_most(self, request: Request, harness: Harness) -> Usage:
        profile = await self.profile()
        fitted = _fitted(request, profile, harness)
        tokens = fitted.estimated_tokens, fitted.max_tokens + request.reasoning_tokens
        return Usage(1, *tokens, profile.price.cost(*tokens, (0, 0)))

    async def complete(self, request: Request, harness: Harness, report: Report, show: Show) -> Reply:
        profile = await self.profile()
        fitted = _fitted(request, profile, harness)
        await self._provider.start(report)
        try:
            reply = _encodable(await self._complete_in_window(fitted, _least_reply(request), show))
        except UnsupportedCapability as error:
            self._profile = replace(profile, **{error.capability: False})  # type: ignore[arg-type]
            raise
        reply = reply.but(usage=_usage(fitted, reply, profile))
        if request.tools and fitted.grammar:
            return read_fenced(reply, request)
        if request.tools and not profile.native_tools:
            reply = read_action(reply)
        if request.tools and not reply.tool_calls:
            words, calls = calls_in_text(reply.text, request.tools)
            reply = reply.but(text=words, tool_calls=calls)
        return reply

    async def engine_description(self) -> str:
        return await self._provider.engine_description()

    async def close(self) -> None:
        await self._provider.close()

    async def _complete_in_window(self, request: Request, least_reply: int, show: Show) -> Reply:
        """Some servers count unused room toward the window, so room is given up before the request is called too long."""
        sizes = [request.max_tokens + request.reasoning_tokens, request.max_tokens]
        *roomy, least = dict.fromkeys([*sizes, least_reply] if request.max_tokens > SMALL_REPLY_TOKENS else sizes)
        for max_tokens in roomy:
            with suppress(ContextOverflow):
                return await self._provider.complete(request.but(max_tokens=max_tokens), show)
        return await self._provider.complete(request.but(max_tokens=least), show)


def _overridden(profile: ModelProfile, overrides: ModelOverrides, spec: str) -> ModelProfile:
    if overrides.tier == "local":
        profile = replace(profile, destination=None, price=FREE)
    elif overrides.tier == "cloud" and not profile.destination:
        profile = replace(profile, destination=UNNAMED_CLOUD, price=UNKNOWN, small=bool(is_small(spec)))
    small = overrides.size == "small" if overrides.size else profile.small
    return replace(profile, small=small, window=overrides.window or profile.window)


def _least_reply(request: Request) -> int:
    """Only an agent asks for more than its reply is likely to need."""
    return min(request.max_tokens, SMALL_REPLY_TOKENS) if request.tools else request.max_tokens


def _fitted(request: Request, profile: ModelProfile, harness: Harness) -> Request:
    if request.grammar and not profile.grammars:
        return request.but(grammar="")
    if request.tools and not profile.native_tools:
        return (as_fenced if profile.grammars else as_actions)(request, harness)
    if request.labels and not profile.may_reason:
        words = " or ".join(filter(None, [", ".join(request.labels[:-1]), request.labels[-1]]))
        return request.instructed(harness[LABEL_AS_WORD].format(labels=words))
    if request.labels:
        forms = " or ".join(json.dumps({"answer": label}) for label in request.labels)
        asked = request.but(json_schema=label_schema(request.labels), max_tokens=LABEL_TOKENS * request.max_tokens)
        return asked.instructed(harness[LABEL_AS_JSON].format(labels=forms))
    return request


def _usage(request: Request, reply: Reply, profile: ModelProfile) -> Usage:
    """Estimated where the provider gave no count, so that a budget still binds."""
    written = reply.text + "".join(call.model_dump_json() for call in reply.tool_calls)
    tokens = reply.usage.input_tokens or request.estimated_tokens, reply.usage.output_tokens or estimate_tokens(written)
    return Usage(1, *tokens, reply.usage.usd or profile.price.cost(*tokens, reply.cached_tokens))


def _encodable(reply: Reply) -> Reply:
    return Reply(**json.loads(encodable(json.dumps(reply.model_dump(), ensure_ascii=False))))
