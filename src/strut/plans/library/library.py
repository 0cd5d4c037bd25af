"""The plan library: the built-in plans, the project's plans in `.strut/plans`, and how often each has run and failed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Literal

import yaml

from strut.base.config.harness import Entry, Harness
from strut.base.config.trust import Trust
from strut.base.data_model import Data
from strut.base.database import Database
from strut.base.errors import InputError
from strut.base.folders import STATE, short_path, write_atomically
from strut.base.safe_text import fingerprint, listed
from strut.journal import RunState
from strut.plans.plan import Plan
from strut.plans.validation import SCOPE
from strut.plans.yaml_files import read_text, yaml_files_in

BUILT_IN = {
    file.name.removesuffix(".yml"): Entry(f"plans.{file.name.removesuffix('.yml')}", file.read_text("utf-8"))
    for file in sorted((resources.files(__package__) / "builtin").iterdir(), key=str)
}
SAVED = "saved"
"""The tag of a plan that was saved from a run, and so has the bindings of one question."""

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


def _parsed(text: str, entry: Entry[str]) -> Plan:
    """The loader for untrusted YAML is written in Python, and would add a tenth of a second to every question."""
    if text == entry.default and yaml.__with_libyaml__:
        return Plan.model_validate(yaml.load(text, yaml.CSafeLoader))
    return Plan.parse(text, entry.name)


class Library:
    def __init__(self, workspace: Path, database: Database) -> None:
        self._workspace = workspace
        self._folder = workspace / STATE / "plans"
        self._database = database

    def all(self, harness: Harness) -> list[LibraryPlan]:
        """The project's plans first, then the built-in ones, even where names repeat."""
        built_in = {name: _parsed(harness[entry], entry) for name, entry in BUILT_IN.items()}
        return [*self._project_plans(), *(self._with_statistics(name, plan, None) for name, plan in built_in.items())]

    def find(self, name: str, harness: Harness) -> tuple[Plan, str, str]:
        """Find a plan by name or path. Returns the plan, its name for errors, and its source."""
        if (path := Path(name).expanduser()).is_file() or path.suffix in {".yml", ".yaml", ".json"}:
            return read_plan(path), name, "file"
        entry = self._named(name, harness)
        if entry.plan is None:
            raise InputError(entry.listing.error)
        file = entry.listing.file
        return entry.plan, short_path(file) if file else f"The plan {entry.listing.name}", "library"

    def save(self, state: RunState, name: str) -> Path:
        """Save a run's plan, with the run's bindings as defaults and its question as the description."""
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} is not a valid plan name. Use letters, digits, hyphens and underscores.")
        if name in {entry.listing.name for entry in self.all(Harness())}:
            raise InputError(f"There is already a plan {name}. Choose another name, or delete that one first.")
        if state.plan is None:
            raise InputError(f"Run {state.run} ended before it had a plan.")
        plan, bindings = Plan.model_validate(state.plan.plan), dict(state.plan.bindings)
        if "among" in (scope := bindings.pop(SCOPE, {})):
            raise InputError(f"Run {state.run} was a follow-up. Ask the question in full, and save that run.")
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
        """Record a run of the plan. A resumed run counts once, by its last result. Editing a plan resets its counts."""
        with self._database.write() as connection:
            connection.execute("REPLACE INTO plan_runs VALUES (?, ?, ?)", (run, _identity(plan), failed))

    def _named(self, name: str, harness: Harness) -> LibraryPlan:
        entries = self.all(harness)
        names = [entry.listing.name for entry in entries]
        stems = [Path(entry.listing.file).stem if entry.listing.file else None for entry in entries]
        if name not in names and name not in stems:
            raise InputError(f"There is no plan {name}. The plans are {listed(names)}.")
        return entries[names.index(name) if name in names else stems.index(name)]

    def _project_plans(self) -> Iterator[LibraryPlan]:
        """A plan is listed under its `name`, or under its file's name if another plan already has that name."""
        taken, trust = set[str](), Trust(self._workspace)
        for file in yaml_files_in(self._folder):
            try:
                if not trust.accepts(file):
                    raise InputError(f"{short_path(str(file))} is not trusted yet. Read it, then run `strut trust`.")
                plan = read_plan(file)
            except InputError as error:
                yield LibraryPlan(PlanInfo(name=file.stem, source="project", file=str(file), error=str(error)), None)
            else:
                yield self._with_statistics(file.stem if plan.name in taken else plan.name, plan, file)
                taken.add(plan.name)

    def _with_statistics(self, name: str, plan: Plan, file: Path | None) -> LibraryPlan:
        with self._database.read() as connection:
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
