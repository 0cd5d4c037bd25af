"""An evaluation case: a request to Strut, and the expected result."""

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


def _as_grades(given: object) -> object:
    if isinstance(given, dict):
        return given
    return dict.fromkeys(map(str, given if isinstance(given, list) else [given]), 1)


Grades = Annotated[dict[str, Annotated[float, Field(allow_inf_nan=False)]], BeforeValidator(_as_grades)]

# The keys that each kind takes, beside `id`. It needs one of the first group, which give the expected result.
KEYS: dict[Kind, tuple[str, str]] = {
    "search": ("relevant", "paths where"),
    "ask": ("rows contains cites", "paths where plan bindings effort"),
    "do": ("check verify", "project files tests hidden timeout"),
}


class Spec(Data):
    """A case as the user writes it."""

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
    """A command that the agent is given."""
    check: str | None = None
    """The command that grades the result. The agent is not given it. By default it is `verify`."""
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
    def _is_complete(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KEYS) != 1 or not self.text.strip():
            raise ValueError("it must have one of search, ask and do, with some text")
        graded, others = (group.split() for group in KEYS[self.kind])
        if unknown := sorted(self.model_fields_set - {"id", self.kind, *graded, *others}):
            raise ValueError(f"{unknown[0]} is not allowed in a {self.kind} case")
        has_relevant = any(grade > 0 for grade in self.relevant.values())
        if self.rows is None and not (self.contains or self.cites or self.check or self.verify or has_relevant):
            raise ValueError(f"it has no expected result: give {listed(graded, 'or')}")
        if not all(map(str.strip, self.contains)) or not all(self.rows or ()):
            raise ValueError("an empty text or row would match any answer")
        if self.kind != "do" and not (self.paths or self.plan):
            raise ValueError("it has no paths to look in")
        if outside := [name for name in (*self.files, *self.hidden) if not is_inside(name)]:
            raise ValueError(f"{outside[0]} is not a path inside the project")
        return self


@dataclass(frozen=True)
class Case:
    spec: Spec
    inputs: CaseFiles
    plan: str = ""
    """The text of its plan, if that is a file."""

    @cached_property
    def key(self) -> str:
        """A hash of everything that affects the case's result."""
        return fingerprint([self.spec.model_dump(mode="json", exclude={"id"}), self.inputs.digest, self.plan])

    @cached_property
    def question(self) -> str:
        """A hash of what is asked, whatever the case's id, position, suite or expected result."""
        inputs = self.spec.model_dump(mode="json", include={"bindings", "files", "project"})
        return fingerprint([re.findall(r"\w+", self.spec.text.casefold()), inputs])

    @property
    def is_held_out(self) -> bool:
        """This never changes, so a case that one search learned from is never another search's test."""
        return int(self.question[-1], 16) % 2 == 1
