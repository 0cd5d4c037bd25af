"""Requests that read threads. A thread is the questions, tasks and undos of one conversation, in any interface.

A run is in the thread that its caller named. Otherwise it is in that of the run which it follows, or begins its own.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

from strut.base.progress import Report
from strut.journal.event_log import RunListing
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest

MCP_THREAD = "mcp"
"""The runs of all MCP clients. It is no conversation, so it is not listed."""


@dataclass(frozen=True)
class Thread:
    name: str
    title: str
    """Its first question or task."""
    updated: datetime
    runs: list[str]
    """In the order in which they began, without the turns that were taken off."""


class ListThreads(BlockingRequest[list[Thread]]):
    """The most recently updated first."""

    def work(self, container: Container, report: Report) -> list[Thread]:
        container = container.for_reading()
        journal, rewound = container.journal, container.run_history.conversations().rewound
        thread_of: dict[str, str] = {}
        members: dict[str, list[RunListing]] = {}
        titles: dict[str, str] = {}
        for listing in sorted(journal.runs(), key=lambda listing: listing.started):
            if listing.thread == MCP_THREAD or not (listing.thread or listing.command in {"ask", "do"}):
                continue
            request = journal.request(listing)
            name = thread_of[listing.run] = listing.thread or thread_of.get(request.get("follows") or "", listing.run)
            if listing.run not in rewound:
                members.setdefault(name, []).append(listing)
                titles.setdefault(name, request.get("text") or listing.command)
        threads = [
            Thread(
                name,
                titles[name],
                datetime.fromtimestamp(max(listing.updated for listing in listings), UTC),
                [listing.run for listing in listings],
            )
            for name, listings in members.items()
        ]
        return sorted(threads, key=lambda thread: thread.updated, reverse=True)
