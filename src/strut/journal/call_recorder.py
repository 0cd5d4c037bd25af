"""Journal a call before and after it is made, so that a resumed run reuses its result. All gateways use this."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from strut.base.budget import Usage
from strut.base.errors import InputError, Refused
from strut.base.safe_text import fingerprint
from strut.journal.call_context import CallContext
from strut.journal.events import CallFailed, CallFinished, CallKind, CallStarted, Failure


@dataclass(frozen=True)
class CallResult:
    result: dict[str, Any]
    usage: Usage = field(default_factory=Usage)


Act = Callable[[], Awaitable[CallResult]]


class Call:
    """One call of a run, identified by its step, its request and its occurrence among identical requests."""

    def __init__(
        self,
        context: CallContext,
        kind: CallKind,
        request: dict[str, Any],
        stored_request: dict[str, Any] | None = None,
    ) -> None:
        """`stored_request` is stored in place of a request that the journal already holds in other events."""
        self._context = context
        self._kind = kind
        # Hash the masked request: a secret's hash would let guesses be tested, and can't be recomputed from the journal.
        masked = context.run.secrets.masker.data(request)
        self._request = stored_request or masked
        name = f"{context.path}:{fingerprint([kind, masked])[:24]}"
        occurrence = context.run.next_occurrence(name)
        self._name = f"{name}:{occurrence}"
        if masked is not request:
            # The first release stored requests unmasked, and named its calls by them.
            unmasked = f"{context.path}:{fingerprint([kind, request])[:24]}:{occurrence}"
            self._name = unmasked if unmasked in context.run.state.calls else self._name

    @property
    def key(self) -> str:
        """An idempotency key: unique to this call, and the same when the call is repeated after a crash."""
        return fingerprint([self._context.run.state.run, self._name])[:32]

    @property
    def was_started(self) -> bool:
        return isinstance(self._context.run.state.calls.get(self._name), CallStarted)

    def recorded(self) -> dict[str, Any] | None:
        """The call's result, if the journal already has it."""
        event = self._context.run.state.calls.get(self._name)
        return event.result if isinstance(event, CallFinished) else None

    async def make(self, act: Act, *, at_most: Usage, effect: str = "", model: str | None = None) -> dict[str, Any]:
        """Make the call and journal its outcome. After a failure it can be made again, even on another model.

        `effect` describes a side effect that must not happen twice. `act` must raise `InputError` or `Refused` only before it.
        """
        run, name = self._context.run, self._name
        started = CallStarted(
            call=name, kind=self._kind, request=self._request, idempotent=not effect, model=model, effect=effect
        )
        async with self._context.budget.reserve(at_most):
            run.emit(started, synced=bool(effect))
            try:
                outcome = await act()
            except Exception as error:
                # After any other error the side effect may have happened, so its outcome stays unknown.
                if not effect or isinstance(error, InputError | Refused):
                    run.emit(CallFailed(call=name, failure=Failure.of(error)))
                raise
            result = run.secrets.masked_reply(outcome.result) if self._kind == "model" else outcome.result
            return run.emit(CallFinished(call=name, result=result, usage=outcome.usage)).result


async def record(
    context: CallContext, kind: CallKind, request: dict[str, Any], act: Act, *, at_most: Usage
) -> dict[str, Any]:
    """Make a call that has no side effects, or return its result for free if the journal already has it."""
    call = Call(context, kind, request)
    result = call.recorded()
    return await call.make(act, at_most=at_most) if result is None else result
