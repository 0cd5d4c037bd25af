"""The typed results of a run's finished steps, and which of them make up the answer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, takewhile

from strut.answering.research import Research, ResearchOutput
from strut.evidence.operator_output import OperatorOutput, Tally, View
from strut.evidence.operator_rows import Row, Source, Statement
from strut.journal import RunState
from strut.operators import OPERATORS
from strut.plans.bundling import finished_outputs
from strut.plans.library.search_tool import PlanSearch, PlanSearchOutput
from strut.plans.nexus_format import canonical_name
from strut.plans.plan import Plan
from strut.plans.references import references
from strut.tables.columns import DOCUMENTS
from strut.tables.compiling.clauses import Clauses

RETRIEVAL = {"search", "query", "search_metadata_scoped", "store_get_many", "retrieve"}

_OUTPUT_TYPES = {name: operator.output for name, operator in OPERATORS.items()}
_OUTPUT_TYPES |= {PlanSearch.name: PlanSearchOutput, Research.name: ResearchOutput}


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
        """In the plan's order. Only operators have results."""
        finished = finished_outputs(self.state)
        results = {
            name: _OUTPUT_TYPES[tool].model_validate(finished[name]) if name in finished else self._so_far(name)
            for name, tool in self.tools.items()
            if tool in _OUTPUT_TYPES
        }
        return {name: result for name, result in results.items() if result}

    def rounds_of(self, step: str) -> list[str]:
        """The paths of the rounds that a research step has started, in order."""
        return list(takewhile(self.state.plans.__contains__, (f"{step}/round{number}" for number in count(1))))

    def _so_far(self, step: str) -> OperatorOutput | None:
        """Of research that was stopped, the latest passages that it had gathered."""
        for path in reversed(self.rounds_of(step)):
            for result in reversed(StepOutputs(self.state.within(path)).results.values()):
                if any(row.sources for row in result.view().rows or ()):
                    return result
        return None

    @cached_property
    def views(self) -> dict[str, View]:
        return {name: result.view() for name, result in self.results.items()}

    @cached_property
    def final_steps(self) -> list[str]:
        """The operators whose output no other operator uses, last step first."""
        operators = [name for name, tool in self.tools.items() if tool in _OUTPUT_TYPES]
        used = {name for operator in operators for name in self._needs[operator]}
        return [name for name in reversed(operators) if name not in used]

    def lineage(self, end: str) -> list[str]:
        """The finished steps that lead to this one, itself included, nearest first."""
        steps = [end]
        for name in steps:
            steps += [needed for needed in self.tools if needed in self._needs[name] and needed not in steps]
        return [name for name in steps if name in self.results]

    def _up_to_table(self, end: str) -> Iterator[str]:
        """The lineage as far as the first step that has rows to show."""
        for name in self.lineage(end):
            yield name
            if self.views[name].rows is not None:
                return

    def table(self) -> tuple[View, list[Source]]:
        """The last rows to show, with the plan's statements and warnings, and the sources that the statements cite."""
        steps = list(self._up_to_table(self.final_steps[0])) if self.final_steps else []
        view = replace(
            self.views[steps[-1]] if steps else View(),
            conclusion=self.views[steps[0]].conclusion if steps else None,
            statements=list(self._statements()),
            warnings=[warning for step_view in self.views.values() for warning in step_view.warnings],
        )
        rows = (
            row
            for name, result in self.results.items()
            for row in (*getattr(result, "rows", ()), *getattr(result, "sources", ()), *(self.views[name].rows or ()))
            if isinstance(row, Row)
        )
        known = {source.chash: source for row in rows for source in row.sources}
        cited = [known[chash] for statement in view.statements for chash in statement.citations if chash in known]
        # If no step filtered the retrieved passages, only the cited ones count as evidence.
        if cited and steps and self.tools[steps[-1]] in RETRIEVAL:
            view = replace(view, rows=[Row(sources=(source,)) for source in dict.fromkeys(cited)], columns={})
        return view, cited

    def _statements(self) -> Iterator[Statement]:
        """If several final steps have statements, each statement gets its step's name as a heading."""
        by_step = {
            end: [item for name in reversed(list(self._up_to_table(end))) for item in self.views[name].statements]
            for end in reversed(self.final_steps)
            if end == self.final_steps[0] or self.tools[end] != "traverse"
        }
        several = sum(map(bool, by_step.values())) > 1
        for end, statements in by_step.items():
            yield from (item.but(heading=item.heading or end) if several else item for item in statements)

    def query(self) -> str | None:
        """The SQL behind the answer. For a chain of exact steps over all documents, that is their clauses together."""
        steps = self.lineage(self.final_steps[0]) if self.final_steps else []
        if steps and (query := self.views[steps[0]].query):
            return query
        chain = steps[:1]
        while chain and len(earlier := self._rows_from(chain[0])) == 1:
            chain[:0] = earlier
        parts = [getattr(self.results.get(name), "clauses", None) for name in chain]
        if not chain or None in parts or self.tools[chain[0]] != "search":
            return None
        return sum(filter(None, parts), Clauses()).sql(DOCUMENTS)

    def _rows_from(self, name: str) -> list[str]:
        """The steps whose rows it takes. It may need another only for a figure, such as how many there were in all."""
        operator = OPERATORS.get(self.tools[name])
        step = next(step for step in (self.plan.steps if self.plan else ()) if step.id == name)
        taken = step.args.get(operator.rows_argument or "", step.args) if operator else step.args
        return sorted({reference.name for reference in references(taken)} & self.tools.keys())

    def tally(self, steps: list[str]) -> Tally:
        return sum((result.tally for name, result in self.results.items() if name in steps), Tally())

    def scratch(self) -> tuple[list[Row], list[str]]:
        """The rows that "those" means in a follow-up, and the reasons why a count of them is an estimate.

        These are the last rows selected: the ones that were counted or summarized, not the count or the summary.
        """
        lineage = self.lineage(self.final_steps[0]) if self.final_steps else []
        views = (self.views[name] for name in lineage if self.tools[name] not in {"aggregate", "groupby"})
        rows = next((list(view.rows) for view in views if view.rows is not None), [])
        for name in lineage:
            totals = self.views[name].rows or ()
            if self.tools[name] == "aggregate" and len(totals) == 1 and len(lineage) > 1:
                members = set(totals[0].fields["documents"])
                rows = [row for row in rows if not row.origin or row.origin.document in members]
                break
        return rows, self.tally(lineage).inexact

    @cached_property
    def _needs(self) -> dict[str, set[str]]:
        """The steps whose output each step uses. `after` does not count."""
        steps = self.plan.steps if self.plan else []
        return {step.id: {reference.name for reference in step.references} & self.tools.keys() for step in steps}
