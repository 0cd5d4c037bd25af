"""The library's model for a service and a name, on an SDK client that does not retry and holds no key."""

import warnings
from typing import Any

from pydantic_ai import models, providers

from strut.models.llm.providers.hosted.bridge import http_client
from strut.models.llm.providers.hosted.services import SERVICES, Api, Service

NO_KEY = "none"
"""Keeps an SDK from looking for a key. `Transport` adds the real one."""
ANTHROPIC_VERSION = "2023-06-01"
"""The one that proxies and local servers know."""
_UNUSED_TAGS = ("<\0>", "</\0>")

# The library warns of each setting that it leaves out for a model. Users can't act on that.
warnings.filterwarnings("ignore", module=r"pydantic_ai\.|strut\.models\.llm\.providers\.hosted\.")


def library_model(service: Service, api: Api, name: str, address: str) -> models.Model:
    provider = _provider(service, api, address)
    kind = "openai-chat" if api == "chat" and service.library_name in {"openai", None} else service.library_name
    model = models.infer_model(f"{kind}:{name}", lambda _: provider)
    overrides = _overrides(service, api, address, dict(model.profile))
    return type(model)(name, provider=provider, profile=overrides)  # type: ignore


def _provider(service: Service, api: Api, address: str) -> providers.Provider[Any]:
    client = http_client(address)
    if api == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.providers.anthropic import AnthropicProvider

        version = {"anthropic-version": ANTHROPIC_VERSION}
        return AnthropicProvider(
            anthropic_client=AsyncAnthropic(
                api_key=NO_KEY, base_url=address, http_client=client, max_retries=0, default_headers=version
            )
        )
    if api == "google":
        from google.genai.types import HttpRetryOptions
        from pydantic_ai.providers.google import GoogleProvider

        once = HttpRetryOptions(attempts=1)
        return GoogleProvider(api_key=NO_KEY, base_url=address, http_client=client, retry_options=once)
    from openai import AsyncOpenAI
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    sdk = AsyncOpenAI(api_key=NO_KEY, base_url=address, http_client=client, max_retries=0)
    if service.library_name is None:
        return OpenAICompatibleProvider(service.price_list, openai_client=sdk)
    return providers.infer_provider_class(service.library_name)(openai_client=sdk)  # type: ignore[call-arg]


def _overrides(service: Service, api: Api, address: str, profile: dict[str, Any]) -> dict[str, Any]:
    # A tag may be part of a quoted passage or of code, so `reply_parsing` decides what is reasoning.
    overrides: dict[str, Any] = {"thinking_tags": _UNUSED_TAGS}
    if service.serves_local_models or service.library_name is None:
        # The library can't know this server. It is offered a schema, and may refuse it.
        overrides["supports_json_schema_output"] = True
    if api == "chat" and service.library_name in {"openai", None} and address != SERVICES["openai"].url:
        overrides |= {
            "json_schema_transformer": None,
            # OpenAI's rule, which a proxy may not have. `Client` tries the Responses API first for these models.
            "openai_chat_function_tools_require_reasoning_off": False,
            "openai_chat_supports_max_completion_tokens": profile.get("openai_supports_reasoning", False),
        }
    return overrides
