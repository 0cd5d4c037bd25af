"""Requests on the plan library. A plan is given by its name or by the path of its file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY
from pathlib import Path

from strut.base.errors import InputError, Refused
from strut.base.progress import Report
from strut.base.safe_text import encodable
from strut.evidence.document_scope import Scope
from strut.plans.library.library import PlanInfo
from strut.plans.library.matching import PlanMatch
from strut.plans.plan import Plan
from strut.plans.validation import ValidationResult, validate
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest, Caller, Names, Request, as_list


class ListPlans(BlockingRequest[list[PlanInfo]]):
    def work(self, container: Container, report: Report) -> list[PlanInfo]:
        services = container.for_reading().services
        return [entry.listing for entry in services.library.all(services.harness)]


class ShowPlan(BlockingRequest[Plan]):
    plan: str | Path

    def work(self, container: Container, report: Report) -> Plan:
        return container.for_reading().services.find_plan(self.plan)[0]


class CheckPlan(Request[ValidationResult]):
    plan: str | Path

    async def execute(self, container: Container, caller: Caller) -> ValidationResult:
        try:
            services = container.for_reading().services
            plan, origin, _ = services.find_plan(self.plan)
            await services.load_tools(step.tool for step in plan.steps)
        except (InputError, Refused) as error:
            return ValidationResult(ok=False, errors=[str(error)], warnings=[])
        result = validate(plan, None, services.tools)
        errors, warnings = ([f"{origin}: {line}" for line in lines] for lines in (result.errors, result.warnings))
        return result.but(errors=errors, warnings=warnings)


class MatchPlans(BlockingRequest[list[PlanMatch]]):
    """The plans that `ask` would consider. It chooses the first, unless that is `passed_over`."""

    question: str
    _: KW_ONLY
    corpus: Names = ()
    dimensions: Mapping[str, str] | None = None

    def work(self, container: Container, report: Report) -> list[PlanMatch]:
        services = container.for_reading().services
        pipeline = services.toolset(services.model()).pipeline
        corpora = pipeline.knowledge.corpora
        selected = corpora.select(as_list(self.corpus)) if self.corpus or corpora.all() else []
        scope = Scope(corpora=[corpus.name for corpus in selected])
        return pipeline.matches(
            encodable(self.question), report, scope=scope, dimensions=self.dimensions or {}, harness=services.harness
        )


class SavePlan(BlockingRequest[Path]):
    """Save the plan of a run, or of the latest answer, as one of the project's plans."""

    name: str
    _: KW_ONLY
    run: str | None = None

    def work(self, container: Container, report: Report) -> Path:
        container = container.for_reading()
        return container.services.library.save(container.run_history.answered(self.run), self.name)


class DeletePlan(BlockingRequest[Path]):
    name: str

    def work(self, container: Container, report: Report) -> Path:
        return container.for_reading().services.library.delete(self.name)
