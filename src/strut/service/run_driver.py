"""Carry a run to its end, and record how it ended."""

import asyncio
from collections.abc import Awaitable

from strut.base.errors import BudgetExhausted, Cancelled, StrutError, Timeout, as_strut_error
from strut.journal import CallContext, Failure, Status
from strut.journal.events import RunFinished

_STATUSES: dict[type[StrutError], Status] = {
    Cancelled: "cancelled",
    BudgetExhausted: "budget_exhausted",
    Timeout: "timeout",
}


async def drive(work: Awaitable[None], context: CallContext) -> StrutError | None:
    """Returns what stopped the run, if anything did. Cancelling the task is one such end, and is not raised."""
    run, seconds = context.run, context.budget.limits.seconds
    resume = f"strut resume {run.state.run}"
    try:
        async with asyncio.timeout(seconds) as clock:
            await work
    except asyncio.CancelledError:
        error: StrutError = Cancelled(f"Interrupted. Continue with `{resume}`.")
    except Exception as cause:  # noqa: BLE001 - every end of a run is journaled
        late = f"The run reached its limit, --max-seconds {seconds or 0:g}. Continue with `{resume}`."
        error = Timeout(late) if clock.expired() else as_strut_error(cause)
    else:
        run.emit(RunFinished(status="completed"))
        return None
    run.emit(RunFinished(status=_STATUSES.get(type(error), "failed"), failure=Failure.of(error)))
    return error
