"""A plan: steps whose `$references` are the edges of a graph."""

from typing import Any, Self

import yaml
from pydantic import Field, ValidationError, model_validator

from strut.base.data import Data, explain
from strut.base.errors import InputError
from strut.control.references import Reference, references


class Step(Data):
    id: str = Field(pattern=r"^[A-Za-z_]\w*$")
    tool: str
    args: dict[str, Any] = {}

    @property
    def references(self) -> list[Reference]:
        return list(references(self.args))


class Plan(Data):
    name: str
    description: str = ""
    required_bindings: list[str] = []
    default_bindings: dict[str, Any] = {}
    steps: list[Step] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _number_steps(cls, plan: Any) -> Any:
        if not (isinstance(plan, dict) and isinstance(plan.get("steps"), list)):
            return plan
        numbered = enumerate(plan["steps"], 1)
        return {
            **plan,
            "steps": [{"id": f"step{n}", **step} if isinstance(step, dict) else step for n, step in numbered],
        }

    @classmethod
    def parse(cls, text: str, origin: str) -> Self:
        try:
            return cls.model_validate(yaml.safe_load(text))
        except yaml.YAMLError as error:
            raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from None
        except ValidationError as error:
            raise InputError(f"{origin} is not a plan: {explain(error)}.") from None

    def needs(self) -> dict[str, set[str]]:
        """For each step, the steps whose output it uses."""
        ids = {step.id for step in self.steps}
        return {step.id: {reference.name for reference in step.references} & ids for step in self.steps}
