"""The one way to a language model: budgeted, recorded, validated, and reused across runs."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from strut.base.budget import Usage
from strut.base.errors import ContextOverflow
from strut.base.harness import Entry
from strut.base.progress import Notice
from strut.base.text import fingerprint
from strut.journal import CallContext, Outcome, record
from strut.models.messages import Message, Provider, Reply, Request
from strut.models.replies import BadReply, parse_json, parse_verdict

ATTEMPTS = Entry("models.attempts", 2)
CORRECTION = Entry("models.correction", "That reply can't be used: {problem}. Reply again, in the form asked for.")
VERDICT = Entry("models.verdict", "Text: {text}\n\n{question}")
VERDICT_AS_WORD = Entry("models.verdict_as_word", "Answer yes or no.")
VERDICT_AS_JSON = Entry("models.verdict_as_json", 'Reply with {"answer": "yes"} or {"answer": "no"}.')
ROOM_TO_THINK = Entry("models.room_to_think", 1000)
VERDICT_TOKENS = 16


def object_schema(**properties: dict[str, Any]) -> dict[str, Any]:
    """An object with exactly these members, which is the form that strict servers require."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_VERDICT = object_schema(answer={"type": "string", "enum": ["yes", "no"]})


class ModelGateway:
    """Both methods return `None`, for unknown, when the model gives no usable reply. They never guess.

    They raise `ContextOverflow` when the request is too large, for the caller to split it.
    """

    def __init__(self, provider: Provider) -> None:
        self.traits = provider.traits
        self._provider = provider
        self._slots = asyncio.Semaphore(self.traits.concurrency)
        self._announced: set[str] = set()

    async def structured(
        self, instructions: str, text: str, schema: dict[str, Any], context: CallContext, *, max_tokens: int
    ) -> dict[str, Any] | None:
        """An object that fits `schema`, whatever the server promises to enforce."""
        request = Request.of(instructions, text, json_schema=schema, max_tokens=max_tokens)
        return await self._ask(request, lambda reply: parse_json(reply.text, schema), context)

    async def judge(self, question: str, text: str, context: CallContext) -> float | None:
        """The probability that the answer about `text` is yes: exactly 0 or 1 where the provider gives no odds."""
        # With the question first a server could cache it, but a small model then says yes to any text on the subject.
        prompt = context.harness[VERDICT].format(text=text, question=question)
        if self.traits.answers_at_once:
            request = Request.of(context.harness[VERDICT_AS_WORD], prompt, max_tokens=1, want_odds=True)
        else:
            form = context.harness[VERDICT_AS_JSON]
            request = Request.of(form, prompt, json_schema=_VERDICT, max_tokens=VERDICT_TOKENS, want_odds=True)
        verdict = await self._ask(request, partial(_read_verdict, one_token=self.traits.answers_at_once), context)
        return None if verdict is None else float(verdict["yes"])

    async def close(self) -> None:
        await self._provider.close()

    async def _ask(
        self, request: Request, read: Callable[[Reply], dict[str, Any]], context: CallContext
    ) -> dict[str, Any] | None:
        journal = context.run.journal
        key = fingerprint([self.traits.identity, request.model_dump(mode="json")])
        if context.reuse_replies and (known := journal.recall(key)) is not None:
            return known
        for _ in range(context.harness[ATTEMPTS]):
            reply = await self._call_with_room(request, context)
            try:
                answer = read(reply)
            except BadReply as problem:
                request = _corrected(request, reply, context.harness[CORRECTION].format(problem=problem))
            else:
                journal.remember(key, answer)
                return answer
        return None

    async def _call_with_room(self, request: Request, context: CallContext) -> Reply:
        """Allow for a model that thinks aloud first, and more so on a retry, unless that overflows its window."""
        if not self.traits.answers_at_once:
            room = context.harness[ROOM_TO_THINK] * (len(request.messages) - 1)
            with suppress(ContextOverflow):
                return await self._call(request.model_copy(update={"max_tokens": request.max_tokens + room}), context)
        return await self._call(request, context)

    async def _call(self, request: Request, context: CallContext) -> Reply:
        async def act() -> Outcome:
            self._announce(context)
            await self._provider.start(context.report)
            reply = await self._provider.complete(request)
            return Outcome(reply.model_dump(mode="json", exclude={"usage"}), reply.usage)

        described = {"model": self.traits.spec, **request.model_dump(mode="json", exclude_defaults=True)}
        at_most = Usage(1, request.estimated_tokens, request.max_tokens)
        async with self._slots:
            return Reply(**await record(context, "model", described, act, idempotent=True, at_most=at_most))

    def _announce(self, context: CallContext) -> None:
        if self.traits.destination and context.run.state.run not in self._announced:
            self._announced.add(context.run.state.run)
            context.report(Notice(f"Sending the question and passages to {self.traits.destination}."))


def _read_verdict(reply: Reply, *, one_token: bool) -> dict[str, Any]:
    if one_token and reply.odds_of_yes is not None:
        return {"yes": reply.odds_of_yes}
    with suppress(BadReply):
        return {"yes": _odds(parse_verdict(reply.text), reply)}
    return {"yes": _odds(parse_json(reply.text, _VERDICT)["answer"] == "yes", reply)}


def _odds(said_yes: bool, reply: Reply) -> float:
    """The odds refine what the model said, and never overrule it."""
    odds = reply.odds_of_yes
    return odds if odds is not None and (odds >= 0.5) == said_yes else float(said_yes)


def _corrected(request: Request, reply: Reply, correction: str) -> Request:
    """At temperature 0 the same request gets the same reply, so the next try must differ."""
    said = Message(role="assistant", content=reply.text[-500:].strip() or "(nothing)")
    return request.model_copy(
        update={
            "messages": (*request.messages, said, Message(role="user", content=correction)),
            "max_tokens": request.max_tokens * (3 if reply.cut else 1),
        }
    )
