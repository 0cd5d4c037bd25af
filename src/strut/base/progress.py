"""Progress updates and approval requests for the user interface. They are not stored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Progress:
    """How far one task has come. It is over when `done` reaches `total`."""

    task: str
    done: int
    total: int
    unit: Literal["items", "bytes"] = "items"


@dataclass(frozen=True)
class Notice:
    text: str


class Activity(Notice):
    """A notice that only repeats the run's state. An interface that draws the state can leave it out."""


class DownloadNotice(Notice):
    """A model is about to be downloaded."""


class SendingNotice(Notice):
    """Text is about to leave this machine."""

    @classmethod
    def to(cls, destination: str, spec: str) -> "SendingNotice":
        return cls(f"Sending your text to {destination} ({spec}).")


@dataclass(frozen=True)
class Finding:
    """A piece of evidence, reported as soon as it is found."""

    text: str
    place: str


@dataclass(frozen=True)
class Draft:
    """The text that a model has written so far in one step. It restarts if the call is retried."""

    step: str
    text: str


@dataclass(frozen=True)
class Approval:
    """A request for the user's approval."""

    question: str
    detail: str = ""
    in_person: bool = False
    """If true, approval given in advance (`--yes`) does not apply."""
    is_markdown: bool = False
    """Whether `detail` is prose, which may be rendered. Otherwise it must be shown exactly."""
    step: str = field(default="", compare=False)
    """The path of the step that waits for it, if one does."""


Approve = Callable[[Approval], bool]
ProgressUpdate = Progress | Notice | Finding | Draft
Report = Callable[[ProgressUpdate], None]


def deny(approval: Approval) -> bool:
    """Refuse every request. For callers with no user to ask."""
    return False


def auto_approve(ask_user: Approve) -> Approve:
    """Approve every request, except those that must be put to the user in person."""
    return lambda approval: not approval.in_person or ask_user(approval)


def ignore(update: object) -> None:
    """Discard the update. For callers with no user interface."""
