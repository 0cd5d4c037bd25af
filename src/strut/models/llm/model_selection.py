"""Score the models that could take a call, and choose one. Nothing here contacts a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from strut.base.config.harness import Entry, Harness
from strut.models.llm.profile import ModelProfile

Role = Literal["main", "spare", "cloud"]

LOCAL = Entry("router.local", 40.0)
NATIVE_TOOLS = Entry("router.native_tools", 5.0)
TOO_SMALL = Entry("router.window_too_small", -150.0)
PER_FAILURE = Entry("router.per_failure", -5.0)
PER_PLACE = Entry("router.per_place_in_the_users_list", -10.0)
PER_DOLLAR = Entry("router.per_dollar", -50.0)
MAIN = 100.0


@dataclass(frozen=True)
class CandidateModel:
    spec: str
    role: Role
    profile: ModelProfile | None
    """`None` if its server could not be asked."""
    failures: int = 0
    """In a row, in this turn."""


@dataclass(frozen=True)
class Needs:
    tokens: int = 0
    tools: bool = False
    vision: bool = False


@dataclass(frozen=True)
class ModelChoice:
    spec: str
    reason: str
    scores: dict[str, float]


def route(candidates: Sequence[CandidateModel], needs: Needs, patience: int, harness: Harness) -> ModelChoice | None:
    """The best of the models that can take the call. They come in the user's order, the preferred one first.

    A call leaves the preferred model for the cloud only when no local one can take it: never for a window or for tools.
    """
    objections = {model.spec: _why_unusable(model, needs, patience) for model in candidates}
    usable = [model for model in candidates if not objections[model.spec]]
    usable = [model for model in usable if model is candidates[0] or not _is_remote(model)] or usable
    scores = {model.spec: _score(model, candidates.index(model), needs, harness) for model in usable}
    if not scores:
        return None
    best, first = max(scores, key=scores.__getitem__), candidates[0].spec
    if best == first:
        return ModelChoice(best, f"it is the {candidates[0].role} model", scores)
    return ModelChoice(best, f"{first} {objections[first] or 'has too small a window'}", scores)


def _is_remote(candidate: CandidateModel) -> bool:
    return candidate.role == "cloud" or bool(candidate.profile and candidate.profile.destination)


def _why_unusable(candidate: CandidateModel, needs: Needs, patience: int) -> str | None:
    if candidate.profile is None:
        return "could not be reached"
    if candidate.failures >= patience:
        return "failed" if candidate.failures == 1 else f"failed {candidate.failures} times in a row"
    if needs.vision and not candidate.profile.vision:
        return "can't see images"
    return None


def _score(candidate: CandidateModel, place: int, needs: Needs, harness: Harness) -> float:
    profile = candidate.profile
    assert profile is not None
    too_small = needs.tokens > (profile.window or needs.tokens)
    terms = [
        MAIN * (place == 0),
        harness[PER_PLACE] * place,
        harness[LOCAL] * (profile.destination is None),
        harness[NATIVE_TOOLS] * (needs.tools and profile.native_tools),
        harness[TOO_SMALL] * too_small,
        harness[PER_FAILURE] * candidate.failures,
        harness[PER_DOLLAR] * profile.price.cost(needs.tokens, 0, (0, 0)),
    ]
    return round(sum(terms), 2)
