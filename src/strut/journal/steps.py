"""Make some work a step of its run: its start and its end are journaled, and once finished it is not done again."""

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
    if setback := run.state.setbacks.get(path):
        (again := StepFailure(setback.message)).code = setback.code
        raise again
    run.emit(StepStarted(path=path, tool=tool))
    try:
        output = await work(context)
    except Exception as error:
        run.emit(StepFailed(path=path, failure=Failure.of(error), stands=isinstance(error, StepFailure)))
        raise
    return run.emit(StepFinished(path=path, output=output)).output
