"""The agent loop: query the model and run its tool calls, until it gives an answer that is accepted."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from strut.agent import critic
from strut.agent.conversation import Conversation
from strut.agent.loop_detection import require_progress
from strut.agent.prompt.context_window import UNKNOWN_WINDOW, ContextWindow
from strut.agent.prompt.first_request import FEWEST_TOKENS_FOR_THE_TASK, FirstRequest
from strut.agent.prompt.instructions import system_text
from strut.agent.prompt.project_notes import FEWEST_CHARACTERS, ProjectNotes
from strut.agent.prompt.user_messages import UserMessages
from strut.agent.skills import LoadSkill, Skill, catalog
from strut.agent.small_model.guards import GuardPolicy
from strut.agent.small_model.repair import Repair
from strut.agent.task import Task
from strut.agent.task_list import Todo
from strut.agent.tool_caller import ToolCaller, ToolResult
from strut.agent.toolsets import Toolset, select_toolsets
from strut.agent.verify_command import VerifyCommand
from strut.base.config.harness import Entry
from strut.base.errors import ContextOverflow, NotApproved, Refused, UnusableReply
from strut.base.progress import Notice
from strut.journal import CallContext
from strut.models.decisions import DecisionGateway
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.messages import Message, ToolCall, ToolSpec
from strut.tool_gateway import ToolGateway
from strut.tools.edit_files import EditFile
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
    skills: Mapping[str, Skill]


class Agent:
    def __init__(self, runtime: AgentRuntime, task: Task, context: CallContext) -> None:
        self._runtime = runtime
        self._task = task
        self._context = context
        self._conversation = Conversation(context)
        self._tools = ToolCaller(runtime.tools, runtime.toolsets, self._conversation, runtime.workspace, context)
        self._check = VerifyCommand(task.verify, runtime.tools, runtime.workspace.root, context, runtime.model)
        self._system_texts: dict[bool, str] = {}

    async def run(self) -> str:
        """Do the task and return the answer. A resumed run continues from its conversation's last message."""
        conversation = self._conversation
        if not conversation.has_begun:
            await self._start()
        while True:
            for call in conversation.unanswered():
                await self._execute(call)
            last = conversation.messages[-1]
            is_answer = last.role == "assistant" and not last.tool_calls
            if is_answer and not self._is_steered and await self._accept_answer() and not self._is_steered:
                return last.content
            await (await self._user()).add_steering()
            require_progress(conversation, self._context)
            self._tools.tell_of_ended_processes()
            conversation.add(conversation.with_unique_call_ids(await self._found_fix() or await self._query()))

    @property
    def _is_steered(self) -> bool:
        return bool(self._context.run.state.unheard(self._context.path))

    async def _start(self) -> None:
        runtime, text = self._runtime, self._task.text
        opened = await select_toolsets(text, runtime.toolsets, await runtime.decisions(), self._context)
        cues = {name: own.cue for name, own in runtime.toolsets.items() if own.cue and own.cue.is_in(text)}
        hints = [self._context.harness[cue.hint] for cue in cues.values()]
        opened += [name for name in cues if name not in opened]
        policy, user = await self._policy(), await self._user(at_first=True)
        while True:
            self._tools.open_at_first(opened)
            system, tools = await self._system_text(policy), await self._tool_specs(policy)
            tokens = self._first_request(policy).room_for_the_task(system, tools)
            if tokens >= FEWEST_TOKENS_FOR_THE_TASK or not (guessed := [name for name in opened if name not in cues]):
                break
            opened.remove(guessed[-1])  # The model can still open it.
        is_new = not (self._context.path or self._task.follows)
        if is_new and policy.starts_briefly and (name := user.notes.shortened_root()):
            shown = f"the first {user.notes.characters:,} characters of {name}"
            self._context.report(Notice(f"This model is given {shown}, and can read the rest."))
        await user.add_task(hints, opened, tokens)

    async def _found_fix(self) -> Message | None:
        if not (await self._policy()).searches_for_a_fix:
            return None
        with suppress(Refused, NotApproved):  # A rule of the user's may forbid a trial.
            return await Repair(self._task.text, self._check, self._runtime.model, self._runtime.workspace).find()
        return None

    async def _tool_specs(self, policy: GuardPolicy) -> list[ToolSpec]:
        tools = await self._tools.specs(policy.profile)
        return [tool for tool in tools if policy.works_at_length or tool.name != Todo.name]

    async def _query(self) -> Message:
        model, policy = self._runtime.model, await self._policy()
        tools = await self._tool_specs(policy)
        copies = {"old": policy.copyable(self._runtime.workspace)}
        tools = [tool.but(copies=copies) if tool.name == EditFile.name else tool for tool in tools]
        writer = model if policy.works_at_length else None
        context_window = ContextWindow(await self._system_text(policy), self._conversation, writer, self._context)
        window = policy.profile.window or UNKNOWN_WINDOW
        # Most replies are short, so only a quarter of the window is kept free. A reply may use whatever else is.
        room = window - min(policy.profile.reply_tokens, window // 4)
        while True:
            await context_window.fit(tools, room)
            try:
                reply = await model.chat(
                    context_window.messages(),
                    tools,
                    self._context,
                    max_tokens=min(policy.profile.reply_tokens, window - context_window.tokens(tools)),
                    must_act=policy.must_act,
                    resting=policy.blocked_tool,
                )
                break
            except ContextOverflow:
                room = context_window.tokens(tools) * 2 // 3
        if reply is None:
            raise UnusableReply(
                "The model gave no usable reply. Try again with `strut resume`, or with another --model."
            )
        return reply

    async def _system_text(self, policy: GuardPolicy) -> str:
        """Read once, so that an edit of the project's notes does not spoil the prompt cache."""
        harness, is_fuller = self._context.harness, policy.works_at_length
        if is_fuller not in self._system_texts:
            has_skills = self._context.offered is None or LoadSkill.name in self._context.offered
            room = self._first_request(policy).skills_characters
            skills = catalog(self._runtime.skills if has_skills else {}, room, harness)
            notes = (await self._user(at_first=True)).notes.of_the_root()
            self._system_texts[is_fuller] = system_text(harness, self._task.role, notes, skills, is_fuller=is_fuller)
        return self._system_texts[is_fuller]

    async def _execute(self, call: ToolCall) -> None:
        """Run a tool call and add its result. After an edit the check's result is added too, which saves a turn."""
        policy, context = await self._policy(), self._context
        if refusal := policy.refusal(self._tools.edited_file(call)):
            result = ToolResult(refusal, {"kind": "test_edit_refused"})
        else:
            result = await self._tools.call(call, policy.profile, repair_edits=policy.repairs_edits)
        if result.images and not await self._runtime.model.routing.can_see():
            result = ToolResult(context.harness[NO_VISION], {"kind": "tool_error"})
        content = result.content
        if result.changed_files and self._conversation.unanswered() == [call] and self._check.runs_after_edits:
            content += f"\n{await self._check.report_after_edit()}"
        changed = context.run.state.changed_files(context.within(call.id).path) if result.changed_files else []
        user = await self._user()
        notes = user.notes_for([str(call.arguments.get("path", "")), *changed])
        if not policy.starts_briefly:
            shown = self._first_request(policy).notes_characters
            notes = user.notes.rest_of_the_root(shown, self._conversation.notes_in_view) | notes
        message = Message(
            role="tool", content="\n\n".join([content, *notes.values()]), answers=call, images=result.images
        )
        self._conversation.add(message, notes=list(notes), **result.facts)

    async def _accept_answer(self) -> bool:
        """Run the check, and the critic until it has objected once. If either rejects the answer, tell the model why."""
        runtime, task, context, conversation = self._runtime, self._task, self._context, self._conversation
        if task.verify and (output := await self._check.run()).exit_status:
            if conversation.count("check_failed") + 1 >= conversation.limit(MAX_FAILED_CHECKS):
                raise self._check.failure(output)
            text = context.harness[STILL_FAILS].format(command=task.verify, result=await self._check.render(output))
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

    def _first_request(self, policy: GuardPolicy) -> FirstRequest:
        return FirstRequest(self._context.harness, policy.starts_briefly)

    async def _user(self, *, at_first: bool = False) -> UserMessages:
        policy, harness = await self._policy(), self._context.harness
        characters = max(policy.profile.tool_output_characters, FEWEST_CHARACTERS)
        if at_first:
            characters = self._first_request(policy).notes_characters
        notes = ProjectNotes(self._runtime.workspace, harness, characters)
        return UserMessages(self._task, self._conversation, self._check, notes, policy.profile.read_characters)
