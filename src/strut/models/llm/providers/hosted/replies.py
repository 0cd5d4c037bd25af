"""The library's response as a `Reply`."""

from pydantic_ai import messages as library

from strut.base.budget import Usage
from strut.base.errors import ContextOverflow
from strut.models.llm.messages import Reply, Request
from strut.models.llm.providers import http_common
from strut.models.llm.providers.hosted.dialects import ChatStream
from strut.models.llm.providers.hosted.history import INLINE, History, text_of
from strut.models.llm.providers.streams import BrokenStream
from strut.models.llm.reply_parsing import odds_of


def read_reply(response: library.ModelResponse, request: Request, history: History, chat: ChatStream) -> Reply:
    details, counted = response.provider_details or {}, response.usage
    is_refusal = response.finish_reason == "content_filter"
    if not (ending := details.get("finish_reason")) and not is_refusal:
        raise BrokenStream
    if ending == "model_context_window_exceeded":
        raise ContextOverflow("The reply did not fit in what the request left of the model's window.")
    if chat.fingerprint == "fp_ollama" and _was_truncated(request, counted.input_tokens):
        raise ContextOverflow("Ollama cut the prompt to its default window. Use ollama:NAME, which sets the window.")
    for part in response.parts:
        if chat.has_listed_reasoning and isinstance(part, library.ThinkingPart):
            part.id = INLINE
    reply = Reply(
        text=text_of(response),
        thinking=history.record(response),
        cut=response.finish_reason == "length",
        flaw="it is a refusal" if is_refusal else None,
        odds=odds_of(request.labels, http_common.tokens_of(details.get("logprobs"))),
        usage=Usage(1, counted.input_tokens, counted.output_tokens, max(0.0, float(details.get("cost") or 0))),
        cached_tokens=(counted.cache_read_tokens, counted.cache_write_tokens),
    )
    return http_common.with_calls(reply, ((call.tool_name, call.args) for call in response.tool_calls))


def _was_truncated(request: Request, read: int) -> bool:
    """Ollama's compatible route cuts a long prompt and says nothing. It then has read a window's worth, or far too few."""
    # A model's template may leave out earlier reasoning.
    request = request.but(messages=tuple(message.but(thinking=()) for message in request.messages))
    fills_a_window = any(abs(read - 2**power) <= 8 for power in range(11, 19))
    return (fills_a_window and request.estimated_tokens > read) or 1000 < 4 * read < request.estimated_tokens
