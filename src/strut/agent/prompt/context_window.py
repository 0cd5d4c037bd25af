"""Fit a conversation into the model's context window, after instructions that never change.

Each request extends the one before, so that a server's prompt cache holds. Only compaction breaks that. Its summary
needs no model, so it works however far the history has outgrown the window.
"""

from collections.abc import Sequence

from strut.agent.conversation import Conversation
from strut.agent.prompt.history_summary import LINE_LENGTH, summary, written_notes
from strut.agent.task_list import as_lines, task_list
from strut.base.config.harness import Entry
from strut.base.errors import ContextOverflow
from strut.base.progress import Notice
from strut.base.safe_text import only_if
from strut.journal import CallContext
from strut.journal.events import Compacted
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.messages import Message, Request, ToolSpec

EARLIER = Entry("agent.earlier", "The conversation so far is too long to show. In short:\n{account}")
MAX_CONTEXT_TOKENS = Entry("agent.most_tokens_of_context", 160_000)
UNKNOWN_WINDOW = 60_000
MOST_SUMMARY_CHARACTERS = 40_000
NOTES = "Your notes:\n"
MOST_FILES_NAMED = 50


class ContextWindow:
    def __init__(
        self, system: str, conversation: Conversation, summary_writer: ModelGateway | None, context: CallContext
    ) -> None:
        self._system = Message(role="system", content=system)
        self._conversation = conversation
        self._writer = summary_writer
        self._context = context

    def messages(self) -> list[Message]:
        history, compaction = self._conversation.messages, self._conversation.compaction
        if compaction is None:
            return [self._system, *history]
        account = Message(role="user", content=self._context.harness[EARLIER].format(account=compaction.account))
        return [self._system, account, *history[compaction.messages :]]

    def tokens(self, tools: Sequence[ToolSpec]) -> int:
        return Request(messages=tuple(self.messages()), tools=tuple(tools), max_tokens=0).estimated_tokens

    async def fit(self, tools: Sequence[ToolSpec], room: int) -> None:
        """If the request would pass `room` tokens, keep the latest messages in half of it, and summarize the others."""
        room = min(room, self._context.harness[MAX_CONTEXT_TOKENS])
        if self.tokens(tools) <= room:
            return
        history, before = self._conversation.messages, self._conversation.compaction
        free = room - Request(messages=(self._system,), tools=tuple(tools), max_tokens=0).estimated_tokens
        first = before.messages if before else 0
        start, used = len(history), 0
        for at in reversed(range(first + 1, len(history))):
            used += Request(messages=(history[at],), max_tokens=0).estimated_tokens
            if used > free // 2:
                break
            # A tool result must not be sent without its call.
            start = at if history[at].role == "assistant" else start
        notes = ""
        if self._writer and start > first and free >= LINE_LENGTH:
            earlier = before.account if before else ""
            notes = await written_notes(earlier, history[first:start], free, self._writer, self._context)
        notes = notes or (before.account.partition(NOTES)[2] if before and start > first else "")
        kept = [*self._state(), notes and NOTES + notes]
        account = summary(history[:start], kept, min(free, MOST_SUMMARY_CHARACTERS))
        compacted = Compacted(path=self._context.path, messages=start, account=account)
        if free < LINE_LENGTH or compacted == before:
            raise ContextOverflow(
                "The model's window is too small for the task. Raise the `window` setting, or shorten the task."
            )
        self._context.run.emit(compacted)
        self._context.report(
            Notice(f"The conversation outgrew the model's window, so its first {start} messages are now summarized.")
        )

    def _state(self) -> list[str]:
        run, path = self._context.run, self._context.path
        states = [run.state, *([] if path else run.earlier)]
        files = list(dict.fromkeys(name for state in states for name in state.changed_files(path)))[:MOST_FILES_NAMED]
        items = task_list(states, path)
        changed = only_if(files, f"You have changed: {', '.join(files)}")
        return [*changed, *only_if(items, f"Your task list:\n{as_lines(items)}")]
