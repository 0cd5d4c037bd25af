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
    follows: str | None = None
    changed_before: list[str] = []
    """The files that earlier runs of its conversation changed."""
    role: str = ""
    """A child agent's own instructions."""
    confirm_plan: bool = False
    graph: dict[str, Any] = {}
    """The request that runs the plan of the `graph` strategy."""
