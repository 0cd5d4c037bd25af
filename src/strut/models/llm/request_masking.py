"""Mask the secrets in a request before it is sent, and in a reply's reasoning before it is journaled."""

from typing import Any

from strut.base.secrets.masking import Masker
from strut.models.llm.messages import Message, Request

_READABLE = ("reasoning", "raw_content")


def masked_request(request: Request, masker: Masker) -> Request:
    """Most of it was masked when it was journaled, but not a file read since, nor the events of the first release."""
    messages = []
    for message in request.messages:
        fields = message.model_dump(exclude={"images", "thinking"}, exclude_defaults=True)
        if (masked := masker.data(fields)) is not fields:
            message = Message(**masked, images=message.images, thinking=message.thinking)
        messages.append(message.but(thinking=masked_reasoning(message.thinking, masker)))
    tools = tuple(tool.but(description=masker.text(tool.description)) for tool in request.tools)
    return request.but(messages=tuple(messages), tools=tools)


def masked_reasoning(thinking: tuple[dict[str, Any], ...], masker: Masker) -> tuple[dict[str, Any], ...]:
    """Signatures are left alone. A record that is changed says so, since its signature may no longer fit it."""
    masked = ((record, _masked(record, masker)) for record in thinking)
    return tuple(record if changed == record else changed | {"masked": True} for record, changed in masked)


def _masked(value: Any, masker: Masker) -> Any:
    if isinstance(value, dict):
        return {key: masker.data(part) if key in _READABLE else _masked(part, masker) for key, part in value.items()}
    return [_masked(part, masker) for part in value] if isinstance(value, list) else value
