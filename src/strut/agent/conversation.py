"""An agent's messages, read from the journal: those of the runs that this one continues, and then its own."""

from typing import Any

from strut.base.config.harness import Entry
from strut.base.safe_text import encodable
from strut.journal import CallContext
from strut.journal.events import Compacted, MessageAdded, MessageKind
from strut.models.llm.messages import Message, ToolCall

NOT_RUN = "[The run ended before this had a result. It may or may not have taken effect.]"


class Conversation:
    def __init__(self, context: CallContext) -> None:
        """A child agent has a separate conversation, which inherits nothing."""
        self._run, self._path, self._harness = context.run, context.path, context.harness
        earlier = [] if context.path else context.run.earlier
        self._inherited = [event for state in reversed(earlier) for event in state.messages()]
        self._inherited_compaction = next(filter(None, (state.compactions.get("") for state in earlier)), None)
        self.events = [*self._inherited, *self._run.state.messages(self._path)]
        self.messages = [Message.model_validate(event.message) for event in self.events]

    @property
    def has_begun(self) -> bool:
        return any(message.role == "user" for message in self.own_messages)

    @property
    def own_messages(self) -> list[Message]:
        """The messages of this run alone."""
        return self.messages[len(self._inherited) :]

    @property
    def turns(self) -> int:
        return sum(message.role == "assistant" for message in self.own_messages)

    def count(self, kind: MessageKind) -> int:
        return sum(event.kind == kind for event in self.events[len(self._inherited) :])

    def limit(self, entry: Entry[int]) -> int:
        """A run that ended and was resumed gets the allowance again. One that crashed has only what was left."""
        return self._harness[entry] * (1 + self._run.state.endings)

    @property
    def compaction(self) -> Compacted | None:
        return self._run.state.compactions.get(self._path) or self._inherited_compaction

    @property
    def hashes(self) -> dict[str, str]:
        """The hash of each file as the model last saw it."""
        return {name: digest for event in self.events for name, digest in event.hashes.items()}

    @property
    def files_seen(self) -> list[str]:
        """The latest last."""
        names = [name for event in self.events for name in (*event.excerpts, *event.hashes)]
        return list(dict.fromkeys(reversed(names)))[::-1]

    def has_seen_all_of(self, name: str) -> bool:
        known = [event.whole for event in self.events if name in event.hashes and event.whole is not None]
        return bool(known and known[-1])

    @property
    def opened(self) -> set[str]:
        return {toolset for event in self.events for toolset in event.opened}

    @property
    def notes_in_view(self) -> set[str]:
        """The files of notes for agents that the model has been shown since the history was last summarized."""
        start = self.compaction.messages if self.compaction else 0
        return {name for event in self.events[start:] for name in event.notes}

    @property
    def has_met_guard(self) -> bool:
        return any(event.met_guard for event in self.events)

    def unanswered(self) -> list[ToolCall]:
        answered = set[str]()
        for message in reversed(self.messages):
            if not message.answers:
                return [call for call in message.tool_calls if call.id not in answered]
            answered.add(message.answers.id)
        return []

    def with_unique_call_ids(self, reply: Message) -> Message:
        """A call's id names its step. The gateway sees only what is left after compaction, so its ids may repeat."""
        first = sum(len(message.tool_calls) for message in self.messages)
        return reply.but(tool_calls=tuple(call.but(id=f"call{n:05}") for n, call in enumerate(reply.tool_calls, first)))

    def add(self, message: Message, **facts: Any) -> None:
        """`facts` are further fields of `MessageAdded`."""
        message = message.but(content=encodable(message.content))
        event = MessageAdded(path=self._path, message=message.model_dump(mode="json", exclude_defaults=True), **facts)
        stored = self._run.emit(event)
        self.events.append(stored)
        self.messages.append(message if stored is event else Message.model_validate(stored.message))

    def add_user(self, text: str, **facts: Any) -> None:
        """Every call must have one result before the user speaks again, or a server refuses the conversation."""
        for call in self.unanswered():
            self.add(Message(role="tool", content=NOT_RUN, answers=call))
        self.add(Message(role="user", content=text), **facts)

    def conclude(self, answer: str) -> None:
        """End with an answer that code has put together, unless the model has answered."""
        if self.messages[-1].role != "assistant":
            self.add(Message(role="assistant", content=answer or "Done."))
