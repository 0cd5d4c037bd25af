"""`Interpretation`, one way to understand a question, and the `QuestionContext` that it is interpreted in."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from strut.base.config.harness import Entry, Harness
from strut.base.errors import InputError
from strut.index import Origin
from strut.index.catalog.catalog import Catalog
from strut.index.catalog.where import Condition
from strut.tables.phrasing import Vocabulary

Effort = Literal["quick", "normal", "thorough"]

SIZES = ("documents", "passages", "excerpts", "enough", "findings")
EFFORTS = {
    effort: {size: Entry(f"effort.{effort}.{size}", value) for size, value in zip(SIZES, values, strict=True)}
    for effort, values in {
        "quick": (4, 12, 10, 5, 5),
        "normal": (6, 30, 24, 11, 18),
        "thorough": (8, 120, 160, 80, 80),
    }.items()
}
"""How much is read where sentences are picked one by one."""

SURE, LIKELY, PLAIN, UNLIKELY = 0.9, 0.7, 0.4, 0.0


@dataclass(frozen=True)
class QuestionContext:
    vocabulary: Vocabulary
    catalog: Catalog
    corpora: Sequence[str]
    harness: Harness = field(default_factory=Harness)
    effort: Effort = "normal"
    has_model: bool = False

    def find(self, name: str) -> Origin | None:
        with suppress(InputError):
            return self.catalog.find(name, corpus=self.corpora)
        return None


@dataclass(frozen=True)
class Interpretation:
    plan: str
    bindings: Mapping[str, Any]
    said: str
    """In words, for the person who asked."""
    confidence: float
    """On the scale of a cosine, against which the project's own plans are weighed."""
    conditions: Sequence[Condition] = ()
    unapplied: Sequence[str] = ()
