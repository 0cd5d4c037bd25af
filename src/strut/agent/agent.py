"""The agent loop: query the model and run its tool calls, until it gives an answer that is accepted."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from strut.agent import critic
from strut.agent.conversation import Conversation
from strut.agent.loop_detection import require_progress
from strut.agent.prompt.context_window import MAX_CONTEXT_TOKENS, ContextWindow
from strut.agent.prompt.initial_prompt import initial_prompt
from strut.agent.small_model.guards import GuardPolicy
from strut.agent.task import Task
from strut.agent.tool_caller import ToolCaller, ToolResult
from strut.agent.toolsets import Toolset, select_toolsets
from strut.agent.verify_command import VerifyCommand
from strut.base.config.harness import Entry
from strut.base.errors import ContextOverflow, UnusableReply
from strut.journal import CallContext
from strut.models.decisions import DecisionGateway
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.messages import Message, ToolCall
from strut.tool_gateway import ToolGateway
from strut.workspace import Workspace

STILL_FAILS = Entry("agent.check_still_fails", "You are not done: `{command}` fails.\n{result}")
NO_VISION = Entry(
    "agent.cannot_see", "Error: That is a picture, and no model here can see. Go on without it, or say so."
)
OBJECTION = Entry("agent.objection", "A reviewer says: {fault}\nMend that if it is so, and answer again.")
MAX_FAILED_CHECKS = Entry("agent.most_failed_checks", 3)


@dataclass(frozen=True)
class AgentRuntime:
    """What all the agents of a run share."""

    model: ModelGateway
    tools: ToolGateway
    toolsets: Mapping[str, Toolset]
    workspace: Workspace
    decisions: Callable[[], Awaitable[DecisionGateway]]


class Agent:
    def __init__(self, runtime: AgentRuntime, task: Task, context: CallContext) -> None:
        self._runtime = runtime
        self._task = task
        self._context = context
        self._conversation = Conversation(context)
        self._tools = ToolCaller(runtime.tools, runtime.toolsets, self._conversation, runtime.workspace, context)
        self._window = ContextWindow(self._conversation, runtime.workspace, task.role, context)
        self._check = VerifyCommand(task.verify, runtime.tools, runtime.workspace.root, context)

    async def run(self) -> str:
        """Do the task and return the answer. A resumed run continues from its conversation's last message."""
        conversation = self._conversation
        if not conversation.has_begun:
            await self._start()
        while True:
            for call in conversation.unanswered():
                await self._execute(call)
            last = conversation.messages[-1]
            if last.role == "assistant" and not last.tool_calls and await self._accept_answer():
                return last.content
            require_progress(conversation, self._context)
            conversation.add(conversation.with_unique_call_ids(await self._query()))

    async def _start(self) -> None:
        runtime, task = self._runtime, self._task
        prompt, hashes = await initial_prompt(task, self._check, runtime.workspace, with_code=True)
        opened = await select_toolsets(task.text, runtime.toolsets, await runtime.decisions(), self._context)
        for name, toolset in runtime.toolsets.items():
            if toolset.cue and toolset.cue.is_in(task.text):
                prompt += f"\n{self._context.harness[toolset.cue.hint]}"
                if name not in opened:
                    opened.append(name)
        self._conversation.add_user(prompt, opened=opened, hashes=hashes, whole=True)

    async def _query(self) -> Message:
        model, harness, policy = self._runtime.model, self._context.harness, await self._policy()
        tools = await self._tools.specs(policy.profile)
        window = policy.profile.window or harness[MAX_CONTEXT_TOKENS]
        # Most replies are short, so only a quarter of the window is kept free. A reply may use whatever else is.
        room = window - min(policy.profile.reply_tokens, window // 4)
        while True:
            self._window.fit(tools, room)
            try:
                reply = await model.chat(
                    self._window.messages(),
                    tools,
                    self._context,
                    max_tokens=min(policy.profile.reply_tokens, window - self._window.tokens(tools)),
                    must_act=policy.must_act,
                    resting=policy.blocked_tool,
                )
                break
            except ContextOverflow:
                room = self._window.tokens(tools) * 2 // 3
        if reply is None:
            raise UnusableReply(
                "The model gave no usable reply. Try again with `strut resume`, or with another --model."
            )
        return reply

    async def _execute(self, call: ToolCall) -> None:
        """Run a tool call and add its result. After an edit the check's result is added too, which saves a turn."""
        policy = await self._policy()
        if refusal := policy.refusal(self._tools.edited_file(call)):
            result = ToolResult(refusal, {"kind": "test_edit_refused"})
        else:
            result = await self._tools.call(call, policy.profile, repair_edits=policy.repairs_edits)
        if result.images and not await self._runtime.model.routing.can_see():
            result = ToolResult(self._context.harness[NO_VISION], {"kind": "tool_error"})
        content = result.content
        if result.changed_files and self._conversation.unanswered() == [call] and self._check.is_cheap:
            content += f"\n{await self._check.report_after_edit()}"
        message = Message(role="tool", content=content, answers=call, images=result.images)
        self._conversation.add(message, **result.facts)

    async def _accept_answer(self) -> bool:
        """Run the check, and the critic until it has objected once. If either rejects the answer, tell the model why."""
        runtime, task, context, conversation = self._runtime, self._task, self._context, self._conversation
        if task.verify and (output := await self._check.run()).exit_status:
            if conversation.count("check_failed") + 1 >= conversation.limit(MAX_FAILED_CHECKS):
                raise self._check.failure(output)
            text = context.harness[STILL_FAILS].format(command=task.verify, result=self._check.render(output))
            conversation.add_user(text, kind="check_failed")
            return False
        if not task.critic or conversation.count("objection"):
            return True
        fault = await critic.objection(task.text, runtime.model, await runtime.decisions(), context)
        if fault:
            conversation.add_user(context.harness[OBJECTION].format(fault=fault), kind="objection")
        return not fault

    async def _policy(self) -> GuardPolicy:
        """The guards for the model that now has the task, which changes if the task is escalated."""
        profile = await self._runtime.model.profile(self._context)
        return GuardPolicy(profile, self._task, self._conversation, self._check)
