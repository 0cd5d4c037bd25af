"""The one way to a tool: registry, schema, capability and policy, budget, idempotency, executor."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import Any

from strut.base.budget import Usage
from strut.base.data import Data
from strut.base.errors import InputError, NotApproved, Refused, Timeout
from strut.base.progress import Approval
from strut.journal import CallContext, Outcome, record
from strut.tool_gateway.policy import judge
from strut.tool_gateway.tool import Tool, canonical


class ToolGateway:
    def __init__(self, tools: Iterable[Tool[Any, Any]]) -> None:
        self.tools: Mapping[str, Tool[Any, Any]] = {tool.name: tool for tool in tools}
        self._slots = {
            name: asyncio.Semaphore(tool.contract.concurrency) if tool.contract.concurrency else nullcontext()
            for name, tool in self.tools.items()
        }

    async def call(self, name: str, arguments: Mapping[str, Any], context: CallContext) -> dict[str, Any]:
        """The tool's output as JSON. A resumed run gets the recorded output, and the tool does not run again."""
        if (tool := self.tools.get(canonical(name))) is None:
            raise InputError(f"There is no tool {name}. The tools are {', '.join(sorted(self.tools))}.")
        checked = tool.checked(arguments)
        await self._authorise(tool, checked, context)
        return await record(
            context,
            "tool",
            {"tool": tool.name, "arguments": checked.model_dump(mode="json", exclude_unset=True)},
            lambda: self._execute(tool, checked, context),
            idempotent=tool.contract.idempotent,
            at_most=Usage(),
        )

    async def _authorise(self, tool: Tool[Any, Any], arguments: Data, context: CallContext) -> None:
        verdict = judge(tool.contract, context.profile)
        if verdict.action == "deny":
            raise Refused(f"{tool.name} was refused: {verdict.reason}.")
        asked = (
            Approval(f"Allow {tool.name}?", arguments.model_dump_json(exclude_unset=True))
            if verdict.action == "ask"
            else None
        )
        if asked and not await context.approved(asked):
            raise NotApproved(f"{tool.name} was refused: {verdict.reason}. Pass --yes to approve it.")

    async def _execute(self, tool: Tool[Any, Any], arguments: Data, context: CallContext) -> Outcome:
        try:
            async with self._slots[tool.name], asyncio.timeout(tool.contract.timeout) as clock:
                output = await tool.run(arguments, context)
        except TimeoutError:
            if not clock.expired():
                raise
            raise Timeout(f"{tool.name} did not finish in {tool.contract.timeout:g} seconds.") from None
        return Outcome(tool.output.model_validate(output).model_dump(mode="json"))
