"""Run work as a step: its start and end are journaled, and a resumed run skips it once it has finished."""

from collections.abc import Awaitable, Callable
from typing import Any

from strut.base.errors import StepFailure
from strut.journal.call_context import CallContext
from strut.journal.events import Failure, StepFailed, StepFinished, StepStarted


async def step(
    context: CallContext, tool: str, work: Callable[[CallContext], Awaitable[dict[str, Any]]]
) -> dict[str, Any]:
    run, path = context.run, context.path
    if (finished := run.state.output(path)) is not None:
        return finished
    if failure := run.state.step_failures.get(path):
        recorded = StepFailure(failure.message)
        recorded.code = failure.code
        raise recorded
    run.emit(StepStarted(path=path, tool=tool))
    try:
        output = await work(context)
    except Exception as error:
        run.emit(StepFailed(path=path, failure=Failure.of(error), stands=isinstance(error, StepFailure)))
        raise
    return run.emit(StepFinished(path=path, output=output)).output
