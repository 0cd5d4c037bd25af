"""Await a run's work within its time limit, and record how it ended."""

import asyncio
from collections.abc import Awaitable
from typing import TYPE_CHECKING

from strut.base.errors import BudgetExhausted, Cancelled, StrutError, Timeout, as_strut_error
from strut.journal import CallContext, Failure, Status
from strut.journal.events import RunFinished

if TYPE_CHECKING:
    from strut.presentation.results import Result

_STATUSES: dict[type[StrutError], Status] = {
    Cancelled: "cancelled",
    BudgetExhausted: "budget_exhausted",
    Timeout: "timeout",
}


class RunStopped(StrutError):
    """A run ended before it was complete. `result` holds what it had, and the run can be resumed."""

    def __init__(self, result: "Result", cause: StrutError) -> None:
        super().__init__(result.error.message if result.error else str(cause))
        self.result = result
        self.code = cause.code
        self.exit_status = cause.exit_status
        self.__cause__ = cause


async def drive(work: Awaitable[None], context: CallContext) -> None:
    """Raises `RunStopped` if the work fails, runs out of time or is cancelled."""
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
        return
    run.emit(RunFinished(status=_STATUSES.get(type(error), "failed"), failure=Failure.of(error)))
    from strut.presentation.results import result_of

    raise RunStopped(result_of(run.state), error)
