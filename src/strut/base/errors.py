"""Errors that a user can act on. Each message is one line that names the cause and what to do."""

import re

NO_MEMORY = re.compile(
    r"MemoryError|out of memory|(failed to|unable to|cannot) allocate|bad_alloc|can't start new thread", re.IGNORECASE
)
"""How Python and native libraries say that memory ran out. Most raise no `MemoryError`."""


class StrutError(Exception):
    """The root of every expected failure. `code` is stable, for programs to branch on."""

    code = "failed"
    exit_status = 1
    is_printed = False
    """The command has already printed it as part of its JSON output."""

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle without calling `__init__`, whose arguments differ between subclasses."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class InputError(StrutError):
    """An argument, setting, plan or file is wrong."""

    code = "invalid_input"
    exit_status = 2


class StorageError(StrutError):
    """Stored state can't be read or written."""

    code = "storage"


class DownloadError(StrutError):
    """A model could not be fetched."""

    code = "download"


class ModelError(StrutError):
    """A model could not be reached, or refused the request."""

    code = "model"


class UnusableReply(ModelError):
    """The model answers, but with nothing that can be used."""

    code = "unusable_reply"


class ContextOverflow(ModelError):
    """The request is larger than the model's window. The caller may split it and try again."""

    code = "context_overflow"


class Refused(StrutError):
    """Policy, or a person, did not allow the call."""

    code = "refused"


class NotApproved(Refused):
    """The call needed the user's approval, and did not get it. `advice` is for the user, and no agent is shown it."""

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem} {advice}".rstrip())
        self.problem, self.advice = problem, advice


class StepFailure(StrutError):
    """A step ran and failed. Retrying it unchanged would fail in the same way."""


class UnknownOutcome(StrutError):
    """A side effect was interrupted, and may or may not have happened."""

    code = "unknown_outcome"


class BudgetExhausted(StrutError):
    """The next call would pass one of the run's limits."""

    code = "budget_exhausted"


class Timeout(StrutError):
    """A run or a tool used up its time."""

    code = "timeout"


class Cancelled(StrutError):
    """The user interrupted the work."""

    code = "cancelled"
    exit_status = 130


class Unreadable(Exception):
    """A file, or the rest of it, can't be read as text. The message is the reason, without the file's name."""


def is_out_of_memory(error: BaseException) -> bool:
    return bool(NO_MEMORY.search(f"{type(error).__name__}: {error}"))


def as_strut_error(error: BaseException) -> StrutError:
    """Give any failure a one-line message and a code. The original stays attached as the cause."""
    if isinstance(error, StrutError):
        return error
    if is_out_of_memory(error):
        wrapped = StrutError("Strut ran out of memory. Close other programs or raise its limits, then try again.")
    elif isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        wrapped = StorageError(f"{where}{error.strerror}. Fix that, then try again.")
    else:
        wrapped = StrutError(f"Unexpected {type(error).__name__}: {error}. Run with --debug for the traceback.")
    wrapped.__cause__ = error
    return wrapped
