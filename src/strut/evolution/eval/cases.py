"""A case: what Strut is asked, and what a right result has."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from strut.base.data_model import Data
from strut.base.safe_text import fingerprint, listed
from strut.evolution.eval.case_files import CaseFiles, is_inside

Kind = Literal["search", "ask", "do"]
Texts = Annotated[list[str], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]
Grades = Annotated[
    dict[str, Annotated[float, Field(allow_inf_nan=False)]],
    BeforeValidator(
        lambda given: (
            given
            if isinstance(given, dict)
            else dict.fromkeys(map(str, given if isinstance(given, list) else [given]), 1)
        )
    ),
]

# The keys that each kind takes, beside `id`. It needs one of the first group, which say what is right.
KEYS: dict[Kind, tuple[str, str]] = {
    "search": ("relevant", "paths where"),
    "ask": ("rows contains cites", "paths where plan bindings effort"),
    "do": ("check verify", "project files tests hidden timeout"),
}


class Spec(Data):
    """As the user writes it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = ""
    search: str | None = None
    ask: str | None = None
    do: str | None = None

    paths: Texts = []
    where: str | None = None
    relevant: Grades = {}

    plan: str | None = None
    bindings: dict[str, Any] = {}
    effort: Literal["quick", "normal", "thorough"] = "normal"
    rows: list[dict[str, Any]] | None = None
    contains: Texts = []
    cites: Texts = []

    project: str | None = None
    files: dict[str, str] = {}
    verify: str | None = None
    """The agent is given it."""
    check: str | None = None
    """The agent is not. By default it is `verify`."""
    tests: Texts | None = None
    """Globs of the files that are put back before the check. By default, those that are named like tests."""
    hidden: dict[str, str] = {}
    timeout: float = Field(300, gt=0, le=1800)

    @property
    def kind(self) -> Kind:
        return next(kind for kind in KEYS if getattr(self, kind) is not None)

    @property
    def text(self) -> str:
        return str(getattr(self, self.kind))

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KEYS) != 1 or not self.text.strip():
            raise ValueError("it must have one of search, ask and do, with some text")
        graded, others = (group.split() for group in KEYS[self.kind])
        if strays := sorted(self.model_fields_set - {"id", self.kind, *graded, *others}):
            raise ValueError(f"{strays[0]} is not for a {self.kind} case")
        if not (
            self.rows is not None
            or self.contains
            or self.cites
            or self.check
            or self.verify
            or any(grade > 0 for grade in self.relevant.values())
        ):
            raise ValueError(f"nothing says what is right: give {listed(graded, 'or')}")
        if not all(map(str.strip, self.contains)) or not all(self.rows or ()):
            raise ValueError("an empty text or row would fit any answer")
        if self.kind != "do" and not (self.paths or self.plan):
            raise ValueError("it has no paths to look in")
        if outside := [name for name in (*self.files, *self.hidden) if not is_inside(name)]:
            raise ValueError(f"{outside[0]} is no path inside the project")
        return self


@dataclass(frozen=True)
class Case:
    spec: Spec
    materials: CaseFiles
    plan: str = ""
    """The text of its plan, if that is a file."""

    @cached_property
    def key(self) -> str:
        """Changes with anything that bears on its result."""
        return fingerprint([self.spec.model_dump(mode="json", exclude={"id"}), self.materials.digest, self.plan])

    @cached_property
    def question(self) -> str:
        """The same for the same thing asked, whatever its id, its place, its suite or its right answer."""
        return fingerprint(
            [
                re.findall(r"\w+", self.spec.text.casefold()),
                self.spec.model_dump(mode="json", include={"bindings", "files", "project"}),
            ]
        )

    @property
    def is_held_out(self) -> bool:
        """For good, so that what one search has learned from is never another's test."""
        return int(self.question[-1], 16) % 2 == 1
