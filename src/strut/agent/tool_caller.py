"""The tools that a model is shown, and its calls to them. A failure goes back to it as a result that it can act on."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from strut.agent.conversation import Conversation
from strut.agent.steering_tools import OpenTools
from strut.agent.toolsets import Toolset
from strut.base.errors import (
    BudgetExhausted,
    Cancelled,
    InputError,
    ModelError,
    StorageError,
    StrutError,
    as_strut_error,
)
from strut.base.progress import Activity, Notice
from strut.base.safe_text import listed, one_line, only_if
from strut.journal import CallContext, step
from strut.models.llm.messages import Image, ToolCall, ToolSpec
from strut.tool_gateway import Tool, ToolGateway
from strut.tool_gateway.policy import check_policy, profile_named
from strut.tool_gateway.tool import Masks
from strut.tools.shell.report import GUARDED
from strut.tools.shell.run_shell import RunShell
from strut.workspace import Workspace
from strut.workspace.files import ABSENT

CAREFUL = "careful"
UNKNOWN = "This was interrupted, and its outcome is unknown. It was not repeated. Look at what it did before you go on."


@dataclass(frozen=True)
class ToolResult:
    content: str
    remembered: Mapping[str, Any] = field(default_factory=dict)
    changed_files: bool = False
    images: tuple[Image, ...] = ()


class ToolCaller:
    def __init__(
        self,
        gateway: ToolGateway,
        domains: Mapping[str, Toolset],
        conversation: Conversation,
        workspace: Workspace,
        context: CallContext,
    ) -> None:
        self._gateway = gateway
        self._domains = domains
        self._conversation = conversation
        self._workspace = workspace
        self._context = context
        self._loaded: set[str] = set()
        self._offered = {name: tool for name, tool in gateway.tools.items() if tool.offered and self._may_use(name)}

    async def specs(self) -> list[ToolSpec]:
        await self._load()
        closed = {name: domain for name, domain in self._domains.items() if name not in self._opened}
        hidden = {tool for domain in closed.values() for tool in domain.tools} | (set() if closed else {OpenTools.name})
        harness = self._context.harness
        more = [f"{name} ({domain.need(harness).splitlines()[0]})" for name, domain in closed.items()]
        return [
            ToolSpec(
                name=name,
                description=" ".join([tool.describe(harness), *only_if(name == OpenTools.name, *more)]),
                parameters=self._parameters(tool),
                blocks=dict(tool.code_arguments),
            )
            for name, tool in self._offered.items()
            if name not in hidden and check_policy(name, tool.contract, "", self._context.profile).action != "deny"
        ]

    def edited_by(self, call: ToolCall) -> str | None:
        """The file that the call would edit."""
        with suppress(StrutError, KeyError):
            if CAREFUL in self._offered[call.name].input.model_fields:
                return self._workspace.name(str(call.arguments["path"]))
        return None

    async def call(self, call: ToolCall, *, careful: bool) -> ToolResult:
        context = self._context.within(call.id)
        if any(name.startswith(f"{context.path}:") for name in context.run.state.unknown):
            return ToolResult(f"Error: {UNKNOWN}")
        indent = "  " * context.depth
        context.report(
            Activity(f"{indent}→ {call.name} {one_line(str(next(iter(call.arguments.values()), '')))[:100]}")
        )
        try:
            return await self._call(call, {CAREFUL: True} if careful and self.edited_by(call) else {}, context)
        except (BudgetExhausted, Cancelled, ModelError, StorageError):
            raise
        except (StrutError, OSError) as error:
            context.report(Activity(f"{indent}  {(content := f'Error: {as_strut_error(error)}')[:300]}"))
            return ToolResult(content)

    async def _call(self, call: ToolCall, supplied: Mapping[str, Any], context: CallContext) -> ToolResult:
        await self._load()
        if (tool := self._offered.get(call.name)) is None:
            raise InputError(
                f"There is no tool {call.name}. The tools are {listed([each.name for each in await self.specs()])}."
            )
        if tool.offered and (strays := sorted(call.arguments.keys() - set(tool.offered))):
            raise InputError(f"{call.name} has no argument {listed(strays)}. It takes {listed(tool.offered)}.")
        arguments = {name: value for name, value in call.arguments.items() if value is not None}
        if tool.masks in {Masks.REFUSED, Masks.RESOLVED}:
            context.run.secrets.require_usable_by_model(arguments, in_a_file=tool.masks is Masks.RESOLVED)
        arguments |= {**self._expected(tool, arguments), **supplied}
        output = await step(context, call.name, partial(self._gateway.call, call.name, arguments))
        remembered: dict[str, Any] = {"opened": output.get("opened", [])}
        if "sha256" in output:
            remembered["hashes"] = {output["path"]: output["sha256"]}
            remembered["whole"] = output.get("is_whole", True if "content" in arguments else None)
        typed = tool.output.model_validate(output)
        images = tuple(value for _, value in typed if isinstance(value, Image))
        return ToolResult(tool.render(typed), remembered, bool(output.get("changes")), images)

    def _expected(self, tool: Tool[Any, Any], arguments: Mapping[str, Any]) -> dict[str, str]:
        """The runtime, not the model, remembers what a file held. One not read whole may be edited, but not replaced."""
        if "sha256" in tool.input.model_fields:
            with suppress(StrutError):
                seen = self._conversation.hashes.get(name := self._workspace.name(str(arguments.get("path"))))
                if "content" in arguments and not self._conversation.has_seen_all_of(name):
                    return {"sha256": ABSENT}
                return {"sha256": seen} if seen else {}
        return {}

    def _may_use(self, name: str) -> bool:
        return self._context.offered is None or name in self._context.offered

    @property
    def _opened(self) -> set[str]:
        """An agent with a list of tools has them all from the start."""
        if (offered := self._context.offered) is None:
            return self._conversation.opened & self._domains.keys()
        return {
            name
            for name, domain in self._domains.items()
            if not domain.load or any(tool.startswith(f"{name}_") for tool in offered)
        }

    async def _load(self) -> None:
        """The task goes on without a server that won't start."""
        for name in sorted(self._opened - self._loaded):
            self._loaded.add(name)
            try:
                tools = await load() if (load := self._domains[name].load) else ()
            except StrutError as error:
                self._context.report(Notice(str(error)))
            else:
                self._gateway.register(tools)
                self._offered |= {tool.name: tool for tool in tools if self._may_use(tool.name)}

    def _parameters(self, tool: Tool[Any, Any]) -> dict[str, Any]:
        schema = tool.parameters()
        if isinstance(tool, RunShell):
            # Few tasks meet a guard, so the way past one is shown only then.
            is_shown = {
                "network": profile_named(self._context.profile).network,
                "unguarded": any(GUARDED in each.content for each in self._conversation.own),
            }
            schema["properties"] = {name: own for name, own in schema["properties"].items() if is_shown.get(name, True)}
        return schema
