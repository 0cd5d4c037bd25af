"""The one way to a tool: registry, schema, capability and policy, budget, idempotency, executor."""

import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.errors import InputError, NotApproved, Refused, Timeout, UnknownOutcome
from strut.base.progress import Approval
from strut.base.secrets.masking import masks_in
from strut.base.settings import Rule
from strut.journal import Call, CallContext, CallResult
from strut.journal.events import PolicyDecided
from strut.tool_gateway.policy import Verdict, check_policy
from strut.tool_gateway.tool import Capability, Masks, Tool

IN_DOUBT = Verdict("ask", "unknown-outcome")


class ToolGateway:
    def __init__(self, tools: Iterable[Tool[Any, Any]], rules: Sequence[Rule] = ()) -> None:
        self._rules = rules
        self.tools: dict[str, Tool[Any, Any]] = {}
        self.register(tools)

    def register(self, tools: Iterable[Tool[Any, Any]]) -> None:
        self.tools |= {tool.name: tool for tool in tools}

    async def call(self, name: str, arguments: Mapping[str, Any], context: CallContext) -> dict[str, Any]:
        """The tool's output as JSON. A resumed run gets the recorded output, and the tool does not run again."""
        if (tool := self.tools.get(name)) is None:
            raise InputError(f"There is no tool {name}. The tools are {', '.join(sorted(self.tools))}.")
        checked = tool.validate_arguments(arguments)
        given = checked.model_dump(mode="json", exclude_unset=True)
        call = Call(context, "tool", {"tool": tool.name, "arguments": given})
        if (known := call.recorded()) is not None:
            return known
        if tool.masks is not Masks.STORED and masks_in(arguments):
            checked = tool.validate_arguments(_unmasked(tool, arguments, context))
        context.run.secrets.masker.refresh()
        context = replace(context, idempotency_key=call.key)
        if check_policy(tool.name, tool.contract_for(checked), "", context.profile).action != "deny":
            checked = await tool.prepare_arguments(checked, context)
        effect = (
            ""
            if tool.contract_for(checked).idempotent
            else f"{tool.name} {tool.subject(checked) or json.dumps(given, sort_keys=True)}"
        )
        await self._authorise(tool, checked, effect, context, is_resumed=call.was_started and not effect)
        act = partial(self._execute, tool, checked, context)
        async with tool.semaphore, tool.lock(context):
            return await call.make(act, at_most=Usage(), effect=effect)

    async def _authorise(
        self, tool: Tool[Any, Any], arguments: Data, effect: str, context: CallContext, *, is_resumed: bool
    ) -> None:
        """A call that goes on after a crash had its yes before it, unless it moves money."""
        contract = tool.contract_for(arguments)
        verdict = check_policy(tool.name, contract, tool.subject(arguments), context.profile, self._rules)
        if effect and verdict.action != "deny" and context.run.has_unknown_outcome(effect):
            verdict = IN_DOUBT
        question = (
            "This was cut short before, and may have taken effect. Do it again?"
            if verdict is IN_DOUBT
            else f"Allow {tool.name}?"
        )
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
        if verdict is IN_DOUBT and not is_approved:
            raise UnknownOutcome(
                f"`{effect}` was cut short, and its outcome is unknown. It is repeated only with a person's yes: "
                "look at what it did, and then resume with --yes or start a new run."
            )
        if verdict.action == "ask" and not is_approved:
            way = (
                "That takes a yes at the terminal, which --yes does not give"
                if in_person
                else "Pass --yes to approve it"
            )
            raise NotApproved(f"{tool.name} was not approved: {verdict.reason}. {way}.")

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
    if tool.masks is Masks.REFUSED and (left := masks_in(restored)):
        raise Refused(
            f"{tool.name} was refused: {left[0]} is a mask, and the secret that it stands for is not kept. Give the "
            "value itself, in a new run if this one was resumed, or have the program read it from its own settings."
        )
    return restored
