"""Turn a run's states into the protocol's updates. A live run and a replayed one go through the same code."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from acp import schema

from strut.acp import markdown, tool_calls
from strut.agent import Outcome
from strut.agent.task_list import Todo, task_list
from strut.answering.answer import Answer
from strut.base.progress import Draft
from strut.base.safe_text import one_line
from strut.journal import RunState, StepState
from strut.journal.events import CallStarted, MessageAdded
from strut.presentation.plan_outline import outline_with_rounds
from strut.presentation.results import result_of

Update = (
    schema.UserMessageChunk
    | schema.AgentMessageChunk
    | schema.AgentThoughtChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.AgentPlanUpdate
    | schema.AvailableCommandsUpdate
    | schema.CurrentModeUpdate
    | schema.ConfigOptionUpdate
    | schema.SessionInfoUpdate
)

_PLAN_STATUS: dict[str, Literal["in_progress", "completed"]] = {
    "running": "in_progress",
    "in_progress": "in_progress",
    "completed": "completed",
    "done": "completed",
}
_NOT_SHOWN = {Todo.name, "research"}
"""The plan shows what these do."""
_SUBJECTS = ("query", "question", "text", "document", "task", "command", "path", "criterion")


def message(text: str) -> schema.AgentMessageChunk:
    """A whole paragraph, since an editor joins the chunks that follow each other."""
    return schema.AgentMessageChunk(content=schema.TextContentBlock(text=f"{text}\n\n"))


def thought(text: str) -> schema.AgentThoughtChunk:
    return schema.AgentThoughtChunk(content=schema.TextContentBlock(text=f"{text}\n\n"))


def user_message(text: str) -> schema.UserMessageChunk:
    return schema.UserMessageChunk(content=schema.TextContentBlock(text=text))


class RunUpdates:
    """Remembers what the editor has been told of one run."""

    def __init__(self, root: Path, state: RunState) -> None:
        """If `state` is that of a run which is being resumed, what it already holds is not told again."""
        self.state = state
        self._root = root
        self._prefix = f"{state.run}/{state.length}/"
        self._messages_told = {path: len(events) for path, events in state.conversations.items()}
        self._steps_told = dict(state.steps.items())
        self._open: dict[str, bool] = {}
        """The paths of the tool calls that have not ended, and whether an agent's message will end each."""
        self._starts: dict[str, schema.ToolCallStart] = {}
        self._plan: list[schema.PlanEntry] = []
        self._streamed = ""

    def open_call(self, path: str) -> schema.ToolCallStart | None:
        return self._starts[path] if path in self._open else None

    def advance(self, state: RunState) -> Iterator[Update]:
        before, self.state = self.state, state
        if state.conversations is not before.conversations:
            for path, events in state.conversations.items():
                told, self._messages_told[path] = self._messages_told.get(path, 0), len(events)
                for event in list(events)[told:] if len(events) > told else ():
                    yield from self._of_message(path, event)
        if state.steps is not before.steps:
            for path in sorted({*before.running, *state.running}):
                if (step := state.steps[path]) != self._steps_told.get(path):
                    self._steps_told[path] = step
                    yield from self._of_step(path, step)
        if state.steps is not before.steps or state.plans is not before.plans:
            yield from self._of_plan()

    def draft(self, draft: Draft) -> Iterator[Update]:
        """The agent's reply, a paragraph at a time. A question's draft is not sent, since it has not been checked."""
        if draft.step or not self._is_agent_replying():
            return
        text = draft.text.lstrip()
        if text.startswith("THOUGHT: "):
            text = text.partition("\nACTION: answer\n")[2]
        paragraphs = "" if text.startswith(("{", "<", "```")) else text.rpartition("\n\n")[0]
        if (shown := markdown.inert(paragraphs).rstrip()).startswith(self._streamed) and shown != self._streamed:
            yield schema.AgentMessageChunk(content=schema.TextContentBlock(text=shown[len(self._streamed) :]))
            self._streamed = shown

    def closing(self) -> Iterator[Update]:
        """Once the run has ended, or its process has."""
        for path in self._open:
            yield schema.ToolCallProgress(tool_call_id=self._prefix + path, status="failed")
        self._open = {}
        yield from self._reply("")
        is_complete = self.state.status == "completed"
        match result := result_of(self.state):
            case Answer():
                text = markdown.of_answer(result, self._root) if is_complete or result.rows else ""
            case Outcome():
                text = markdown.of_outcome(result)
            case _:
                text = markdown.of_undo(result) if is_complete else ""
        yield from [message(text)] if text else []

    def _of_message(self, agent: str, event: MessageAdded) -> Iterator[Update]:
        said = event.message.get("content", "")
        if event.message["role"] == "assistant":
            if not agent:
                yield from self._reply(said)
            for call in event.message.get("tool_calls", ()):
                if call["name"] not in _NOT_SHOWN:
                    path = f"{agent}/{call['id']}".lstrip("/")
                    yield self._start(path, call["name"], call["arguments"], is_an_agents=True)
        elif (call := event.message.get("answers")) and (path := f"{agent}/{call['id']}".lstrip("/")) in self._open:
            del self._open[path]
            has_failed, output = event.kind in {"tool_error", "test_edit_refused"}, self.state.output(path) or {}
            said = "" if call["name"] == "read_file" and not has_failed else said
            yield tool_calls.ended(self._prefix + path, output, said, self._root, has_failed=has_failed)

    def _start(self, path: str, tool: str, arguments: Mapping[str, Any], *, is_an_agents: bool) -> schema.ToolCallStart:
        start = tool_calls.started(self._prefix + path, tool, arguments, self._root)
        self._open[path], self._starts[path] = is_an_agents, start
        return start

    def _reply(self, text: str) -> Iterator[Update]:
        """The rest of it. If the model's call was tried again, it may not begin with what was sent."""
        shown, streamed, self._streamed = markdown.inert(text.strip()), self._streamed, ""
        if shown or streamed:
            yield message(shown.removeprefix(streamed) if shown.startswith(streamed) else f"\n\n{shown}")

    def _of_step(self, path: str, step: StepState) -> Iterator[Update]:
        call_id = self._prefix + path
        if step.tool in _NOT_SHOWN or any(part.startswith("trial-") for part in path.split("/")):
            return
        if step.status == "running":
            if path not in self._starts:
                # A resumed run begins with the call that its agent had already made.
                call = self._agents_call(path)
                arguments = call["arguments"] if call else self._arguments(path)
                yield self._start(path, step.tool, arguments, is_an_agents=bool(call))
            self._open.setdefault(path, False)
            yield schema.ToolCallProgress(tool_call_id=call_id, status="in_progress")
        elif self._open.get(path) is False:
            del self._open[path]
            output = step.output or {}
            said = step.failure.message if step.failure else tool_calls.summary(output)
            yield tool_calls.ended(call_id, output, said, self._root, has_failed=step.status != "completed")

    def _agents_call(self, path: str) -> Mapping[str, Any] | None:
        agent, _, name = path.rpartition("/")
        calls = (call for event in self.state.messages(agent) for call in event.message.get("tool_calls", ()))
        return next((call for call in calls if call["id"] == name), None)

    def _arguments(self, path: str) -> Mapping[str, Any]:
        """The one that says what a plan's step is about, or the command of a check."""
        parent, _, name = path.rpartition("/")
        if name.startswith("verify-") and not parent:
            return {"command": self.state.start.request.get("verify", "")}
        adopted = self.state.plans.get(parent)
        for step in adopted.plan["steps"] if adopted else ():
            for key in (key for key in _SUBJECTS if step["id"] == name and key in step["args"]):
                value = step["args"][key]
                if adopted and isinstance(value, str) and value.startswith("$"):
                    value = adopted.bindings.get(value[1:])
                if value:
                    return {key: value}
        return {}

    def _of_plan(self) -> Iterator[Update]:
        """The steps of the run's plan, or the agent's own list."""
        steps = [(item.text, str(item.status)) for item in task_list([self.state])] or [
            (": ".join(filter(None, [node.tool, node.about])), node.status)
            for node in outline_with_rounds(self.state, self.state.at)
        ]
        entries = [
            schema.PlanEntry(content=one_line(text), priority="medium", status=_PLAN_STATUS.get(status, "pending"))
            for text, status in steps
        ]
        if entries != self._plan:
            self._plan = entries
            yield schema.AgentPlanUpdate(entries=entries)

    def _is_agent_replying(self) -> bool:
        """The agent also has the model write summaries, and those calls have no tools."""
        return any(
            name.startswith(":") and isinstance(call, CallStarted) and "tools" in call.request
            for name, call in self.state.calls.items()
        )
