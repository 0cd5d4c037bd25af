"""Log the intent, act, log the outcome. Every gateway makes every call through here."""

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


Act = Callable[[], Awaitable[Outcome]]


class Call:
    """One call of a run, known by its step, its request and its occurrence among identical requests."""

    def __init__(self, context: CallContext, kind: CallKind, request: dict[str, Any]) -> None:
        self._context = context
        self._kind = kind
        self._request = request
        name = f"{context.path}:{fingerprint([kind, request])[:24]}"
        self._name = f"{name}:{context.run.next_occurrence(name)}"

    @property
    def key(self) -> str:
        """The same when the call is repeated after a crash, and for no other call."""
        return fingerprint([self._context.run.state.run, self._name])[:32]

    def recorded(self) -> dict[str, Any] | None:
        """The result that the run already has. A call that began and never ended may be repeated only if idempotent."""
        match self._context.run.state.calls.get(self._name):
            case CallFinished(result=result):
                return result
            case CallStarted(idempotent=False):
                raise UnknownOutcome(
                    f"Step {self._context.path} was interrupted in a call that may have taken effect, so it is not "
                    "repeated. Check what it did, then start a new run."
                )
        return None

    async def make(self, act: Act, *, idempotent: bool, at_most: Usage, model: str | None = None) -> dict[str, Any]:
        """After a failure the call may be made again, on another model too, and is still the same call."""
        run, name = self._context.run, self._name
        started = CallStarted(call=name, kind=self._kind, request=self._request, idempotent=idempotent, model=model)
        async with self._context.budget.reserve(at_most):
            run.emit(started, synced=not idempotent)
            try:
                outcome = await act()
            except Exception as error:
                # A failure says nothing sure about an effect, so the intent of one stays open.
                if idempotent:
                    run.emit(CallFailed(call=name, failure=Failure.of(error)))
                raise
            run.emit(CallFinished(call=name, result=outcome.result, usage=outcome.usage))
        return outcome.result


async def record(
    context: CallContext, kind: CallKind, request: dict[str, Any], act: Act, *, idempotent: bool, at_most: Usage
) -> dict[str, Any]:
    """The result that this run already has for the call, or else that of `act`, which alone costs anything."""
    call = Call(context, kind, request)
    known = call.recorded()
    return await call.make(act, idempotent=idempotent, at_most=at_most) if known is None else known
