"""Make a request through the library, and learn from each refusal what this server takes."""

import re
from dataclasses import dataclass
from functools import cache, partial

from pydantic_ai import exceptions
from pydantic_ai import messages as library
from pydantic_ai.direct import model_request_stream
from pydantic_ai.providers import infer_provider_class

from strut.base.config.settings import Reasoning
from strut.base.errors import ModelError
from strut.models.llm.messages import Reply, Request
from strut.models.llm.provider import Misconfigured, Show
from strut.models.llm.providers import http_common
from strut.models.llm.providers.failures import NoAnswer, NotFound, RequestRefused, refusal, with_retries
from strut.models.llm.providers.hosted import request_options
from strut.models.llm.providers.hosted.api_choice import ApiChoice
from strut.models.llm.providers.hosted.bridge import forwarding
from strut.models.llm.providers.hosted.dialects import ChatStream, anthropic_events
from strut.models.llm.providers.hosted.history import Author, History
from strut.models.llm.providers.hosted.library_models import library_model
from strut.models.llm.providers.hosted.replies import read_reply
from strut.models.llm.providers.hosted.services import Api, Service
from strut.models.llm.providers.local_or_cloud import hosted_by
from strut.models.llm.providers.streams import BrokenStream, Events
from strut.models.llm.providers.transport import Body, Transport

_STALE_REASONING = re.compile(r"signature|encrypted.content|`(redacted_)?thinking` block", re.IGNORECASE)
_LIMIT_ON_OUTPUT = re.compile(r"max_?(completion_|output_?)?tokens", re.IGNORECASE)
LEAST_LIMIT_ON_OUTPUT = 1000


@dataclass(frozen=True)
class _Attempt:
    """A request as it is sent, given what was known of the server then. Other calls may learn more meanwhile."""

    request: Request
    api: Api
    history: History
    reasoning: Reasoning | None
    dropped: set[str]


class Client:
    def __init__(self, service: Service, name: str, transport: Transport, reasoning: Reasoning | None) -> None:
        self._service = service = service.at(transport.plain_address)
        self._name = name
        self._transport = transport
        self._reasoning = reasoning
        self._model = cache(partial(library_model, service, name=name, address=transport.plain_address))
        self._options = http_common.Options(request_options.OPTIONS, service.refuses)
        self._refused_records: set[str] = set()
        self._most_tokens: int | None = None
        is_vendors = transport.plain_address == service.url
        self._has_open_weights = service.serves_local_models and not is_vendors and not hosted_by(name)
        self._choice = None
        if service.library_name == "openai":
            self._choice = ApiChoice(infer_provider_class("openai").model_profile(name) or {}, is_vendors)

    async def complete(self, request: Request, show: Show) -> Reply:
        try:
            return await with_retries(partial(self._until_accepted, request, show))
        except exceptions.UserError as error:
            raise Misconfigured(f"{self._name} can't be asked this: {error}") from error

    async def _until_accepted(self, request: Request, show: Show) -> Reply:
        while True:
            attempt = self._prepared(request)
            try:
                return await self._send(attempt, show)
            except exceptions.ModelSchemaTooComplexError as error:
                if request.json_schema is None:
                    raise refusal(self._transport.who, 400, str(error)) from error
                request = _without_schema(request)
            except (NotFound, NoAnswer, RequestRefused) as error:
                if not (self._choice and self._choice.learn(attempt.api, request, attempt.reasoning, error)):
                    self._learn(attempt, error)

    def _prepared(self, request: Request) -> _Attempt:
        choice, dropped = self._choice, set(self._options.dropped)
        api = choice.api(request) if choice else self._service.api
        request = _without_schema(request) if "schema" in dropped else request
        if api == "anthropic" and self._has_open_weights:
            # llama-server takes a schema on this API, and ignores it.
            request = http_common.schema_in_prompt(request)
        request = request.but(max_tokens=min(request.max_tokens, self._most_tokens or request.max_tokens))
        model, is_claude = self._model(api), api == "anthropic" or "claude" in self._name.lower()
        author = Author(f"{model.system}:{self._name} {api}", model.system, model.base_url, is_claude)
        reasoning = "off" if request.tools and choice and choice.needs_reasoning_off else self._reasoning
        return _Attempt(request, api, History.of(request, author, self._refused_records), reasoning, dropped)

    def _learn(self, attempt: _Attempt, error: ModelError) -> None:
        """Raises `error`, unless it names something that the next try can do without."""
        if not isinstance(error, RequestRefused):
            raise error
        limits = [int(number) for number in re.findall(r"\b\d{4,6}\b", error.detail)]
        limits = [limit for limit in limits if LEAST_LIMIT_ON_OUTPUT <= limit < attempt.request.max_tokens]
        if limits and _LIMIT_ON_OUTPUT.search(error.detail):
            self._most_tokens = max(limits)
        elif attempt.history.returned and _STALE_REASONING.search(error.detail):
            self._refused_records.update(attempt.history.returned)
        else:
            self._options.learn(attempt.request, error, attempt.dropped)

    async def _send(self, attempt: _Attempt, show: Show) -> Reply:
        request, chat = attempt.request, ChatStream()
        async with self._transport.attempt(request.max_tokens) as send:

            async def forward(path: str, body: Body, headers: dict[str, str]) -> Events:
                if attempt.api == "chat":
                    body = request_options.chat_body(
                        body, request, attempt.dropped, has_open_weights=self._has_open_weights
                    )
                    return chat.events(await send(path, body, headers))
                events = await send(path, body, headers)
                if self._choice:
                    self._choice.has_responses = True
                return anthropic_events(events) if attempt.api == "anthropic" else events

            with forwarding(forward):
                response = await self._stream(attempt, show)
            return read_reply(response, request, attempt.history, chat)

    async def _stream(self, attempt: _Attempt, show: Show) -> library.ModelResponse:
        request, api, history, model = attempt.request, attempt.api, attempt.history, self._model(attempt.api)
        settings = request_options.settings(request, model, api, history, attempt.reasoning, attempt.dropped)
        parameters, text = request_options.parameters(request, model, api), ""
        try:
            async with model_request_stream(
                model, history.messages, model_settings=settings, model_request_parameters=parameters, instrument=False
            ) as stream:
                async for event in stream:
                    if more := _new_text(event):
                        show(text := text + more)
                return stream.get()
        except (exceptions.ModelSchemaTooComplexError, exceptions.UserError):
            raise
        except (exceptions.UnexpectedModelBehavior, AssertionError) as error:
            raise BrokenStream from error
        except exceptions.ModelAPIError as error:
            status = 400 if isinstance(error, exceptions.ModelRequestRejectedError) else 500
            raise refusal(self._transport.who, getattr(error, "status_code", status), str(error)) from error


def _without_schema(request: Request) -> Request:
    return http_common.schema_in_prompt(request).but(json_schema=None)


def _new_text(event: library.ModelResponseStreamEvent) -> str:
    if isinstance(event, library.PartStartEvent) and isinstance(event.part, library.TextPart):
        return event.part.content
    if isinstance(event, library.PartDeltaEvent) and isinstance(event.delta, library.TextPartDelta):
        return event.delta.content_delta
    return ""
