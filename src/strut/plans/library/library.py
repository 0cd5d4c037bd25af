"""The plan library: the built-in plans, the project's own in `.strut/plans`, and how each has fared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Literal

from strut.base.data_model import Data
from strut.base.database import Database
from strut.base.errors import InputError
from strut.base.folders import STATE, short_path, write_atomically
from strut.base.harness import Entry, Harness
from strut.base.safe_text import fingerprint, listed
from strut.base.trust import Trust
from strut.journal import RunState
from strut.plans.plan import Plan
from strut.plans.validation import SCOPE
from strut.plans.yaml_files import read_text

BUILT_IN = {
    file.name.removesuffix(".yml"): Entry(f"plans.{file.name.removesuffix('.yml')}", file.read_text("utf-8"))
    for file in sorted((resources.files(__package__) / "builtin").iterdir(), key=str)
}
SAVED = "saved"
"""The tag of a plan that was saved from a run, whose bindings are those of one question."""

_NAME = re.compile(r"[^\W_][\w.-]{0,79}")


class PlanInfo(Data):
    name: str
    source: Literal["built-in", "project"]
    description: str = ""
    dimensions: dict[str, str] = {}
    file: str | None = None
    uses: int = 0
    failures: int = 0
    error: str | None = None
    """Why its file can't be read as a plan."""


@dataclass(frozen=True)
class LibraryPlan:
    listing: PlanInfo
    plan: Plan | None

    @property
    def origin(self) -> str:
        return short_path(self.listing.file) if self.listing.file else f"The plan {self.listing.name}"


class Library:
    def __init__(self, workspace: Path, kept: Database) -> None:
        self._workspace = workspace
        self._folder = workspace / STATE / "plans"
        self._kept = kept

    def all(self, harness: Harness) -> list[LibraryPlan]:
        """The project's first. One of them hides a built-in plan of the same name only from `find`."""
        built_in = [
            self._shelved(name, Plan.parse(harness[entry], entry.name), None) for name, entry in BUILT_IN.items()
        ]
        return [*self._own(), *built_in]

    def find(self, name: str, harness: Harness) -> tuple[Plan, str, str]:
        """By name or by path: the plan, how errors name it, and its source."""
        if (path := Path(name).expanduser()).is_file() or path.suffix in {".yml", ".yaml", ".json"}:
            return read_plan(path), name, "file"
        shelved = self._named(name, harness)
        if shelved.plan is None:
            raise InputError(shelved.listing.error)
        return shelved.plan, shelved.origin, "library"

    def save(self, state: RunState, name: str) -> Path:
        """A run's plan, with the run's bindings as defaults and its question as the description."""
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} can't name a plan. Use letters, digits, hyphens and underscores.")
        if name in {each.listing.name for each in self.all(Harness())}:
            raise InputError(f"There is already a plan {name}. Choose another name, or delete that one first.")
        if state.plan is None:
            raise InputError(f"Run {state.run} ended before it had a plan.")
        plan, bindings = Plan.model_validate(state.plan.plan), dict(state.plan.bindings)
        if "among" in (scope := bindings.pop(SCOPE, {})):
            raise InputError(
                f"Run {state.run} was a follow-up, on the rows of another. Ask it whole, and save that run."
            )
        saved = plan.but(
            name=name,
            description=state.start.request.get("text") or plan.description,
            dimensions=plan.dimensions | {"scope": "project"},
            tags=list(dict.fromkeys([*plan.tags, SAVED, *scope.get("corpora", ())])),
            default_bindings=plan.default_bindings | bindings | ({SCOPE: scope} if scope else {}),
        )
        self._folder.mkdir(exist_ok=True)
        write_atomically(file := self._folder / f"{name}.yml", saved.as_yaml())
        Trust(self._workspace).grant(only=file)
        return file

    def delete(self, name: str) -> Path:
        if not (file := self._named(name, Harness()).listing.file):
            raise InputError(f"{name} is built in, and can't be deleted.")
        Path(file).unlink()
        return Path(file)

    def count(self, run: str, plan: Plan, *, failed: bool) -> None:
        """A resumed run counts once, as it last ended. A plan that is edited starts afresh."""
        with self._kept.write() as connection:
            connection.execute("REPLACE INTO plan_runs VALUES (?, ?, ?)", (run, _identity(plan), failed))

    def _named(self, name: str, harness: Harness) -> LibraryPlan:
        every = self.all(harness)
        found = [each for each in every if each.listing.name == name] or [
            each for each in every if each.listing.file and Path(each.listing.file).stem == name
        ]
        if not found:
            raise InputError(f"There is no plan {name}. The plans are {listed([each.listing.name for each in every])}.")
        return found[0]

    def _own(self) -> Iterator[LibraryPlan]:
        """A plan goes by the name that it gives itself, or by its file's if another has taken that."""
        taken, trust = set[str](), Trust(self._workspace)
        for file in sorted(file for pattern in ("*.yml", "*.yaml") for file in self._folder.glob(pattern)):
            try:
                if not trust.accepts(file):
                    raise InputError(
                        f"{short_path(str(file))} came from elsewhere. Read it, and then run `strut trust`."
                    )
                plan = read_plan(file)
            except InputError as error:
                yield LibraryPlan(PlanInfo(name=file.stem, source="project", file=str(file), error=str(error)), None)
            else:
                yield self._shelved(file.stem if plan.name in taken else plan.name, plan, file)
                taken.add(plan.name)

    def _shelved(self, name: str, plan: Plan, file: Path | None) -> LibraryPlan:
        with self._kept.read() as connection:
            query = "SELECT count(*), total(failed) FROM plan_runs WHERE plan = ?"
            uses, failures = connection.execute(query, (_identity(plan),)).fetchone()
        listing = PlanInfo(
            name=name,
            source="project" if file else "built-in",
            description=" ".join(plan.description.split()),
            dimensions=plan.dimensions,
            file=str(file) if file else None,
            uses=uses,
            failures=failures,
        )
        return LibraryPlan(listing, plan)


def read_plan(file: Path) -> Plan:
    origin = short_path(str(file))
    if not file.is_file():
        raise InputError(f"There is no plan file {origin}.")
    return Plan.parse(read_text(file), origin, file.stem)


def _identity(plan: Plan) -> str:
    return fingerprint(plan.model_dump(mode="json"))
