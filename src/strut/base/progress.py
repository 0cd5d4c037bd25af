"""News for the screen that is not worth storing."""

from collections.abc import Callable
from dataclasses import dataclass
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
    """It tells nothing that the run's state does not, so a screen that draws the state can leave it out."""


@dataclass(frozen=True)
class Finding:
    """Evidence, the moment it is found."""

    text: str
    place: str


@dataclass(frozen=True)
class Draft:
    """All that a model has written so far in one step. It starts over if the call does."""

    step: str
    text: str


@dataclass(frozen=True)
class Approval:
    """Something that needs a person's yes."""

    question: str
    detail: str = ""
    in_person: bool = False
    """A yes that was given beforehand, for whatever may come, does not cover it."""


Approve = Callable[[Approval], bool]
ProgressUpdate = Progress | Notice | Finding | Draft
Report = Callable[[ProgressUpdate], None]


def deny(approval: Approval) -> bool:
    """The `Approve` of callers with nobody to ask."""
    return False


def auto_approve(person: Approve) -> Approve:
    """The `Approve` of `--yes`."""
    return lambda approval: not approval.in_person or person(approval)


def ignore(news: object) -> None:
    """The `Report` of callers with no screen."""
