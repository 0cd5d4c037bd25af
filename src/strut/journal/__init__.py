"""The only state of a run: immutable events, the log that stores them, and the `RunState` that is computed from them.

Every step and tool receives a `CallContext`. The gateways use `record` and `Call` to journal each call.
"""

from strut.journal.call_context import CallContext
from strut.journal.call_recorder import Call, CallResult, record
from strut.journal.event_log import Journal
from strut.journal.events import Failure, Status
from strut.journal.run import Run, Watch
from strut.journal.state import RunState, StepState
from strut.journal.steps import step

__all__ = [
    "Call",
    "CallContext",
    "CallResult",
    "Failure",
    "Journal",
    "Run",
    "RunState",
    "Status",
    "StepState",
    "Watch",
    "record",
    "step",
]
