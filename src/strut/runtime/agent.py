"""One task, from the user's words to a checked answer."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from pydantic import Field

from strut.base.data import Data
from strut.base.errors import BudgetExhausted, ContextOverflow, ModelError
from strut.base.harness import Entry
from strut.base.text import encodable, one_line, only_if
from strut.journal import CallContext
from strut.models.decisions import DecisionGateway, pick_domains
from strut.models.gateway import ModelGateway
from strut.runtime import loops, review
from strut.runtime.context import MOST_TOKENS, Context
from strut.runtime.conversation import Conversation
from strut.runtime.toolbox import Domain, Toolbox
from strut.tool_gateway import ToolGateway
from strut.workspace import Survey, Workspace

FILES = Entry("agent.files", "The project's files: {files}")
FAILS = Entry("agent.check_fails_at_first", "`{command}` must pass when you are done. Now it gives:\n{result}")
PASSES = Entry("agent.check_passes_at_first", "`{command}` passes now, and must still pass when you are done.")
STILL_FAILS = Entry("agent.check_still_fails", "You are not done: `{command}` fails.\n{result}")
OBJECTION = Entry("agent.objection", "A reviewer says: {fault}\nMend that if it is so, and answer again.")
LOOPING = Entry("agent.looping", "You keep making the same calls, with the same results. Do something else, or answer.")
TURNS = Entry("agent.most_turns", 100)
CHECKS = Entry("agent.most_failed_checks", 3)
REPLY_TOKENS = Entry("agent.tokens_in_a_reply", 4000)
FILES_NAMED = Entry("agent.files_named_at_first", 30)


class Task(Data):
    """What the user asked for, as the journal keeps it."""

    text: str = Field(pattern=r"\S", max_length=100_000)
    strategy: str = "react"
    verify: str = ""
    critic: bool = False
    follows: str | None = None
    changed_before: list[str] = []
    """By the earlier runs of its conversation."""


@dataclass(frozen=True)
class AgentRuntime:
    model: ModelGateway
    tools: ToolGateway
    domains: Mapping[str, Domain]
    workspace: Workspace
    decisions: DecisionGateway

    async def run(self, task: Task, strategy: "Strategy", context: CallContext) -> None:
        """Starts, or goes on from the conversation's last message."""
        await strategy(Agent(self, task, context))


class Agent:
    """What a strategy has to work with."""

    def __init__(self, runtime: AgentRuntime, task: Task, context: CallContext) -> None:
        self._runtime = runtime
        self._task = task
        self._call = context
        self.conversation = Conversation(context.run)
        self.toolbox = Toolbox(runtime.tools, runtime.domains, self.conversation, runtime.workspace, context)
        self._context = Context(self.conversation, runtime.workspace, context)
        self._turns = self._failed_checks = 0

    @property
    def has_answered(self) -> bool:
        last = self.conversation.messages[-1]
        return last.role == "assistant" and not last.tool_calls

    async def begin(self) -> None:
        """Put the task to the model, with the project's files and how its check stands."""
        task, runtime, harness = self._task, self._runtime, self._call.harness
        if any(message.role == "user" for message in self.conversation.own):
            return
        parts = [task.text]
        if not task.follows:
            parts.append(harness[FILES].format(files=await self._call.blocking(lambda report: self._files())))
        if task.verify:
            output, result = await review.verify(task.verify, runtime.tools, self._call)
            review.require_runnable(task.verify, output)
            parts.append(harness[FAILS if output.exit_status else PASSES].format(command=task.verify, result=result))
        needs = {name: harness[domain.needed_for] for name, domain in runtime.domains.items()}
        self.conversation.say(
            "\n\n".join(parts), opened=await pick_domains(runtime.decisions, task.text, needs, self._call)
        )

    async def think(self) -> None:
        """Add the model's next message."""
        self._mind_progress()
        model, tools = self._runtime.model, self.toolbox.specs()
        window = (await model.traits(self._call)).window or self._call.harness[MOST_TOKENS]
        reply_tokens = min(self._call.harness[REPLY_TOKENS], window // 4)
        room = window - reply_tokens
        while True:
            self._context.fit(tools, room)
            try:
                reply = await model.chat(self._context.messages(), tools, self._call, max_tokens=reply_tokens)
                break
            except ContextOverflow:
                room = self._context.tokens(tools) * 2 // 3
        if reply is None:
            raise ModelError("The model gave no usable reply. Try again with `strut resume`, or with another --model.")
        self.conversation.add(reply)

    async def is_accepted(self) -> bool:
        """If not, the model has been told why."""
        task, harness = self._task, self._call.harness
        if task.verify:
            output, result = await review.verify(task.verify, self._runtime.tools, self._call)
            if output.exit_status:
                self.conversation.say(harness[STILL_FAILS].format(command=task.verify, result=result))
                self._failed_checks += 1
                if self._failed_checks >= harness[CHECKS]:
                    raise review.Unverified(f"`{task.verify}` still fails: {one_line(output.output)[-200:]}")
                return False
        if task.critic and (fault := await self._objection()):
            self.conversation.say(harness[OBJECTION].format(fault=fault))
            return False
        return True

    def _files(self) -> str:
        files, most = (
            sorted(Survey.of(self._runtime.workspace.root).files, key=lambda name: (name.count("/"), name)),
            self._call.harness[FILES_NAMED],
        )
        return encodable(", ".join([*files[:most], *only_if(len(files) > most, "and more")])) or "none"

    async def _objection(self) -> str:
        """The critic is heard once."""
        opening = self._call.harness[OBJECTION].partition("{")[0]
        diff = "\n".join(event.diff for event in self._call.run.state.messages if event.diff)
        if not diff or any(
            message.role == "user" and message.content.startswith(opening) for message in self.conversation.own
        ):
            return ""
        return await review.objection(
            self._task.text, diff, self._runtime.model, self._runtime.decisions, self._call.within("critic")
        )

    def _mind_progress(self) -> None:
        """One warning, and then the end. A resumed run has its turns afresh."""
        self._turns += 1
        if self._turns > self._call.harness[TURNS]:
            raise BudgetExhausted(f"The agent has taken {self._turns - 1} turns. Let it go on with `strut resume`.")
        rounds = loops.rounds(self.conversation.own) if self.conversation.messages[-1].answers else 0
        if rounds >= loops.ROUNDS:
            self.conversation.say(self._call.harness[LOOPING])
        if rounds > loops.ROUNDS:
            raise loops.Stuck("The agent was stopped: it kept making the same calls, with the same results.")


Strategy = Callable[[Agent], Awaitable[None]]
