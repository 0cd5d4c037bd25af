"""The base classes of requests, and the caller that a request reports to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar, dataclass_transform

from strut.base.progress import Approve, Report, auto_approve
from strut.service.download_total import missing_sizes
from strut.service.inbox import Inbox

if TYPE_CHECKING:
    from strut.base.config.settings import Settings
    from strut.journal import Watch
    from strut.service.dependency_container import Container

T = TypeVar("T")
Item = TypeVar("Item", bound=str | Path)

Names = str | Sequence[str]
Paths = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Caller:
    """`watch` and `approve` are called from any thread. `approve` may block, so it is never called on the service's loop."""

    watch: Watch
    approve: Approve
    inbox: Inbox = field(default_factory=Inbox)
    profile: str | None = None
    """The runs that it starts or resumes may do only what both this profile and the workspace's allow."""
    thread: str = ""
    """A short name that is stored with each run that it starts."""

    async def in_thread(self, work: Callable[[Report], T]) -> T:
        """Run blocking work off the loop. If the request is cancelled, the work stops when it next reports."""
        from strut.base.concurrency import in_thread

        return await in_thread(work, self.watch)

    async def check(self, check: Callable[[Approve], None]) -> None:
        """Run a check that may ask for approval."""
        await self.in_thread(lambda report: check(self.approve))


@dataclass_transform(frozen_default=True)
class Request(ABC, Generic[T]):
    """A request whose result is a `T`. Each subclass is a frozen dataclass."""

    yes = False
    """Approvals are given beforehand. A request that may need them makes this a field."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(frozen=True, eq=False)(cls)

    async def submit(self, container: Container, caller: Caller) -> T:
        """Execute it, with its `yes` applied."""
        approve = auto_approve(caller.approve) if self.yes else caller.approve
        return await self.execute(container, replace(caller, approve=approve))

    def downloads(self, settings: Settings) -> list[int]:
        """The sizes of the models that are still to be fetched."""
        return missing_sizes(settings, settings.model, with_spans=settings.model == "none")

    @abstractmethod
    async def execute(self, container: Container, caller: Caller) -> T: ...


class BlockingRequest(Request[T]):
    """A request that is plain blocking work, and needs no approval."""

    async def execute(self, container: Container, caller: Caller) -> T:
        return await caller.in_thread(lambda report: self.work(container, report))

    @abstractmethod
    def work(self, container: Container, report: Report) -> T: ...


class Query(BlockingRequest[T]):
    """Any short call on the workspace's parts."""

    read: Callable[[Container, Report], T]

    def work(self, container: Container, report: Report) -> T:
        return self.read(container, report)


def as_list(given: Item | Sequence[Item]) -> list[Item]:
    """A field that takes several names or paths also takes a single one."""
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]
