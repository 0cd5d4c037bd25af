"""The entry point for language model calls, which it routes, budgets, records, validates and caches."""

import string
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any, TypeVar

from strut.base.config.harness import Entry
from strut.base.errors import ContextOverflow, ModelError
from strut.base.progress import Draft, Notice
from strut.base.safe_text import fingerprint
from strut.journal import Call, CallContext, CallResult
from strut.models.llm.json_schemas import Schema
from strut.models.llm.messages import Message, Reply, Request, ToolSpec
from strut.models.llm.model import Model
from strut.models.llm.model_selection import Needs
from strut.models.llm.profile import Budgets, ModelProfile
from strut.models.llm.provider import Misconfigured, Show, UnsupportedCapability
from strut.models.llm.reply_parsing import BadReply, parse_json, parse_label, without_thinking
from strut.models.llm.request_masking import masked_reasoning, masked_request
from strut.models.llm.turn_routing import ModelSet, TurnRouting

T = TypeVar("T")

ATTEMPTS = Entry("models.attempts", 2)
CORRECTION = Entry("models.correction", "That reply can't be used: {problem}. Reply again, in the form asked for.")
QUESTION = Entry("models.question", "Text: {text}\n\n{question}")
SECONDS_BETWEEN_DRAFTS = 0.05
YES_OR_NO = ("yes", "no")


class ModelGateway:
    """Serves one turn. Its methods return `None`, meaning unknown, when no usable reply comes.

    They raise `ContextOverflow` when the request is too large, for the caller to split it.
    """

    def __init__(self, model_set: ModelSet) -> None:
        self.routing = TurnRouting(model_set)

    async def profile(self, context: CallContext) -> ModelProfile:
        """The profile of the model that would take the next call."""
        model, _ = await self.routing.choose(Needs(), context)
        return await model.profile()

    async def preload(self) -> None:
        """Begin to load the main model, so that this overlaps with other work. Returns at once."""
        await self.routing.models.main.preload()

    async def budgets(self, context: CallContext) -> Budgets:
        return (await self.profile(context)).budgets(context.harness)

    async def structured(
        self, instructions: str, text: str, schema: Schema, context: CallContext, *, max_tokens: int
    ) -> dict[str, Any] | None:
        """An object that fits `schema`, whatever the server promises to enforce."""
        request = Request.of(instructions, text, json_schema=schema, max_tokens=max_tokens)
        return await self._ask_cached(request, lambda reply: parse_json(reply.text, schema), context)

    async def write(
        self,
        instructions: str,
        text: str,
        context: CallContext,
        *,
        max_tokens: int,
        examples: Sequence[tuple[str, str]] = (),
        grammar: str = "",
    ) -> str | None:
        """Plain words. If they are cut off, the unfinished sentence or line is dropped.

        `examples` are shown as earlier turns. Given them in its instructions, a small model goes on to write more of them.
        A `grammar`, in GBNF, binds only a model that can be held to one.
        """
        messages = [Message(role="system", content=instructions)]
        for asked, answered in examples:
            messages += [Message(role="user", content=asked), Message(role="assistant", content=answered)]
        messages.append(Message(role="user", content=text))
        request = Request(messages=tuple(messages), max_tokens=max_tokens, examples=2 * len(examples), grammar=grammar)
        reply = await self._ask_cached(request, _read_words, context)
        return None if reply is None else str(reply["text"])

    async def weigh(
        self, question: str, text: str, labels: Sequence[str], context: CallContext
    ) -> dict[str, float] | None:
        """The probability of each label as the answer about `text`: exactly 0 or 1 where the provider gives no odds."""
        # With the question first a server could cache it, but a small model then says yes to any text on the subject.
        prompt = Message(role="user", content=context.harness[QUESTION].format(text=text, question=question))
        request = Request(messages=(prompt,), labels=tuple(labels), max_tokens=1)
        return await self._ask_cached(request, partial(_read_odds, labels), context)

    async def judge(self, question: str, text: str, context: CallContext) -> float | None:
        """The probability of yes."""
        odds = await self.weigh(question, text, YES_OR_NO, context)
        return None if odds is None else odds["yes"]

    async def chat(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolSpec],
        context: CallContext,
        *,
        max_tokens: int,
        must_act: bool = False,
        resting: str = "",
    ) -> Message | None:
        """The assistant's next message: words, calls to tools, or both. It is never reused by another run."""
        request = Request(
            messages=tuple(messages), tools=tuple(tools), max_tokens=max_tokens, must_act=must_act, resting=resting
        )
        answered = await self._ask(request, partial(_read_message, messages), context)
        return answered and answered[0]

    async def _ask_cached(
        self, request: Request, read: Callable[[Reply], dict[str, Any]], context: CallContext
    ) -> dict[str, Any] | None:
        journal = context.run.journal
        asked = masked_request(request, context.run.secrets.masker).model_dump(mode="json", exclude_defaults=True)
        identity = (await self.profile(context)).identity
        if context.reuse_replies and (known := journal.cached_reply(fingerprint([identity, asked]))) is not None:
            return known
        if (answered := await self._ask(request, read, context)) is None:
            return None
        answer, identity = answered
        journal.cache_reply(fingerprint([identity, asked]), answer)
        return answer

    async def _ask(self, request: Request, read: Callable[[Reply], T], context: CallContext) -> tuple[T, str] | None:
        """The answer, and the identity of the model that gave it."""
        for attempt in count(1):
            result = await self._call(request, context)
            reply = Reply(**result["reply"])
            try:
                if reply.flaw:
                    raise BadReply(reply.flaw)
                answer = read(reply)
            except BadReply as problem:
                self.routing.record_result(result["model"], failed=True)
                moves = await self.routing.would_switch(result["model"], _needs(request), context)
                if attempt >= context.harness[ATTEMPTS] and not moves:
                    break
                request = _corrected(request, reply, context.harness[CORRECTION].format(problem=problem))
            else:
                self.routing.record_result(result["model"], failed=False)
                return answer, result["identity"]
        return None

    async def _call(self, request: Request, context: CallContext) -> dict[str, Any]:
        """The call is the same whichever model takes it, so a run that moved on resumes without paying again."""
        # An agent's messages are events of their own, and storing each turn's history would grow with its square.
        noted = {"messages": len(request.messages), "tools": len(request.tools)} if request.tools else None
        call = Call(context, "model", request.model_dump(mode="json", exclude_defaults=True), stored_request=noted)
        result, failed = call.recorded(), list[str]()
        request = masked_request(request, context.run.secrets.masker)
        while result is None:
            model, selection = await self.routing.choose(_needs(request), context)
            async with model.slot():
                if model is not (await self.routing.choose(_needs(request), context))[0]:
                    continue
                await self.routing.commit(model, selection, context)
                sized = await model.sized(request, context.harness, context.budget.allows)
                at_most = await model.at_most(sized, context.harness)
                try:
                    act = partial(_complete, model, sized, context)
                    result = await call.make(act, at_most=at_most, model=model.spec)
                except (ContextOverflow, Misconfigured):
                    raise
                except UnsupportedCapability as error:
                    if error.capability == "native_tools":
                        context.report(
                            Notice(f"{model.spec} refuses tools, so it is asked to write its calls as JSON.")
                        )
                    continue
                except ModelError:
                    self.routing.record_result(model.spec, failed=True)
                    failed.append(model.spec)
                    again = self.routing.has_alternative(context) and failed.count(model.spec) == 1
                    if not again and not await self.routing.would_switch(model.spec, _needs(request), context):
                        raise
        return result


async def _complete(model: Model, request: Request, context: CallContext) -> CallResult:
    reply = await model.complete(request, context.harness, context.report, _drafts(request, context))
    reply = reply.but(thinking=masked_reasoning(reply.thinking, context.run.secrets.masker))
    stored = reply.model_dump(mode="json", exclude={"usage", "cached_tokens"}, exclude_defaults=True)
    return CallResult({"model": model.spec, "identity": (await model.profile()).identity, "reply": stored}, reply.usage)


def _needs(request: Request) -> Needs:
    return Needs(request.estimated_tokens + request.max_tokens, bool(request.tools), bool(request.images))


def _drafts(request: Request, context: CallContext) -> Show:
    shown = 0.0

    def show(text: str) -> None:
        nonlocal shown
        if not request.labels and time.monotonic() - shown > SECONDS_BETWEEN_DRAFTS:
            # The last word waits until it is whole, since it might be the start of a key.
            settled = context.run.secrets.masker.text(text).rstrip(f"{string.ascii_letters}{string.digits}_-")
            if settled:
                shown = time.monotonic()
                context.report(Draft(context.path, settled))

    return show


def _read_odds(labels: Sequence[str], reply: Reply) -> dict[str, float]:
    """The odds refine what the model said, and never overrule it."""
    try:
        answer = parse_label(reply.text, labels)
    except BadReply:
        if reply.odds and reply.cut and len(reply.text.split()) <= 1 and "{" not in reply.text:
            return reply.odds
        raise
    if reply.odds and (reply.cut or max(reply.odds.values()) == reply.odds[answer]):
        return reply.odds
    return {label: float(label == answer) for label in labels}


def _read_words(reply: Reply) -> dict[str, str]:
    text = without_thinking(reply.text).strip()
    if reply.cut:
        text = text[: max(text.rfind(". ") + 1, text.rfind("\n"), 0)].strip()
    if not text:
        raise BadReply("it was cut off" if reply.cut else "it is empty")
    return {"text": text}


def _read_message(history: Sequence[Message], reply: Reply) -> Message:
    text = without_thinking(reply.text).strip()
    if reply.cut:
        raise BadReply("it was cut off")
    if not text and not reply.tool_calls:
        raise BadReply("it is empty")
    earlier = {call.id for message in history for call in message.tool_calls}
    fresh = (name for number in count(len(earlier)) if (name := f"call{number:05}") not in earlier)
    calls = tuple(call.but(id=next(fresh)) for call in reply.tool_calls)
    return Message(role="assistant", content=text, tool_calls=calls, thinking=reply.thinking)


def _corrected(request: Request, reply: Reply, correction: str) -> Request:
    """At temperature 0 the same request gets the same reply, so the next try must differ."""
    previous = Message(role="assistant", content=reply.text[-500:].strip() or "(nothing)")
    messages = (*request.messages, previous, Message(role="user", content=correction))
    return request.but(messages=messages, max_tokens=request.max_tokens * (3 if reply.cut else 1))
