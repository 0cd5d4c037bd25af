"""What an agent is to do."""

from typing import Any

from pydantic import Field

from strut.base.data_model import Data

LONGEST_TASK = 100_000


class Task(Data):
    """As the journal keeps it."""

    text: str = Field(pattern=r"\S", max_length=LONGEST_TASK)
    strategy: str = "react"
    verify: str = ""
    critic: bool = False
    follows: str | None = None
    changed_before: list[str] = []
    """By the earlier runs of its conversation."""
    role: str = ""
    """A child agent's own instructions."""
    confirm_plan: bool = False
    graph: dict[str, Any] = {}
    """The request that runs the plan of the `graph` strategy."""
