"""A run's finished steps as typed results, and which of them the answer is made from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from strut.evidence.results import OperatorOutput, Tally, View
from strut.evidence.rows import Row, Source, Statement
from strut.journal import RunState
from strut.operators import OPERATORS
from strut.plans.bundling import finished_outputs
from strut.plans.library.search_tool import PlanSearch
from strut.plans.nexus_format import canonical_name
from strut.plans.plan import Plan

RETRIEVAL = {"search", "query", "search_metadata_scoped", "store_get_many"}

_KINDS = {name: operator.output for name, operator in OPERATORS.items()} | {PlanSearch.name: PlanSearch.output}


@dataclass(frozen=True)
class StepOutputs:
    state: RunState

    @cached_property
    def plan(self) -> Plan | None:
        return Plan.model_validate(self.state.plan.plan) if self.state.plan else None

    @cached_property
    def tools(self) -> dict[str, str]:
        return {step.id: canonical_name(step.tool) for step in self.plan.steps} if self.plan else {}

    @cached_property
    def results(self) -> dict[str, OperatorOutput]:
        """In the plan's order. A tool that is no operator has none."""
        finished = finished_outputs(self.state)
        return {
            name: _KINDS[tool].model_validate(finished[name])
            for name, tool in self.tools.items()
            if name in finished and tool in _KINDS
        }

    @cached_property
    def views(self) -> dict[str, View]:
        return {name: result.view() for name, result in self.results.items()}

    @cached_property
    def ends(self) -> list[str]:
        """The operators whose output no other uses, the plan's last at the head."""
        operators = [name for name, tool in self.tools.items() if tool in _KINDS]
        used = {name for operator in operators for name in self._needs[operator]}
        return [name for name in reversed(operators) if name not in used]

    def lineage(self, end: str) -> list[str]:
        """The finished steps that lead to this one, itself included, nearest first."""
        found = [end]
        for name in found:
            found += [each for each in self.tools if each in self._needs[name] and each not in found]
        return [name for name in found if name in self.results]

    def _up_to_table(self, end: str) -> Iterator[str]:
        """The lineage as far as the first step that has rows to show."""
        for name in self.lineage(end):
            yield name
            if self.views[name].rows is not None:
                return

    def table(self) -> tuple[View, list[Source]]:
        """The last rows that there are to show, with what is said of them, and the sources that that cites."""
        steps = list(self._up_to_table(self.ends[0])) if self.ends else []
        view = replace(
            self.views[steps[-1]] if steps else View(),
            statements=list(self._said()),
            warnings=[warning for each in self.views.values() for warning in each.warnings],
        )
        rows = (
            row
            for name, result in self.results.items()
            for row in (*getattr(result, "rows", ()), *(self.views[name].rows or ()))
        )
        known = {source.chash: source for row in rows for source in row.sources}
        cited = [known[chash] for statement in view.statements for chash in statement.citations if chash in known]
        # Of passages that no step has sifted, only what was cited is evidence.
        if cited and steps and self.tools[steps[-1]] in RETRIEVAL:
            view = replace(view, rows=[Row(sources=(source,)) for source in dict.fromkeys(cited)], columns={})
        return view, cited

    def _said(self) -> Iterator[Statement]:
        """Where a plan has several ends that say something, each is under its step's name."""
        ends = {
            end: [each for name in reversed(list(self._up_to_table(end))) for each in self.views[name].statements]
            for end in reversed(self.ends)
            if end == self.ends[0] or self.tools[end] != "traverse"
        }
        several = sum(map(bool, ends.values())) > 1
        for end, statements in ends.items():
            yield from (each.but(heading=each.heading or end) if several else each for each in statements)

    def tally(self, steps: list[str]) -> Tally:
        return sum((result.tally for name, result in self.results.items() if name in steps), Tally())

    def scratch(self) -> tuple[list[Row], list[str]]:
        """The rows that a follow-up means by "those", and why a count over them is an estimate.

        They are the last that were selected: what was counted or summarized, and not the count or the summary.
        """
        lineage = self.lineage(self.ends[0]) if self.ends else []
        for name in lineage:
            result, tool = self.results[name], self.tools[name]
            if tool == "aggregate" and len(rows := result.view().rows or ()) == 1 and len(lineage) > 1:
                members, counted = set(rows[0].fields["documents"]), self._selected(lineage)
                return [row for row in counted if not row.origin or row.origin.document in members], self.tally(
                    lineage
                ).inexact
        return self._selected(lineage), self.tally(lineage).inexact

    def _selected(self, lineage: list[str]) -> list[Row]:
        views = (self.views[name] for name in lineage if self.tools[name] not in {"aggregate", "groupby"})
        return next((list(view.rows) for view in views if view.rows is not None), [])

    @cached_property
    def _needs(self) -> dict[str, set[str]]:
        """A step that only waits for another makes no use of it."""
        steps = self.plan.steps if self.plan else []
        return {step.id: {each.name for each in step.references} & self.tools.keys() for step in steps}
