"""`Plan` and `Step`: a graph of tool calls whose edges are `$references`, and how it is read from and written to YAML."""

from typing import Any, Self

import yaml
from pydantic import ConfigDict, Field, ValidationError, model_validator

from strut.base.data_model import Data
from strut.base.errors import InputError
from strut.plans.nexus_format import translate_plan, translate_step
from strut.plans.references import Reference, references
from strut.plans.yaml_files import CommaList, load_mapping

VERSION = 1


class Step(Data):
    id: str = Field(pattern=r"^[A-Za-z_]\w*$")
    tool: str
    args: dict[str, Any] = {}
    after: CommaList = []
    """Steps to wait for, besides those that its arguments refer to."""
    expect: dict[str, Any] = {}
    """The step fails unless its output has these values."""
    description: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_nexus(cls, step: Any) -> Any:
        return translate_step(step) if isinstance(step, dict) else step

    @property
    def references(self) -> list[Reference]:
        return list(references(self.args))


class Plan(Data):
    model_config = ConfigDict(extra="allow")

    name: str
    version: int = VERSION
    description: str = ""
    dimensions: dict[str, str] = {}
    tags: CommaList = []
    required_bindings: CommaList = []
    optional_bindings: CommaList = []
    default_bindings: dict[str, Any] = {}
    steps: list[Step] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_nexus(cls, plan: Any) -> Any:
        return translate_plan(plan) if isinstance(plan, dict) else plan

    @classmethod
    def parse(cls, text: str, origin: str, name: str = "plan") -> Self:
        """`origin` names the source in errors. `name` is used if the plan has no name of its own."""
        document = load_mapping(text, origin, "a plan", VERSION)
        try:
            return cls.model_validate({"name": name} | document)
        except ValidationError as error:
            problems = (f"{_location(problem['loc'])}{problem['msg']}" for problem in error.errors())
            raise InputError(f"{origin} is not a plan: {'; '.join(problems)}.") from None

    def as_yaml(self) -> str:
        document = {"name": self.name, "version": VERSION} | self.model_dump(mode="json", exclude_defaults=True)
        return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)

    def needs(self) -> dict[str, set[str]]:
        """For each step, the steps that it waits for."""
        ids = {step.id for step in self.steps}
        return {step.id: {*step.after, *(reference.name for reference in step.references)} & ids for step in self.steps}

    def bindings(self) -> set[str]:
        """The names that the steps take from the caller."""
        referenced = {reference.name for step in self.steps for reference in step.references}
        return referenced - {step.id for step in self.steps}


def _location(location: tuple[int | str, ...]) -> str:
    match location:
        case ("steps", int(index), *inner):
            return f"step {index + 1}, {'.'.join(map(str, inner))}: " if inner else f"step {index + 1}: "
    return f"{'.'.join(map(str, location))}: " if location else ""
