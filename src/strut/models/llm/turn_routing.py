"""Routing within one turn: count failures, escalate, and tell the user when text leaves the machine."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from strut.base.config.harness import Entry
from strut.base.errors import ModelError, Refused
from strut.base.progress import Notice, SendingNotice
from strut.journal import CallContext
from strut.journal.events import Escalated, ModelChosen
from strut.models.llm.model import Model
from strut.models.llm.model_selection import CandidateModel, ModelChoice, Needs, Role, route
from strut.models.llm.prices import ASSUMED
from strut.models.llm.provider import Misconfigured

FAILURES_BEFORE_SWITCH = Entry("router.failures_before_moving_on", 2)


@dataclass(frozen=True)
class ModelSet:
    """The models that the user has named. No other is ever called."""

    main: Model
    spares: Sequence[Model] = ()
    cloud: Model | None = None


class TurnRouting:
    def __init__(self, model_set: ModelSet) -> None:
        self.models = model_set
        self.looks_hard = False
        """The Decision Plane's hint. It makes one failure enough to move on, and never moves a call by itself."""
        self._failures: Counter[str] = Counter()
        self._unreachable: dict[str, ModelError] = {}
        self._announced: set[str] = set()

    def escalate(self, reason: str, context: CallContext) -> None:
        if self.models.cloud is None:
            raise Refused("No cloud model is named, so nothing leaves this machine. Set STRUT_CLOUD_MODEL to allow it.")
        if context.run.state.escalation is None:
            context.run.emit(Escalated(reason=reason))
            context.report(Notice(f"Escalating to {self.models.cloud.spec}: {reason}."))

    async def can_see(self) -> bool:
        """Whether images can be sent. Other models are assumed to take them, to avoid contacting their servers."""
        return bool(self.models.cloud or self.models.spares) or (await self.models.main.profile()).vision

    def record_result(self, spec: str, *, failed: bool) -> None:
        self._failures[spec] = self._failures[spec] + 1 if failed else 0

    async def choose(self, needs: Needs, context: CallContext) -> tuple[Model, ModelChoice]:
        """The model for the next call. If all have failed too often, the preferred one still gets it."""
        models = self._eligible(context)
        patience = 1 if self.looks_hard else context.harness[FAILURES_BEFORE_SWITCH]
        candidates: list[CandidateModel] = []
        for model, role in models.items():
            candidates.append(await self._candidate(model, role))
            # While the preferred model is enough, no other server is contacted.
            if _is_enough(candidates[0], needs, patience):
                break
        selection = route(candidates, needs, patience, context.harness)
        if not (selection := selection or route(candidates[:1], needs, candidates[0].failures + 1, context.harness)):
            raise next(iter(self._unreachable.values()), None) or Misconfigured(
                f"{candidates[0].spec} can't see images. Name a model that can, as --model or STRUT_CLOUD_MODEL."
            )
        return next(model for model in models if model.spec == selection.spec), selection

    async def commit(self, model: Model, selection: ModelChoice, context: CallContext) -> None:
        """Record the choice and say so, before anything is sent."""
        state, profile = context.run.state, await model.profile()
        if model is self.models.cloud and model is not self.models.main:
            self.escalate(selection.reason, context)
        if not state.routing or state.routing[-1].model != model.spec:
            reason = state.escalation.reason if state.escalation and model is self.models.cloud else selection.reason
            context.run.emit(ModelChosen(model=model.spec, reason=reason, scores=selection.scores))
        if model.spec in self._announced:
            return
        self._announced.add(model.spec)
        if model in self.models.spares:
            context.report(Notice(f"Using {model.spec}: {selection.reason}."))
        if profile.destination:
            context.report(SendingNotice.to(profile.destination, model.spec))
        if profile.price.assumed:
            rate = f"${ASSUMED[0]:g} and ${ASSUMED[1]:g} a million tokens in and out"
            context.report(Notice(f"Its price is unknown, so the budget assumes {rate}. See the `prices` setting."))

    async def would_switch(self, spec: str, needs: Needs, context: CallContext) -> bool:
        """Whether another try would go to another model."""
        with suppress(ModelError):
            model, _ = await self.choose(needs, context)
            return model.spec != spec and not self._failures[model.spec]
        return False

    def has_alternative(self, context: CallContext) -> bool:
        return len(self._eligible(context)) > 1

    def _eligible(self, context: CallContext) -> dict[Model, Role]:
        main, spares, cloud = self.models.main, self.models.spares, self.models.cloud
        if cloud and context.run.state.escalation:
            return {cloud: "cloud"}
        models: dict[Model, Role] = {main: "main"}
        for other in filter(None, (*spares, cloud)):
            models.setdefault(other, "cloud" if other is cloud else "spare")
        return models

    async def _candidate(self, model: Model, role: Role) -> CandidateModel:
        if model.spec not in self._unreachable:
            try:
                return CandidateModel(model.spec, role, await model.profile(), self._failures[model.spec])
            except Misconfigured:
                raise
            except ModelError as error:
                self._unreachable[model.spec] = error
        return CandidateModel(model.spec, role, None)


def _is_enough(candidate: CandidateModel, needs: Needs, patience: int) -> bool:
    profile = candidate.profile
    fits = profile and needs.tokens <= (profile.window or needs.tokens) and (profile.vision or not needs.vision)
    return bool(fits) and candidate.failures < patience
