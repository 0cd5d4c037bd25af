"""Run a tool call: validate its arguments, check the policy, ask for approval, and record it in the journal."""

import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from strut.base.budget import Usage
from strut.base.config.settings import Rule
from strut.base.data_model import Data
from strut.base.errors import InputError, NotApproved, Refused, Timeout, UnknownOutcome
from strut.base.progress import Approval
from strut.base.secrets.masking import masks_in
from strut.journal import Call, CallContext, CallResult
from strut.journal.events import PolicyDecided
from strut.tool_gateway.policy import Verdict, check_policy
from strut.tool_gateway.tool import Capability, Masks, Tool


class ToolGateway:
    def __init__(self, tools: Iterable[Tool[Any, Any]], rules: Sequence[Rule] = ()) -> None:
        self._rules = rules
        self.tools: dict[str, Tool[Any, Any]] = {}
        self.register(tools)

    def register(self, tools: Iterable[Tool[Any, Any]]) -> None:
        self.tools |= {tool.name: tool for tool in tools}

    def select(self, names: Iterable[str]) -> "ToolGateway":
        """A gateway to only these tools, in this order, under the same rules."""
        return ToolGateway((self.tools[name] for name in names), self._rules)

    async def call(self, name: str, arguments: Mapping[str, Any], context: CallContext) -> dict[str, Any]:
        """The tool's output as JSON. A resumed run gets the recorded output, and the tool does not run again."""
        if (tool := self.tools.get(name)) is None:
            raise InputError(f"There is no tool {name}. The tools are {', '.join(sorted(self.tools))}.")
        parsed = tool.validate_arguments(arguments)
        given = parsed.model_dump(mode="json", exclude_unset=True)
        call = Call(context, "tool", {"tool": tool.name, "arguments": given})
        if (recorded := call.recorded()) is not None:
            return recorded
        if tool.masks is not Masks.STORED and masks_in(arguments):
            parsed = tool.validate_arguments(_unmasked(tool, arguments, context))
        context.run.secrets.masker.refresh()
        context = replace(context, idempotency_key=call.key)
        if check_policy(tool.name, tool.contract_for(parsed), "", context.profile).action != "deny":
            parsed = await tool.prepare_arguments(parsed, context)
        effect = ""
        if not tool.contract_for(parsed).idempotent:
            effect = f"{tool.name} {tool.subject(parsed) or json.dumps(given, sort_keys=True)}"
        await self._authorize(tool, parsed, effect, context, is_resumed=call.was_started and not effect)
        execute = partial(self._execute, tool, parsed, context)
        async with tool.semaphore, tool.lock(context):
            return await call.make(execute, at_most=Usage(), effect=effect)

    async def _authorize(
        self, tool: Tool[Any, Any], arguments: Data, effect: str, context: CallContext, *, is_resumed: bool
    ) -> None:
        """Raise unless the call may run. One that is resumed after a crash stays approved, unless it moves money."""
        contract = tool.contract_for(arguments)
        verdict = check_policy(tool.name, contract, tool.subject(arguments), context.profile, self._rules)
        question = tool.question or f"Allow {tool.name}?"
        may_repeat = effect and verdict.action != "deny" and context.run.has_unknown_outcome(effect)
        if may_repeat:
            verdict = Verdict("ask", "unknown-outcome")
            question = "This was interrupted before, and may have taken effect. Do it again?"
        in_person = Capability.MONEY in contract.capabilities
        is_approved = verdict.action == "ask" and (
            (is_resumed and not in_person)
            or await context.approved(Approval(question, tool.preview(arguments), in_person))
        )
        if verdict.action != "allow" or contract.side_effects:
            decided = {"action": verdict.action, "rule": verdict.rule, "approved": is_approved}
            context.run.emit(PolicyDecided(path=context.path, tool=tool.name, **decided))
        if verdict.action == "deny":
            raise Refused(f"{tool.name} was refused: {verdict.reason}.")
        if may_repeat and not is_approved:
            raise UnknownOutcome(
                f"`{effect}` was interrupted, and its outcome is unknown. It is repeated only with approval: "
                "look at what it did, and then resume with --yes or start a new run."
            )
        if verdict.action == "ask" and not is_approved:
            advice = "Pass --yes to approve it"
            if in_person:
                advice = "It needs your approval at the terminal, which --yes does not give"
            raise NotApproved(f"{tool.name} was not approved: {verdict.reason}.", f"{advice}.")

    async def _execute(self, tool: Tool[Any, Any], arguments: Data, context: CallContext) -> CallResult:
        try:
            async with asyncio.timeout(tool.contract.timeout) as clock:
                output = await tool.run(arguments, context)
        except TimeoutError:
            if not clock.expired():
                raise
            raise Timeout(f"{tool.name} did not finish in {tool.contract.timeout:g} seconds.") from None
        if tool.contract.side_effects:
            context.run.secrets.masker.refresh()
        return CallResult(tool.output.model_validate(output).model_dump(mode="json"))


def _unmasked(tool: Tool[Any, Any], arguments: Mapping[str, Any], context: CallContext) -> Mapping[str, Any]:
    restored: Mapping[str, Any] = context.run.secrets.restored(arguments)
    if tool.masks is Masks.REFUSED and (masks := masks_in(restored)):
        raise Refused(
            f"{tool.name} was refused: {masks[0]} is a mask, and the secret that it stands for is not kept. Give the "
            "value itself, in a new run if this one was resumed, or have the program read it from its own settings."
        )
    return restored
