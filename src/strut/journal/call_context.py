"""`CallContext`: the run, budget, policy and step path that every step, tool and model call receives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from strut.base.concurrency import in_thread
from strut.base.config.harness import Harness
from strut.base.progress import Approval, Approve, ProgressUpdate, Report, deny
from strut.journal.budget import Budget
from strut.journal.run import Run

T = TypeVar("T")


@dataclass(frozen=True)
class CallContext:
    """To cancel, cancel the asyncio task. That cancels everything it awaits, including `blocking` work."""

    run: Run
    budget: Budget
    harness: Harness
    profile: str
    path: str = ""
    reuse_replies: bool = True
    approve: Approve = deny
    idempotency_key: str = ""
    """The key of the current tool call."""
    offered: frozenset[str] | None = None
    """The only tools that an agent may use here, if a parent agent has restricted them."""
    depth: int = 0
    """How many levels of delegation deep this is."""

    @classmethod
    def of(cls, run: Run, *, reuse_replies: bool = True, approve: Approve = deny, read: set[str] | None = None) -> Self:
        """`read` collects the names of the harness entries that the run uses."""
        start = run.state.start
        budget = Budget(run.state.limits, spent=lambda: run.state.usage)
        harness = Harness(start.harness, set() if read is None else read)
        return cls(run, budget, harness, start.profile, reuse_replies=reuse_replies, approve=approve)

    def within(self, step: str) -> Self:
        """The context of a step inside this one: a longer path, the same budget."""
        return replace(self, path=f"{self.path}/{step}" if self.path else step)

    def report(self, update: ProgressUpdate) -> None:
        self.run.watch(update)

    async def approved(self, approval: Approval) -> bool:
        return await self.blocking(lambda report: bool(self.approve(replace(approval, step=self.path))))

    async def blocking(self, work: Callable[[Report], T]) -> T:
        return await in_thread(work, self.report)
