"""The plan library, and runs of a plan that the caller names."""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from strut.api.portal import Portal
from strut.api.runs import Runs
from strut.base.errors import InputError
from strut.base.harness import Harness
from strut.base.text import encodable, listed
from strut.control import Answer
from strut.control.bundling import BUNDLE, Bundling
from strut.control.checks import Review, review
from strut.control.library import Listing
from strut.control.matching import Match
from strut.control.plan import Plan, Step
from strut.control.reading.prose import sizes
from strut.control.reading.reading import Effort
from strut.journal import Watch
from strut.knowledge.where import parse
from strut.operators.scope import Scope
from strut.tool_gateway import canonical

EXTRACTION = [
    Step(id="search", tool="search"),
    Step(id="extract", tool="extract", args={"inputs": "$search.rows", "fields": "$fields", "single": True}),
    Step(id="store", tool="store_aspects", args={"items": "$extract.extractions"}),
]


class Plans:
    """A plan is named as `list` has it, or by the path of its file."""

    def __init__(self, runs: Runs, portal: Portal, watch: Watch) -> None:
        self._runs = runs
        self._library = runs.library
        self._portal = portal
        self._watch = watch

    def list(self) -> builtins.list[Listing]:
        return [each.listing for each in self._library.all(Harness())]

    def show(self, plan: str | Path) -> Plan:
        return self._library.find(str(plan), Harness())[0]

    def check(self, plan: str | Path) -> Review:
        try:
            found, origin, _ = self._library.find(str(plan), Harness())
        except InputError as error:
            return Review(ok=False, errors=[str(error)], warnings=[])
        checked = review(found, None, self._runs.asking().tools.tools)
        return checked.but(
            **{name: [f"{origin}: {each}" for each in getattr(checked, name)] for name in ("errors", "warnings")}
        )

    def match(
        self, question: str, *, corpus: Sequence[str] = (), dimensions: Mapping[str, str] | None = None
    ) -> builtins.list[Match]:
        """The plans that `ask` would weigh. It chooses the first, unless that is `passed_over`."""
        asking = self._runs.asking(self._runs.model())
        scope = (
            Scope(
                corpora=[
                    each.name
                    for each in asking.knowledge.corpora.select([corpus] if isinstance(corpus, str) else corpus)
                ]
            )
            if asking.knowledge.corpora.all()
            else Scope()
        )
        matcher = asking.matcher(encodable(question), scope, "normal", Harness(), self._watch)
        return [match for match, _ in matcher.ranked(self._library.all(Harness()), dimensions or {})]

    def run(
        self,
        plan: str | Path,
        bindings: Mapping[str, Any] | None = None,
        *,
        corpus: Sequence[str] = (),
        where: str | None = None,
        follow: bool | str = False,
        effort: Effort = "normal",
        bundle: Bundling = "auto",
        dry_run: bool = False,
        cache: bool = True,
        yes: bool = False,
    ) -> Answer:
        """The answer also has the steps' `outputs`. Raises `RunStopped` if the run ends early."""
        request = self.request(plan, bindings, [corpus] if isinstance(corpus, str) else corpus, where, follow)
        unset = set(request["plan"].optional_bindings) - request["plan"].default_bindings.keys()
        request["bindings"] = {
            name: size for name, size in sizes(effort, Harness()).items() if name in unset
        } | request["bindings"]
        request |= {"effort": effort, "bundle": bundle, "dry_run": dry_run, "reuse_replies": cache}
        return self._portal.call(self._runs.start("plan", request, yes=yes))

    def save(self, run: str | None, name: str) -> Path:
        """Keep the plan of a run, or of the latest answer, as one of the project's."""
        return self._library.save(self._runs.journal.state(run) if run else self._runs.latest_answer(), name)

    def delete(self, name: str) -> Path:
        return self._library.delete(name)

    # The rest serves `Strut`, and is not public.

    def request(
        self,
        plan: str | Path | None,
        bindings: Mapping[str, Any] | None,
        corpora: Sequence[str],
        where: str | None,
        follow: bool | str,
    ) -> dict[str, Any]:
        parse(where or "")
        request: dict[str, Any] = {
            "bindings": dict(bindings or {}),
            "corpora": corpora,
            "where": encodable(where or ""),
        }
        if plan is not None:
            request |= zip(("plan", "origin", "source"), self._library.find(str(plan), Harness()), strict=True)
        if follow:
            request["follows"] = (
                self._runs.latest_answer() if follow is True else self._runs.journal.state(follow)
            ).run
        return request

    def call(self, name: str, arguments: Mapping[str, Any], *, yes: bool) -> dict[str, Any]:
        tools = self._runs.asking().tools.tools
        if (tool := tools.get(canonical(name))) is None:
            raise InputError(f"There is no tool {name}. The tools are {listed(sorted(tools.keys() - {BUNDLE}))}.")
        tool.checked(arguments)
        # Each argument is a binding, so that a dollar sign in it stays text.
        bindings = tool.spelled(arguments)
        step = Step(id="_call", tool=tool.name, args={key: f"${key}" for key in bindings})
        answer = self._portal.call(
            self._runs.start("tool", {"plan": Plan(name=tool.name, steps=[step]), "bindings": bindings}, yes=yes)
        )
        return (answer.outputs or {})[step.id]

    def extract_aspects(self, fields: str, corpora: Sequence[str], *, yes: bool) -> int:
        if self._runs.model() is None:
            raise InputError("Extracting aspects takes a language model. Name one with --model.")
        request = {
            "plan": Plan(name="extract-aspects", steps=EXTRACTION),
            "bindings": {"fields": fields},
            "corpora": corpora,
        }
        return int((self._portal.call(self._runs.start("index", request, yes=yes)).outputs or {})["store"]["stored"])
