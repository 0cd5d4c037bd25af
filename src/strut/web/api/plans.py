"""List, save and run plans. The page names only plans of the library, and never a file."""

from typing import Any

from strut.base.errors import InputError
from strut.evidence.operator_rows import as_text, decoded
from strut.plans.validation import SCOPE
from strut.service.dependency_container import Container
from strut.service.requests.plans import DeletePlan, ListPlans, SavePlan
from strut.service.requests.runs import RunPlan
from strut.service.requests.serving import RunAgain
from strut.web.api.conversations import ASKS_BEFORE_CHANGES, ThreadName, new_thread
from strut.web.backend import Backend


class Plans:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def plans(self) -> list[dict[str, Any]]:
        return await self._backend.read(_listed)

    async def save_plan(self, run: str, name: str) -> None:
        await self._backend.call(SavePlan(name, run=run))

    async def delete_plan(self, name: str) -> None:
        await self._backend.call(DeletePlan(name))

    async def run_plan(self, name: str, inputs: dict[str, str]) -> dict[str, str]:
        if name not in [plan.name for plan in await self._backend.call(ListPlans())]:
            raise InputError(f"There is no plan {name}.")
        request = RunPlan(name, {key: decoded(value) for key, value in inputs.items()})
        job = self._backend.jobs.start("turn", lambda job: job.run(request, ASKS_BEFORE_CHANGES), name, new_thread())
        return {"thread": job.thread}

    async def run_again(self, run: str, thread: ThreadName) -> None:
        self._backend.jobs.start("turn", lambda job: job.run(RunAgain(run), ASKS_BEFORE_CHANGES), "Run again", thread)


def _listed(container: Container) -> list[dict[str, Any]]:
    views = []
    for entry in container.services.library.all(container.services.harness):
        plan = entry.plan
        names = sorted(plan.bindings() - {SCOPE}) if plan else []
        inputs = [
            {"name": name, "default": as_text(plan.default_bindings.get(name)), "is_required": is_required}
            for name in names
            if plan
            for is_required in [name not in plan.default_bindings and name not in plan.optional_bindings]
        ]
        steps = [step.tool for step in plan.steps] if plan else []
        views.append(entry.listing.model_dump() | {"inputs": inputs, "steps": steps})
    return views
