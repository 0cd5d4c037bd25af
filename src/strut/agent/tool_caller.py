"""List the tools that a model may use, and run its calls. A failure goes back to the model as the call's result."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from strut.agent.conversation import Conversation
from strut.agent.ended_processes import tell_of_ended_processes
from strut.agent.escalate_and_open_tools import OpenTools, SteeringOutput
from strut.agent.toolsets import Toolset
from strut.base.config.harness import Harness
from strut.base.data_model import Data
from strut.base.errors import (
    BudgetExhausted,
    Cancelled,
    InputError,
    ModelError,
    NotApproved,
    StorageError,
    StrutError,
    as_strut_error,
)
from strut.base.progress import Activity, Notice
from strut.base.safe_text import listed, one_line, only_if
from strut.journal import CallContext, step
from strut.models.llm.messages import Image, ToolCall, ToolSpec
from strut.models.llm.profile import ModelProfile
from strut.tool_gateway import Tool, ToolGateway
from strut.tool_gateway.policy import check_policy, profile_named
from strut.tool_gateway.tool import Masks
from strut.tools.edit_files import EditOutput, EditTool, WriteFile
from strut.tools.grep import Grep
from strut.tools.long_output import shortened
from strut.tools.read_files import ReadFile, ReadOutput, numbered
from strut.tools.shell.check_process import CheckProcess
from strut.tools.shell.output import ShellOutput
from strut.tools.shell.run_shell import RunShell
from strut.workspace import Workspace
from strut.workspace.files import ABSENT

UNKNOWN = "This was interrupted, and its outcome is unknown. It was not repeated. Look at what it did before you go on."


@dataclass(frozen=True)
class ToolResult:
    content: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    """Fields for the message's `MessageAdded` event."""
    changed_files: bool = False
    images: tuple[Image, ...] = ()


class ToolCaller:
    def __init__(
        self,
        gateway: ToolGateway,
        toolsets: Mapping[str, Toolset],
        conversation: Conversation,
        workspace: Workspace,
        context: CallContext,
    ) -> None:
        self._gateway = gateway
        self._toolsets = toolsets
        self._conversation = conversation
        self._workspace = workspace
        self._context = context
        self._loaded: set[str] = set()
        self._opened_at_first: set[str] = set()
        usable = (tool for tool in gateway.tools.values() if tool.offered or tool.offered_if_large)
        self._offered = {tool.name: tool for tool in usable if self._may_use(tool.name)}

    def open_at_first(self, toolsets: Iterable[str]) -> None:
        """Before the first message, which records them."""
        self._opened_at_first = set(toolsets)

    async def specs(self, profile: ModelProfile) -> list[ToolSpec]:
        await self._load()
        closed = {name: toolset for name, toolset in self._toolsets.items() if name not in self._opened}
        hidden = {tool for toolset in closed.values() for tool in toolset.tools}
        if not closed:
            hidden.add(OpenTools.name)
        if profile.small:
            hidden |= {name for name, tool in self._offered.items() if tool.offered_if_large and not tool.offered}
        harness = self._context.harness
        openable = [f"{name} ({toolset.describe(harness).splitlines()[0]})" for name, toolset in closed.items()]
        return [
            ToolSpec(
                name=name,
                description=" ".join(
                    [*_description(tool, profile, harness), *only_if(name == OpenTools.name, *openable)]
                ),
                parameters=self._parameters(tool, profile),
                blocks=dict(tool.code_arguments),
            )
            for name, tool in self._offered.items()
            if name not in hidden and check_policy(name, tool.contract, "", self._context.profile).action != "deny"
        ]

    def tell_of_ended_processes(self) -> None:
        if isinstance(shell := self._offered.get(RunShell.name), RunShell):
            tell_of_ended_processes(self._conversation, shell.background, self._context)

    def edited_file(self, call: ToolCall) -> str | None:
        """The file that the call would edit, if any."""
        with suppress(StrutError, KeyError):
            if isinstance(self._offered[call.name], EditTool):
                return self._workspace.name(str(call.arguments["path"]))
        return None

    async def call(self, call: ToolCall, profile: ModelProfile, *, repair_edits: bool) -> ToolResult:
        context = self._context.within(call.id)
        if any(name.startswith(f"{context.path}:") for name in context.run.state.unknown):
            return ToolResult(f"Error: {UNKNOWN}", {"kind": "tool_error"})
        indent, subject = "  " * context.depth, one_line(str(next(iter(call.arguments.values()), "")))
        context.report(Activity(f"{indent}→ {call.name} {subject[:100]}"))
        try:
            return await self._call(call, profile, repair_edits, context)
        except (BudgetExhausted, Cancelled, ModelError, StorageError):
            raise
        except (StrutError, OSError) as error:
            content = f"Error: {as_strut_error(error)}"
            context.report(Activity(f"{indent}  {content[:300]}"))
            content = f"Error: {error.problem}" if isinstance(error, NotApproved) else content
            return ToolResult(content, {"kind": "tool_error"})

    async def _call(
        self, call: ToolCall, profile: ModelProfile, repair_edits: bool, context: CallContext
    ) -> ToolResult:
        await self._load()
        if (tool := self._offered.get(call.name)) is None:
            names = [spec.name for spec in await self.specs(profile)]
            raise InputError(f"There is no tool {call.name}. The tools are {listed(names)}.")
        if tool.offered and (unknown := sorted(call.arguments.keys() - {*tool.offered, *tool.offered_if_large})):
            raise InputError(
                f"{call.name} has no argument {listed(unknown)}. It takes {listed(_arguments_for(tool, profile))}."
            )
        arguments = {name: value for name, value in call.arguments.items() if value is not None}
        if tool.masks in {Masks.REFUSED, Masks.RESOLVED}:
            context.run.secrets.require_usable_by_model(arguments, in_a_file=tool.masks is Masks.RESOLVED)
        if file := self.edited_file(call):
            arguments |= self._edit_arguments(tool, file, repair_edits)
        if isinstance(tool, ReadFile | Grep) and not profile.small:
            arguments["characters"] = profile.read_characters
        data = await step(context, call.name, partial(self._gateway.call, call.name, arguments))
        output = tool.output.model_validate(data)
        images = tuple(value for _, value in output if isinstance(value, Image))
        # `changes` is a field that any tool may have, a plug-in's too.
        return ToolResult(_rendered(tool, output, profile), _facts(tool, output), bool(data.get("changes")), images)

    def _edit_arguments(self, tool: Tool[Any, Any], file: str, repair_edits: bool) -> dict[str, Any]:
        """An edit must find the file as the model last saw it. One that it has not read whole may not be replaced."""
        digest = self._conversation.hashes.get(file)
        if isinstance(tool, WriteFile) and not self._conversation.has_seen_all_of(file):
            digest = ABSENT
        return ({"sha256": digest} if digest else {}) | ({"careful": True} if repair_edits else {})

    def _may_use(self, name: str) -> bool:
        """Whoever may start a process may check on it."""
        offered = self._context.offered
        return offered is None or name in offered or (name == CheckProcess.name and RunShell.name in offered)

    @property
    def _opened(self) -> set[str]:
        """An agent with a list of tools has them all from the start."""
        if (offered := self._context.offered) is None:
            return (self._conversation.opened | self._opened_at_first) & self._toolsets.keys()
        return {
            name
            for name, toolset in self._toolsets.items()
            if not toolset.load or any(tool.startswith(f"{name}_") for tool in offered)
        }

    async def _load(self) -> None:
        """Load the tools of newly opened toolsets. The task goes on without a server that fails to start."""
        for name in sorted(self._opened - self._loaded):
            self._loaded.add(name)
            load = self._toolsets[name].load
            try:
                tools = await load() if load else ()
            except StrutError as error:
                self._context.report(Notice(str(error)))
            else:
                self._gateway.register(tools)
                self._offered |= {tool.name: tool for tool in tools if self._may_use(tool.name)}

    def _parameters(self, tool: Tool[Any, Any], profile: ModelProfile) -> dict[str, Any]:
        schema = tool.schema_of(_arguments_for(tool, profile)) if tool.offered_if_large else tool.parameters()
        if isinstance(tool, RunShell):
            if not profile_named(self._context.profile).network:
                del schema["properties"]["network"]
            # Few commands meet a guard on large files, so `unguarded` is shown only after one has.
            if not self._conversation.has_met_guard:
                del schema["properties"]["unguarded"]
        return schema


def _description(tool: Tool[Any, Any], profile: ModelProfile, harness: Harness) -> list[str]:
    more = [harness[tool.more_if_large]] if tool.more_if_large and not profile.small else []
    return [tool.describe(harness), *more]


def _arguments_for(tool: Tool[Any, Any], profile: ModelProfile) -> tuple[str, ...]:
    return tool.offered if profile.small else tool.offered + tool.offered_if_large


def _rendered(tool: Tool[Any, Any], output: Data, profile: ModelProfile) -> str:
    """A small model gets no line numbers, since it would copy them into its edits."""
    if isinstance(output, ReadOutput) and not profile.small:
        output = numbered(output)
    if tool.long_field:
        room = profile.tool_output_characters if isinstance(output, ShellOutput) else profile.read_characters
        output = output.but(**{tool.long_field: shortened(getattr(output, tool.long_field), room)})
    return tool.render(output)


def _facts(tool: Tool[Any, Any], output: Data) -> dict[str, Any]:
    """What the conversation must remember of a tool's output."""
    match output:
        case ReadOutput() if output.sha256:
            return {"hashes": {output.path: output.sha256}, "whole": output.is_whole}
        case EditOutput():
            return {"hashes": {output.path: output.sha256}, "whole": True if isinstance(tool, WriteFile) else None}
        case ShellOutput():
            return {"met_guard": output.met_guard}
        case SteeringOutput():
            return {"opened": output.opened}
    return {}
