"""Failures that a user can act on. Each message is one line that names the cause and the way out."""


class StrutError(Exception):
    """The root of every expected failure. `code` is stable, for programs to branch on."""

    code = "failed"
    exit_status = 1
    is_printed = False
    """A command has put it in its own JSON already."""

    def __reduce__(self) -> tuple[object, ...]:
        """It comes back from a worker as it was, whatever its class is made from."""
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
    """A person's yes was needed, and not given."""


class StepFailure(StrutError):
    """The work was tried in earnest, and went wrong. Trying it again as it is would go the same way."""


class UnknownOutcome(StrutError):
    """An effect was cut short, and may or may not have taken place."""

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


def as_strut_error(error: BaseException) -> StrutError:
    """Give any failure a one-line message and a code. The original stays attached as the cause."""
    if isinstance(error, StrutError):
        return error
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        wrapped: StrutError = StorageError(f"{where}{error.strerror}. Mend that, then try again.")
    else:
        wrapped = StrutError(f"Unexpected {type(error).__name__}: {error}. Run with --debug for the traceback.")
    wrapped.__cause__ = error
    return wrapped
