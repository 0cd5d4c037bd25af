"""A plan: steps whose `$references` are the edges of a graph. Its file is Nexus's YAML, extended."""

import json
from typing import Annotated, Any, Self

import yaml
from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from strut.base.data import Data
from strut.base.errors import InputError
from strut.control.references import Reference, references

VERSION = 1
LONGEST_FILE = 200_000
MOST_PARTS = 50_000


def _words(value: object) -> object:
    return [word.strip() for word in value.split(",") if word.strip()] if isinstance(value, str) else value


Words = Annotated[list[str], BeforeValidator(_words)]


class Step(Data):
    id: str = Field(pattern=r"^[A-Za-z_]\w*$")
    tool: str
    args: dict[str, Any] = {}
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _gather_arguments(cls, step: Any) -> Any:
        """Nexus writes a search's `scope`, and a traversal's `purpose` and `link_types`, beside the arguments."""
        if not (isinstance(step, dict) and isinstance(args := step.get("args") or {}, dict)):
            return step
        beside = {name: step[name] for name in ("purpose", "link_types") if name in step}
        scope = step.get("scope") or {}
        if not isinstance(scope, dict):
            return step
        beside |= {
            own: scope[name] for name, own in (("topic", "topic"), ("taxonomy_domain", "domain")) if name in scope
        }
        return {name: value for name, value in step.items() if name not in {*beside, "scope"}} | {"args": beside | args}

    @property
    def references(self) -> list[Reference]:
        return list(references(self.args))


class Plan(Data):
    model_config = ConfigDict(extra="allow")

    name: str
    version: int = VERSION
    description: str = ""
    dimensions: dict[str, str] = {}
    tags: Words = []
    required_bindings: Words = []
    optional_bindings: Words = []
    default_bindings: dict[str, Any] = {}
    steps: list[Step] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _find_steps(cls, plan: Any) -> Any:
        if not isinstance(plan, dict):
            return plan
        plan = {key: value for key, value in plan.items() if value is not None}
        inner = plan.pop("plan_json", {})
        inner = json.loads(inner) if isinstance(inner, str) else inner
        steps = plan.get("steps", inner.get("steps") if isinstance(inner, dict) else None)
        if not isinstance(steps, list):
            return plan
        return plan | {
            "steps": [{"id": f"step{n}", **step} if isinstance(step, dict) else step for n, step in enumerate(steps, 1)]
        }

    @classmethod
    def parse(cls, text: str, origin: str, name: str = "plan") -> Self:
        """`origin` is how errors name it, and `name` is for one that gives itself none."""
        document = _load(text, origin)
        if not isinstance(document, dict):
            raise InputError(f"{origin} is not a plan: it must be a mapping, with steps.")
        if isinstance(version := document.get("version"), int) and version > VERSION:
            raise InputError(
                f"{origin} has format {version}, and this Strut reads up to {VERSION}. Upgrade Strut to run it."
            )
        try:
            return cls.model_validate({"name": name} | document)
        except ValidationError as error:
            problems = (f"{_place(each['loc'])}{each['msg']}" for each in error.errors())
            raise InputError(f"{origin} is not a plan: {'; '.join(problems)}.") from None

    def as_yaml(self) -> str:
        document = {"name": self.name, "version": VERSION} | self.model_dump(mode="json", exclude_defaults=True)
        return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)

    def needs(self) -> dict[str, set[str]]:
        """For each step, the steps whose output it uses."""
        ids = {step.id for step in self.steps}
        return {step.id: {reference.name for reference in step.references} & ids for step in self.steps}

    def bindings(self) -> set[str]:
        """The names that its steps take from the caller."""
        return {reference.name for step in self.steps for reference in step.references} - {
            step.id for step in self.steps
        }


def _load(text: str, origin: str) -> Any:
    """As JSON values. An alias can make a short file stand for a vast one, so its parts are counted."""
    if len(text) > LONGEST_FILE:
        raise InputError(f"{origin} is longer than the limit of {LONGEST_FILE:,} characters.")
    try:
        waiting = [document := yaml.safe_load(text)]
        for _ in range(MOST_PARTS):
            if not waiting:
                return json.loads(json.dumps(document, default=str, skipkeys=True))
            part = waiting.pop()
            waiting += part.values() if isinstance(part, dict) else part if isinstance(part, list | tuple) else ()
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise InputError(f"{origin} is nested too deeply.") from None
    raise InputError(f"{origin} has more than the limit of {MOST_PARTS:,} parts, once its aliases are expanded.")


def _place(location: tuple[int | str, ...]) -> str:
    match location:
        case ("steps", int(index), *inner):
            return f"step {index + 1}, {'.'.join(map(str, inner))}: " if inner else f"step {index + 1}: "
    return f"{'.'.join(map(str, location))}: " if location else ""
