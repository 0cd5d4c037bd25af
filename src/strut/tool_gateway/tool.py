"""A tool: typed input and output, a contract, and an async body."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto
from typing import Generic, TypeVar

from strut.base.data import Data
from strut.base.harness import Entry
from strut.journal import CallContext

In = TypeVar("In", bound=Data)
Out = TypeVar("Out", bound=Data)


class Risk(IntEnum):
    READ = auto()
    LOW = auto()
    MEDIUM = auto()
    HIGH = auto()
    CRITICAL = auto()


class Capability(StrEnum):
    READ = auto()
    MODEL = auto()
    WRITE = auto()
    SHELL = auto()


@dataclass(frozen=True, kw_only=True)
class Contract:
    """What a tool may do. No field has a default, so that nothing is allowed by omission."""

    risk: Risk
    capabilities: frozenset[Capability]
    side_effects: bool
    idempotent: bool
    reversible: bool
    timeout: float | None
    """Seconds for one call. `None` leaves it to the run's budget."""
    concurrency: int | None
    """Calls at once. A tool that waits on other tools must have `None`, or it could starve them."""
    confirmation: bool
    network: bool


class Tool(ABC, Generic[In, Out]):
    name: str
    description: Entry[str]
    contract: Contract
    input: type[In]
    output: type[Out]

    @abstractmethod
    async def run(self, arguments: In, context: CallContext) -> Out:
        """Do the work. Only the gateway calls this."""
