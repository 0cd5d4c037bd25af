"""The base of typed data that crosses a boundary or is stored."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError


class Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed. They are not checked again."""
        return self.model_copy(update=changes)


def explain(error: ValidationError) -> str:
    """One line that names each wrong field."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ") for problem in error.errors()
    )
