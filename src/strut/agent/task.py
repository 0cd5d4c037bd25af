"""The task that an agent is given."""

from typing import Any

from pydantic import Field

from strut.base.data_model import Data

LONGEST_TASK = 100_000


class Task(Data):
    """Stored in the journal as the run's request."""

    text: str = Field(pattern=r"\S", max_length=LONGEST_TASK)
    strategy: str = "react"
    verify: str = ""
    critic: bool = False
    propose: bool = False
    is_question: bool = False
    """It asks about the work so far, so nothing may be changed."""
    folder: str = ""
    """Where in the workspace the user was, unless at its root."""
    follows: str | None = None
    changed_before: list[str] = []
    """The files that earlier runs of its conversation changed."""
    tests_are_wanted: bool = False
    """An earlier run of its conversation was asked to write or change tests."""
    background: str = ""
    """What the agent is told beside its task."""
    role: str = ""
    """A child agent's own instructions."""
    confirm_plan: bool = False
    graph: dict[str, Any] = {}
    """The request that runs the plan of the `graph` strategy."""
