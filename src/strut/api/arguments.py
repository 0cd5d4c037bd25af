"""Where a call takes several names or paths, it takes one alone too."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

Names = str | Sequence[str]
Paths = str | Path | Sequence[str | Path]
T = TypeVar("T", bound=str | Path)


def as_list(given: T | Sequence[T]) -> list[T]:
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]
