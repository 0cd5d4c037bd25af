"""The plan library, and runs of a plan that the caller names."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from strut.answering.answer import Answer
from strut.api.arguments import Names, as_list
from strut.base.errors import InputError, Refused
from strut.base.safe_text import encodable, listed
from strut.evidence.scope import Scope
from strut.journal import Watch
from strut.plans.bundling import Bundling
from strut.plans.library.library import Library, PlanInfo
from strut.plans.library.matching import PlanMatch
from strut.plans.plan import Plan
from strut.plans.validation import ValidationResult, validate
from strut.questions.interpretation import Effort
from strut.questions.prose import EFFORTS, sizes
from strut.service import requests
from strut.service.run_manager import RunManager
from strut.service.sync_bridge import SyncBridge


class Plans:
    """A plan is named as `list` has it, or by the path of its file."""

    def __init__(self, runs: Callable[[bool], RunManager], portal: SyncBridge, watch: Watch) -> None:
        """`runs` is told whether anything will be stored."""
        self._runs = runs
        self._portal = portal
        self._watch = watch

    @property
    def _library(self) -> Library:
        return self._runs(False).library

    def list(self) -> builtins.list[PlanInfo]:
        return [each.listing for each in self._library.all(self._runs(False).harness)]

    def show(self, plan: str | Path) -> Plan:
        return self._library.find(str(plan), self._runs(False).harness)[0]

    def check(self, plan: str | Path) -> ValidationResult:
        try:
            found, origin, _ = self._library.find(str(plan), self._runs(False).harness)
            self._portal.call(self._runs(False).reach(found))
        except (InputError, Refused) as error:
            return ValidationResult(ok=False, errors=[str(error)], warnings=[])
        checked = validate(found, None, self._runs(False).tools)
        errors, warnings = ([f"{origin}: {each}" for each in own] for own in (checked.errors, checked.warnings))
        return checked.but(errors=errors, warnings=warnings)

    def match(
        self, question: str, *, corpus: Names = (), dimensions: Mapping[str, str] | None = None
    ) -> builtins.list[PlanMatch]:
        """The plans that `ask` would weigh. It chooses the first, unless that is `passed_over`."""
        asking = self._runs(False).asking()
        corpora = asking.knowledge.corpora
        scope = Scope(
            corpora=[each.name for each in corpora.select(as_list(corpus))] if corpus or corpora.all() else []
        )
        matcher = asking.matcher(encodable(question), scope, "normal", self._runs(False).harness, self._watch)
        return [match for match, _ in matcher.ranked(self._library.all(self._runs(False).harness), dimensions or {})]

    def run(
        self,
        plan: str | Path,
        bindings: Mapping[str, Any] | None = None,
        *,
        corpus: Names = (),
        where: str | None = None,
        follow: bool | str = False,
        effort: Effort = "normal",
        bundle: Bundling = "auto",
        dry_run: bool = False,
        cache: bool = True,
        yes: bool = False,
    ) -> Answer:
        """The answer also has the steps' `outputs`. Raises `RunStopped` if the run ends early."""
        if effort not in EFFORTS:
            raise InputError(f"There is no effort {effort}. Use {listed(list(EFFORTS), 'or')}.")
        request = requests.for_plan(self._runs(False), plan, as_list(corpus), where, follow)
        unset = set(request["plan"].optional_bindings) - request["plan"].default_bindings.keys()
        by_effort = {name: size for name, size in sizes(effort, self._runs(False).harness).items() if name in unset}
        request |= {
            "bindings": by_effort | dict(bindings or {}),
            "bundle": bundle,
            "dry_run": dry_run,
            "reuse_replies": cache,
        }
        return self._portal.call(self._runs(True).start("plan", request, yes=yes))

    def save(self, name: str, *, run: str | None = None) -> Path:
        """Keep the plan of a run, or of the latest answer, as one of the project's."""
        return self._library.save(self._runs(False).answered(run), name)

    def delete(self, name: str) -> Path:
        return self._library.delete(name)
