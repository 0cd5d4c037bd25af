"""A conversation: the messages of this run, after those of the runs that it continues. All are read from the journal."""

from typing import Any

from strut.base.safe_text import encodable
from strut.journal import CallContext
from strut.journal.events import Compacted, MessageAdded
from strut.models.llm.messages import Message, ToolCall

NOT_RUN = "[The run ended before this had a result. It may or may not have taken effect.]"


class Conversation:
    def __init__(self, context: CallContext) -> None:
        """A child agent's is its own, and continues none."""
        self._run, self._path = context.run, context.path
        earlier = [] if context.path else context.run.earlier
        self._inherited = [event for state in reversed(earlier) for event in state.messages()]
        self._inherited_compaction = next(filter(None, (state.compactions.get("") for state in earlier)), None)
        self.events = [*self._inherited, *self._run.state.messages(self._path)]
        self.messages = [Message.model_validate(event.message) for event in self.events]

    @property
    def has_begun(self) -> bool:
        return any(message.role == "user" for message in self.own)

    @property
    def own(self) -> list[Message]:
        """This run's."""
        return self.messages[len(self._inherited) :]

    @property
    def compaction(self) -> Compacted | None:
        return self._run.state.compactions.get(self._path) or self._inherited_compaction

    @property
    def hashes(self) -> dict[str, str]:
        """Of each file as the model last saw it."""
        return {name: digest for event in self.events for name, digest in event.hashes.items()}

    def has_seen_all_of(self, name: str) -> bool:
        return next(
            (event.whole for event in reversed(self.events) if name in event.hashes and event.whole is not None), False
        )

    @property
    def opened(self) -> set[str]:
        return {domain for event in self.events for domain in event.opened}

    def unanswered(self) -> list[ToolCall]:
        answered = set[str]()
        for message in reversed(self.messages):
            if not message.answers:
                return [call for call in message.tool_calls if call.id not in answered]
            answered.add(message.answers.id)
        return []

    def with_own_ids(self, reply: Message) -> Message:
        """A call's id names its step. The gateway sees only what is left after compaction, and would give one twice."""
        first = sum(len(message.tool_calls) for message in self.messages)
        return reply.but(tool_calls=tuple(call.but(id=f"call{n:05}") for n, call in enumerate(reply.tool_calls, first)))

    def add(self, message: Message, **remembered: Any) -> None:
        message = message.but(content=encodable(message.content))
        event = MessageAdded(
            path=self._path, message=message.model_dump(mode="json", exclude_defaults=True), **remembered
        )
        stored = self._run.emit(event)
        self.events.append(stored)
        self.messages.append(message if stored is event else Message.model_validate(stored.message))

    def say(self, text: str, **remembered: Any) -> None:
        """Every call must have one result before the user speaks again, or a server refuses the conversation."""
        for call in self.unanswered():
            self.add(Message(role="tool", content=NOT_RUN, answers=call))
        self.add(Message(role="user", content=text), **remembered)

    def conclude(self, answer: str) -> None:
        """With an answer that code has put together."""
        if self.messages[-1].role != "assistant":
            self.add(Message(role="assistant", content=answer or "Done."))
