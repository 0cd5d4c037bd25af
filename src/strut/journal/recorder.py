"""Log the intent, act, log the outcome. Both gateways make every call through here."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from strut.base.budget import Usage
from strut.base.errors import StrutError
from strut.base.text import fingerprint
from strut.journal.context import CallContext
from strut.journal.events import CallFailed, CallFinished, CallKind, CallStarted, Failure


class UnknownOutcome(StrutError):
    code = "unknown_outcome"


@dataclass(frozen=True)
class Outcome:
    result: dict[str, Any]
    usage: Usage = field(default_factory=Usage)


async def record(
    context: CallContext,
    kind: CallKind,
    request: dict[str, Any],
    act: Callable[[], Awaitable[Outcome]],
    *,
    idempotent: bool,
    at_most: Usage,
) -> dict[str, Any]:
    """The result of `act`, or the one that this run already recorded for the same call.

    A call that was started and never ended is repeated only if it is idempotent. Only a call that really happens is
    held against the budget.
    """
    run = context.run
    name = f"{context.path}:{fingerprint([kind, request])[:24]}"
    call = f"{name}:{run.next_occurrence(name)}"
    match run.state.calls.get(call):
        case CallFinished(result=result):
            return result
        case CallStarted(idempotent=False):
            raise UnknownOutcome(
                f"Step {context.path} was interrupted in a call that may have taken effect, so it is not repeated. "
                "Check what it did, then start a new run."
            )
    with context.budget.reserve(at_most):
        run.emit(CallStarted(call=call, kind=kind, request=request, idempotent=idempotent), synced=not idempotent)
        try:
            outcome = await act()
        except Exception as error:
            # A failure says nothing sure about an effect, so the intent of one stays open.
            if idempotent:
                run.emit(CallFailed(call=call, failure=Failure.of(error)))
            raise
        run.emit(CallFinished(call=call, result=outcome.result, usage=outcome.usage))
    return outcome.result
