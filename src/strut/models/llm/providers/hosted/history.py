"""A conversation as the library's messages, with each earlier reply as its vendor must get it back.

A reply with reasoning is journaled as a `Record`, in `Message.thinking`: its parts in order, with their signatures and
ids. The text and the arguments of calls are not in it, since the message has those.
"""

import base64
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import messages as library

from strut.base.data_model import Data
from strut.base.safe_text import fingerprint
from strut.base.secrets.masking import masks_in
from strut.models.llm.messages import Image, Message, Request

NOTHING = "(nothing)"
INLINE = "content"
"""The library's id for reasoning that came inside the text. No vendor needs that back."""

_KEPT_DETAILS = ("thought_signature", "extra_content", "phase")


class Part(Data):
    kind: str
    id: str | None = None
    details: dict[str, Any] | None = None
    length: int = 0
    """Of a text."""
    call_id: str = ""
    reasoning: str = ""
    signature: str | None = None


class Record(Data):
    author: str
    """The model and its API. No other is given these parts."""
    after: str
    """The fingerprint of all that came before the reply, as it was sent."""
    parts: tuple[Part, ...]
    padding: tuple[str, str] = ("", "")
    """The white space around the text, which the message lacks."""
    masked: bool = False
    """A secret in its reasoning has been masked."""


@dataclass(frozen=True)
class Author:
    name: str
    provider_name: str
    provider_url: str | None
    signs_the_conversation: bool
    """Its signatures cover the system text, the tools and the earlier messages, and it refuses them once those change."""


@dataclass
class History:
    author: Author
    fingerprint: str
    messages: list[library.ModelMessage] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)
    """`Record.after` of each record that goes back."""
    turn_opens_with_reasoning: bool | None = None
    """Of the first reply since the user last spoke, if there is one."""
    _call_ids: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Request, author: Author, refused: Collection[str] = ()) -> "History":
        """`refused` has records that the vendor has turned down."""
        history = cls(author, fingerprint([request.system, [tool.model_dump() for tool in request.tools]]))
        if request.system:
            history._ask(library.SystemPromptPart(request.system))
        for message in request.turns:
            record = history._usable_record(message, refused)
            history._add(message, record)
            sent = message.model_dump(mode="json", exclude={"thinking"}, exclude_defaults=True)
            history.fingerprint = fingerprint([history.fingerprint, sent, record is not None])
        return history

    def record(self, response: library.ModelResponse) -> tuple[dict[str, Any], ...]:
        """What to journal of the reply to this history. Nothing, if its text and calls are all there is."""
        parts = tuple(_recorded(response.parts))
        if not any(part.kind == "thinking" or part.details for part in parts):
            return ()
        text = text_of(response)
        padding = text[: len(text) - len(text.lstrip())], text.lstrip()[len(text.strip()) :]
        record = Record(author=self.author.name, after=self.fingerprint, parts=parts, padding=padding)
        return (record.model_dump(mode="json", exclude_defaults=True),)

    def _usable_record(self, message: Message, refused: Collection[str]) -> Record | None:
        if not message.thinking or message.thinking[0].get("author") != self.author.name:
            return None
        record = Record(**message.thinking[0])
        if record.after in refused or sum(part.kind == "tool-call" for part in record.parts) > len(message.tool_calls):
            return None
        return None if self.author.signs_the_conversation and not self._is_intact(record, message) else record

    def _is_intact(self, record: Record, message: Message) -> bool:
        """Whether nothing before a signed part has changed. The reply's own text and calls may have been masked."""
        if record.after != self.fingerprint or record.masked:
            return False
        kinds = [part.kind for part in record.parts]
        is_interleaved = "thinking" in kinds[kinds.count("thinking") :]
        return not is_interleaved or (_texts(record, message) is not None and not masks_in(message.model_dump()))

    def _add(self, message: Message, record: Record | None) -> None:
        content = message.content if message.content.strip() or self.author.provider_name != "anthropic" else NOTHING
        images = list(map(_image, message.images))
        if message.answers:
            call_id = self._call_ids.get(message.answers.id, message.answers.id)
            self._ask(library.ToolReturnPart(message.answers.name, [content, *images] if images else content, call_id))
        elif message.role == "user":
            self._ask(library.UserPromptPart([content, *images] if images else content))
            self.turn_opens_with_reasoning = None
        else:
            parts = list(self._reply_parts(message, record)) or [library.TextPart(NOTHING)]
            author = self.author
            self.messages.append(
                library.ModelResponse(parts, provider_name=author.provider_name, provider_url=author.provider_url)
            )
            self.returned += [record.after] if record else []
            if self.turn_opens_with_reasoning is None:
                self.turn_opens_with_reasoning = isinstance(parts[0], library.ThinkingPart)

    def _ask(self, part: library.ModelRequestPart) -> None:
        last = self.messages[-1] if self.messages else None
        if isinstance(last, library.ModelRequest):
            last.parts = [*last.parts, part]
        else:
            self.messages.append(library.ModelRequest([part]))

    def _reply_parts(self, message: Message, record: Record | None) -> Iterator[library.ModelResponsePart]:
        parts = list(record.parts if record else ())
        texts = _texts(record, message) if record else None
        if texts is None:
            texts = [message.content]
            if not any(part.kind == "text" for part in parts):
                parts.insert(sum(part.kind == "thinking" for part in parts), Part(kind="text"))
        parts += [Part(kind="tool-call")] * (len(message.tool_calls) - sum(part.kind == "tool-call" for part in parts))
        texts_left, calls_left = iter(texts), iter(message.tool_calls)
        for part in parts:
            source = self.author.provider_name if record else None
            origin: dict[str, Any] = {"id": part.id, "provider_name": source, "provider_details": part.details}
            if part.kind == "tool-call":
                call = next(calls_left)
                # The vendor's own id goes back, unless it is not unique.
                is_fresh = part.call_id and part.call_id not in self._call_ids.values()
                self._call_ids[call.id] = part.call_id if is_fresh else call.id
                yield library.ToolCallPart(call.name, call.arguments, self._call_ids[call.id], **origin)
            elif part.kind == "thinking" and part.id != INLINE:
                yield library.ThinkingPart(part.reasoning, signature=part.signature, **origin)
            elif part.kind == "text" and ((text := next(texts_left, "")).strip() or part.details):
                yield library.TextPart(text, **origin)


def text_of(response: library.ModelResponse) -> str:
    return "".join(part.content for part in response.parts if isinstance(part, library.TextPart))


def _texts(record: Record, message: Message) -> list[str] | None:
    """The message's text in the pieces that it came in, unless it has been changed since."""
    text, texts = message.content.join(record.padding), []
    lengths = [part.length for part in record.parts if part.kind == "text"]
    if sum(lengths) != len(text):
        return None
    for length in lengths:
        texts.append(text[:length])
        text = text[length:]
    return texts


def _recorded(parts: Sequence[library.ModelResponsePart]) -> Iterator[Part]:
    for part in parts:
        if isinstance(part, library.ThinkingPart):
            details = part.provider_details
            yield Part(kind="thinking", id=part.id, details=details, reasoning=part.content, signature=part.signature)
        elif isinstance(part, library.TextPart):
            yield Part(kind="text", id=part.id, details=_kept(part.provider_details), length=len(part.content))
        elif isinstance(part, library.ToolCallPart):
            yield Part(kind="tool-call", id=part.id, details=_kept(part.provider_details), call_id=part.tool_call_id)


def _kept(details: dict[str, Any] | None) -> dict[str, Any] | None:
    return {name: value for name, value in (details or {}).items() if name in _KEPT_DETAILS} or None


def _image(image: Image) -> library.BinaryContent:
    return library.BinaryContent(base64.b64decode(image.base64), media_type=image.media_type)
