"""What is asked of the library for one request: its settings, tools and schema, less the options that were refused."""

import re
from collections.abc import Collection
from typing import Any, cast

from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from strut.base.config.settings import Reasoning
from strut.models.llm.json_schemas import as_one_object, is_strict
from strut.models.llm.messages import Request
from strut.models.llm.providers.hosted.history import History
from strut.models.llm.providers.hosted.services import Api
from strut.models.llm.providers.http_common import TOP_TOKENS
from strut.models.llm.providers.transport import Body

OPTIONS = {
    "max_tokens": "max_completion_tokens",
    "logprobs": "logprobs",
    "temperature": "temperature",
    "schema": "response_format|json_schema|grammar|output.(config|format)|text.format|structured output|\\bschema",
    "stream_options": "stream_options|include_usage",
    "stream": r"\bstream(ing)?\b",
    "cache": "cache_control",
    "reasoning": r"reasoning.effort|\beffort|thinking.(type|level|budget|config)|support\w* (thinking|reasoning)",
    "earlier_reasoning": r"messages.{0,80}\breasoning(_content)?\b",
    "chat_template_kwargs": "chat_template_kwargs",
}
"""Each option that can be left out, with a pattern to look for in a refusal."""

UNSIGNED_CALL = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini takes for a call that it did not make."""
_WANTS_REASONING_FIELD = re.compile(r"deepseek-(chat|reasoner|flash|v[4-9])")


def parameters(request: Request, model: Model, api: Api) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=as_one_object(tool.parameters),
            strict=False,
        )
        for tool in request.tools
    ]
    if (schema := request.json_schema) is None:
        return ModelRequestParameters(function_tools=tools)
    output = OutputObjectDefinition(schema, name="reply", strict=None if api == "anthropic" else is_strict(schema))
    is_enforced = model.profile.get("supports_json_schema_output", False)
    return ModelRequestParameters(
        function_tools=tools, output_mode="native" if is_enforced else "prompted", output_object=output
    )


def settings(
    request: Request, model: Model, api: Api, history: History, reasoning: Reasoning | None, dropped: Collection[str]
) -> ModelSettings:
    profile: dict[str, Any] = dict(model.profile)
    chosen: dict[str, Any] = {"max_tokens": request.max_tokens, "framing_announcement": "never"}
    if reasoning and "reasoning" not in dropped:
        chosen |= _reasoning(reasoning, request, model, api, history)
    thinks = chosen.get("thinking", profile.get("thinking_enabled_by_default")) or profile.get(
        "thinking_always_enabled"
    )
    # Models that reason refuse a temperature, or go round in circles at 0.
    if not thinks and "temperature" not in dropped:
        chosen["temperature"] = 0
    if request.labels and api == "chat" and not thinks and "logprobs" not in dropped:
        chosen |= {"openai_logprobs": True, "openai_top_logprobs": TOP_TOKENS}
    # Only a conversation is sent again with more at its end, and writing to a cache costs extra.
    if request.tools and "cache" not in dropped and model.system in {"anthropic", "openrouter"}:
        chosen["anthropic_cache" if api == "anthropic" else "cache"] = True
    if api == "responses":
        chosen["openai_store"] = False
    return cast(ModelSettings, chosen)


def _reasoning(level: Reasoning, request: Request, model: Model, api: Api, history: History) -> dict[str, Any]:
    profile: dict[str, Any] = dict(model.profile)
    if api == "anthropic" and level != "off" and not profile.get("anthropic_supports_adaptive_thinking"):
        # These models think in all of a turn or none of it, and within a budget that must fit in the reply.
        fits = ANTHROPIC_THINKING_BUDGET_MAP[level] < request.max_tokens
        return {"thinking": fits and history.turn_opens_with_reasoning is not False and level}
    if api != "chat" or profile.get("supports_thinking") or profile.get("thinking_always_enabled"):
        return {"thinking": level != "off" and level}
    lowest = "low" if "gpt-oss" in model.model_name.lower() else "none"
    return {"openai_reasoning_effort": lowest if level == "off" else level}


def chat_body(body: Body, request: Request, dropped: Collection[str], *, has_open_weights: bool) -> Body:
    """A request for chat completions, with what the library has no setting for."""
    for message in body["messages"]:
        if message["role"] == "assistant":
            _complete_reply(message, body["model"].lower(), "earlier_reasoning" not in dropped)
    if has_open_weights and "reasoning_effort" in body:
        # llama-server and vLLM leave the choice to the model's template.
        effort = body["reasoning_effort"]
        body["chat_template_kwargs"] = {"enable_thinking": effort != "none", "reasoning_effort": effort}
    if "max_tokens" in dropped and "max_tokens" in body:
        body["max_completion_tokens"] = body["max_tokens"]
    # Not every server gives the odds of tokens in a stream.
    unstreamed = {"stream", "stream_options"} if request.labels or "stream" in dropped else set()
    # The default, and some servers refuse it by name.
    body.pop("tool_choice", None)
    left_out = {*dropped, *unstreamed} & {"max_tokens", "stream", "stream_options", "chat_template_kwargs"}
    return {option: value for option, value in body.items() if option not in left_out}


def _complete_reply(message: Body, name: str, takes_reasoning: bool) -> None:
    message["content"] = message.get("content") or ""
    # After a change of model there is nothing to hand back, and these two still want the field.
    if "gemini" in name and message.get("tool_calls") and "reasoning_details" not in message:
        message["tool_calls"][0].setdefault("extra_content", UNSIGNED_CALL)
    if _WANTS_REASONING_FIELD.search(name) and not message.keys() & {"reasoning", "reasoning_details"}:
        message.setdefault("reasoning_content", "")
    for field in () if takes_reasoning else ("reasoning", "reasoning_content"):
        message.pop(field, None)
