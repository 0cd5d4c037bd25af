"""The list of calls."""

from collections.abc import Awaitable, Callable

from strut.web.api.conversations import Conversations
from strut.web.api.library import Library
from strut.web.api.plans import Plans
from strut.web.api.results import Results
from strut.web.api.runs import Runs
from strut.web.api.workspace import Workspace
from strut.web.backend import Backend


def calls_of(backend: Backend) -> list[Callable[..., Awaitable[object]]]:
    """Every public method of these parts."""
    parts = [part(backend) for part in (Conversations, Library, Plans, Results, Runs, Workspace)]
    return [getattr(part, name) for part in parts for name in vars(type(part)) if not name.startswith("_")]
