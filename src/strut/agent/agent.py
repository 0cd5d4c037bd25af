"""One task, from the user's words to a checked answer."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from strut.agent import critic, loop_detection
from strut.agent.conversation import Conversation
from strut.agent.prompt.context_window import MOST_TOKENS, ContextWindow
from strut.agent.prompt.initial_prompt import opening
from strut.agent.task import Task
from strut.agent.tool_caller import ToolCaller, ToolResult
from strut.agent.toolsets import Toolset, domains_for
from strut.agent.verify_command import VerifyCommand
from strut.base.errors import BudgetExhausted, ContextOverflow, UnusableReply
from strut.base.harness import Entry
from strut.journal import CallContext
from strut.models.decisions import DecisionGateway
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.messages import Message, ToolCall
from strut.tool_gateway import ToolGateway
from strut.tools.edit_files import EditFile
from strut.workspace import Workspace
from strut.workspace.path_rules import is_test

NOW_PASSES = Entry("agent.check_passes_after_edit", "`{command}` now passes. If all of the task is done, answer.")
NOW_FAILS = Entry("agent.check_fails_after_edit", "`{command}` now gives:\n{result}")
FAILS_AS_BEFORE = Entry("agent.check_fails_as_before", "`{command}` still fails as it did before.")
STILL_FAILS = Entry("agent.check_still_fails", "You are not done: `{command}` fails.\n{result}")
NOT_THE_TEST = Entry(
    "agent.not_the_test", "Error: That is a test, and it says what is wanted. Change the code that it tests instead."
)
BLIND = Entry("agent.cannot_see", "Error: That is a picture, and no model here can see. Go on without it, or say so.")
OBJECTION = Entry("agent.objection", "A reviewer says: {fault}\nMend that if it is so, and answer again.")
LOOPING = Entry("agent.looping", "You keep making the same calls, with the same results. Do something else, or answer.")
TURNS = Entry("agent.most_turns", 100)
TRIES = Entry("agent.turns_before_giving_up", 8)
CHECKS = Entry("agent.most_failed_checks", 3)
REPLY_TOKENS = Entry("agent.tokens_in_a_reply", 4000)


@dataclass(frozen=True)
class AgentRuntime:
    """What all the agents of a run share."""

    model: ModelGateway
    tools: ToolGateway
    domains: Mapping[str, Toolset]
    workspace: Workspace
    decisions: Callable[[], Awaitable[DecisionGateway]]


class Agent:
    """What a strategy has to work with. It starts, or goes on from its conversation's last message."""

    def __init__(self, runtime: AgentRuntime, task: Task, context: CallContext) -> None:
        self._runtime = runtime
        self._task = task
        self._call = context
        self.conversation = Conversation(context)
        self._toolbox = ToolCaller(runtime.tools, runtime.domains, self.conversation, runtime.workspace, context)
        self._context = ContextWindow(self.conversation, runtime.workspace, task.role, context)
        self._check = VerifyCommand(task.verify, runtime.tools, runtime.workspace.root, context)

    @property
    def has_answered(self) -> bool:
        last = self.conversation.messages[-1]
        return last.role == "assistant" and not last.tool_calls

    async def begin(self) -> None:
        if self.conversation.has_begun:
            return
        first = await opening(self._task, self._check, self._runtime.workspace, with_code=True)
        opened = await domains_for(self._task.text, self._runtime.domains, await self._runtime.decisions(), self._call)
        cued = {
            name: own.cue for name, own in self._runtime.domains.items() if own.cue and own.cue.is_in(self._task.text)
        }
        opened += [name for name in cued if name not in opened]
        first.text += "".join(f"\n{self._call.harness[cue.hint]}" for cue in cued.values())
        self.conversation.say(first.text, opened=opened, hashes=first.hashes, whole=True)

    async def think(self) -> None:
        """Add the model's next message."""
        self._mind_progress()
        model, tools = self._runtime.model, await self._toolbox.specs()
        window = (await model.profile(self._call)).window or self._call.harness[MOST_TOKENS]
        reply_tokens = min(self._call.harness[REPLY_TOKENS], window // 4)
        room = window - reply_tokens
        while True:
            self._context.fit(tools, room)
            try:
                reply = await model.chat(
                    self._context.messages(),
                    tools,
                    self._call,
                    max_tokens=reply_tokens,
                    must_act=self._must_act,
                    resting=self._resting,
                )
                break
            except ContextOverflow:
                room = self._context.tokens(tools) * 2 // 3
        if reply is None:
            raise UnusableReply(
                "The model gave no usable reply. Try again with `strut resume`, or with another --model."
            )
        self.conversation.add(self.conversation.with_own_ids(reply))

    async def act(self, call: ToolCall) -> None:
        """Make the call, and add its one result. After an edit that says how the check stands, which saves a turn."""
        is_small = (await self._runtime.model.profile(self._call)).small
        if is_small and self._would_bend_a_test(call):
            self.conversation.add(Message(role="tool", content=self._call.harness[NOT_THE_TEST], answers=call))
            return
        result = await self._toolbox.call(call, careful=is_small)
        if result.images and not await self._runtime.model.routing.can_see():
            result = ToolResult(self._call.harness[BLIND])
        content, is_last = result.content, self.conversation.unanswered() == [call]
        if result.changed_files and is_last and self._check.is_cheap:
            content = f"{content}\n{await self._check_again()}"
        self.conversation.add(
            Message(role="tool", content=content, answers=call, images=result.images), **result.remembered
        )

    async def is_accepted(self) -> bool:
        """If not, the model has been told why."""
        task, harness = self._task, self._call.harness
        if task.verify and (output := await self._check.run()).exit_status:
            if self._times_told(STILL_FAILS) + 1 >= self._allowed(CHECKS):
                raise self._check.failure(output)
            self.conversation.say(harness[STILL_FAILS].format(command=task.verify, result=self._check.shown(output)))
            return False
        if task.critic and (fault := await self._objection()):
            self.conversation.say(harness[OBJECTION].format(fault=fault))
            return False
        return True

    @property
    def _must_act(self) -> bool:
        """A small model would rather describe a change than make it. It may give up once it has tried a while."""
        is_early = sum(each.role == "assistant" for each in self.conversation.own) < self._call.harness[TRIES]
        return bool(is_early and self._check.is_cheap and (latest := self._check.latest) and latest.exit_status)

    @property
    def _resting(self) -> str:
        """A small model would send an edit that was refused again, word for word. It is to read or write first."""
        last = self.conversation.messages[-1]
        was_refused = last.content.startswith("Error: ") and last.content != self._call.harness[NOT_THE_TEST]
        return EditFile.name if was_refused and last.answers and last.answers.name == EditFile.name else ""

    def _would_bend_a_test(self, call: ToolCall) -> bool:
        """A small model likes to make a failing test agree with the code. If it insists, it may, and that is flagged."""
        name, latest, harness = self._toolbox.edited_by(call), self._check.latest, self._call.harness
        if not (name and is_test(name) and latest and latest.exit_status):
            return False
        file, told = self._runtime.workspace.root / name, [each.content for each in self.conversation.own]
        is_own = name in self._call.run.state.changed_files()
        return (
            file.exists() and not is_own and file.name not in self._task.text and told.count(harness[NOT_THE_TEST]) < 2
        )

    async def _check_again(self) -> str:
        before, output = self._check.latest, await self._check.run()
        is_same = (
            before
            and before.exit_status
            and loop_detection.strip_durations(before.output) == loop_detection.strip_durations(output.output)
        )
        said = NOW_PASSES if not output.exit_status else FAILS_AS_BEFORE if is_same else NOW_FAILS
        return self._call.harness[said].format(command=self._task.verify, result=self._check.shown(output))

    async def _objection(self) -> str:
        """The critic is heard once."""
        if self._times_told(OBJECTION):
            return ""
        return await critic.objection(self._task.text, self._runtime.model, await self._runtime.decisions(), self._call)

    def _mind_progress(self) -> None:
        """One warning, and then the end."""
        own = self.conversation.own
        if (turns := sum(message.role == "assistant" for message in own)) >= self._allowed(TURNS):
            raise BudgetExhausted(f"The agent has taken {turns} turns. Let it go on with `strut resume`.")
        most = loop_detection.ROUNDS + self._call.run.state.endings
        rounds = loop_detection.rounds(own, most + 1) if own[-1].answers else 0
        if rounds > most:
            raise loop_detection.Stuck("The agent was stopped: it kept making the same calls, with the same results.")
        if rounds >= loop_detection.ROUNDS:
            self.conversation.say(self._call.harness[LOOPING])

    def _allowed(self, limit: Entry[int]) -> int:
        """A run that ended and was resumed has as many again. One that crashed has only what was left."""
        return self._call.harness[limit] * (1 + self._call.run.state.endings)

    def _times_told(self, words: Entry[str]) -> int:
        start = self._call.harness[words].partition("{")[0]
        return sum(each.role == "user" and each.content.startswith(start) for each in self.conversation.own[1:])
