"""What every step, tool and model call is handed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from strut.base.concurrency import in_thread
from strut.base.harness import Harness
from strut.base.progress import Approval, Approve, ProgressUpdate, Report, deny
from strut.journal.budget import Budget
from strut.journal.run import Run

T = TypeVar("T")


@dataclass(frozen=True)
class CallContext:
    """Cancellation is asyncio's own: cancelling a task cancels all that it awaits, `blocking` work included."""

    run: Run
    budget: Budget
    harness: Harness
    profile: str
    path: str = ""
    reuse_replies: bool = True
    approve: Approve = deny
    idempotency_key: str = ""
    """Of the tool call under way."""
    offered: frozenset[str] | None = None
    """The only tools that an agent here may use, if its parents have narrowed them."""
    depth: int = 0
    """Of delegation."""

    @classmethod
    def of(cls, run: Run, *, reuse_replies: bool = True, approve: Approve = deny, read: set[str] | None = None) -> Self:
        """`read` gathers the names of the harness entries that the run uses."""
        start = run.state.start
        budget = Budget(run.state.limits, spent=lambda: run.state.usage)
        return cls(
            run,
            budget,
            Harness(start.harness, set() if read is None else read),
            start.profile,
            reuse_replies=reuse_replies,
            approve=approve,
        )

    def within(self, step: str) -> Self:
        """The context of a step inside this one: a longer path, the same budget."""
        return replace(self, path=f"{self.path}/{step}" if self.path else step)

    def report(self, news: ProgressUpdate) -> None:
        self.run.watch(news)

    async def approved(self, approval: Approval) -> bool:
        return await self.blocking(lambda report: bool(self.approve(approval)))

    async def blocking(self, work: Callable[[Report], T]) -> T:
        return await in_thread(work, self.report)
