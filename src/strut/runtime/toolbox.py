"""The tools that a model is shown, and its calls to them. A failure goes back to it as a result that it can act on."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from strut.base.errors import (
    BudgetExhausted,
    Cancelled,
    InputError,
    ModelError,
    StorageError,
    StrutError,
    as_strut_error,
)
from strut.base.harness import Entry
from strut.base.progress import Notice
from strut.base.text import listed, one_line
from strut.journal import CallContext, step
from strut.models.decisions import DecisionGateway, pick_domains
from strut.models.messages import ToolCall, ToolSpec
from strut.runtime.conversation import Conversation
from strut.runtime.own_tools import OpenTools
from strut.tool_gateway import Tool, ToolGateway
from strut.tool_gateway.policy import judge, profile_named
from strut.tools.shell import GUARDED
from strut.workspace import Workspace
from strut.workspace.files import ABSENT

UNKNOWN = "This was interrupted, and its outcome is unknown. It was not repeated. Look at what it did before you go on."


@dataclass(frozen=True)
class Domain:
    """Tools that are shown only when a task seems to need them, or the model asks."""

    tools: Sequence[str]
    needed_for: Entry[str]
    """A description, and then an example of such a task on each line."""
    is_optional: bool = False
    """Any task can be done without it."""


async def domains_for(
    task: str, domains: Mapping[str, Domain], decisions: DecisionGateway, context: CallContext
) -> list[str]:
    needs = {name: context.harness[domain.needed_for] for name, domain in domains.items()}
    return await pick_domains(decisions, task, needs, context, [name for name in domains if domains[name].is_optional])


@dataclass(frozen=True)
class Result:
    content: str
    remembered: Mapping[str, Any] = field(default_factory=dict)
    changed_files: bool = False


class Toolbox:
    def __init__(
        self,
        gateway: ToolGateway,
        domains: Mapping[str, Domain],
        conversation: Conversation,
        workspace: Workspace,
        context: CallContext,
    ) -> None:
        self._gateway = gateway
        self._domains = domains
        self._conversation = conversation
        self._workspace = workspace
        self._context = context
        self._offered = {
            name: tool
            for name, tool in gateway.tools.items()
            if tool.offered and (context.offered is None or name in context.offered)
        }

    def specs(self) -> list[ToolSpec]:
        opened = self._conversation.opened if self._context.offered is None else self._domains
        closed = {name: domain for name, domain in self._domains.items() if name not in opened}
        hidden = {tool for domain in closed.values() for tool in domain.tools} | (set() if closed else {OpenTools.name})
        harness, specs = self._context.harness, []
        for name, tool in self._offered.items():
            if name not in hidden and judge(name, tool.contract, "", self._context.profile).action != "deny":
                more = [
                    f"{key} ({harness[each.needed_for].splitlines()[0]})"
                    for key, each in closed.items()
                    if name == OpenTools.name
                ]
                specs.append(
                    ToolSpec(
                        name=name,
                        description=" ".join([tool.described(harness), *more]),
                        parameters=self._parameters(tool),
                        blocks=dict(tool.blocks),
                    )
                )
        return specs

    async def call(self, call: ToolCall) -> Result:
        context = self._context.within(call.id)
        if any(name.startswith(f"{context.path}:") for name in context.run.state.unknown):
            return Result(f"Error: {UNKNOWN}")
        indent = "  " * context.depth
        context.report(Notice(f"{indent}→ {call.name} {one_line(str(next(iter(call.arguments.values()), '')))[:100]}"))
        try:
            return await self._call(call, context)
        except (BudgetExhausted, Cancelled, ModelError, StorageError):
            raise
        except (StrutError, OSError) as error:
            context.report(Notice(f"{indent}  {(content := f'Error: {as_strut_error(error)}')[:300]}"))
            return Result(content)

    async def _call(self, call: ToolCall, context: CallContext) -> Result:
        if (tool := self._offered.get(call.name)) is None:
            raise InputError(
                f"There is no tool {call.name}. The tools are {listed([each.name for each in self.specs()])}."
            )
        if strays := sorted(call.arguments.keys() - set(tool.offered)):
            raise InputError(f"{call.name} has no argument {listed(strays)}. It takes {listed(tool.offered)}.")
        arguments = {name: value for name, value in call.arguments.items() if value is not None}
        output = await step(
            context, call.name, partial(self._gateway.call, call.name, arguments | self._expected(tool, arguments))
        )
        remembered: dict[str, Any] = {"opened": output.get("opened", [])}
        if "sha256" in output:
            remembered["hashes"] = {output["path"]: output["sha256"]}
            remembered["whole"] = output.get("is_whole", True if "content" in arguments else None)
        return Result(tool.render(tool.output.model_validate(output)), remembered, bool(output.get("changes")))

    def _expected(self, tool: Tool[Any, Any], arguments: Mapping[str, Any]) -> dict[str, str]:
        """The runtime, not the model, remembers what a file held. One not read whole may be edited, but not replaced."""
        if "sha256" in tool.input.model_fields:
            with suppress(StrutError):
                seen = self._conversation.hashes.get(name := self._workspace.name(str(arguments.get("path"))))
                if "content" in arguments and not self._conversation.has_seen_all_of(name):
                    return {"sha256": ABSENT}
                return {"sha256": seen} if seen else {}
        return {}

    def _parameters(self, tool: Tool[Any, Any]) -> dict[str, Any]:
        """Names and types alone: every token here is paid for in each request."""
        schema, has_network = tool.input.model_json_schema(), profile_named(self._context.profile).network
        # Few tasks meet a guard, so the way past one is shown only then.
        is_shown = {
            "network": has_network,
            "unguarded": any(GUARDED in each.content for each in self._conversation.own),
        }
        names = [name for name in tool.offered if is_shown.get(name, True)]
        types = {name: (part := schema["properties"][name]).get("anyOf", [part])[0]["type"] for name in names}
        required = [name for name in names if name in schema.get("required", ())]
        return {
            "type": "object",
            "properties": {name: {"type": kind} for name, kind in types.items()},
            "required": required,
            "additionalProperties": False,
        }
