"""The workspace as a whole: what is going on in it, and its model."""

from typing import Any

from strut.base.errors import InputError
from strut.base.folders import broad_kind
from strut.models.llm.model_pool import NONE
from strut.service.requests.models import PullModel, UseModel
from strut.service.requests.serving import SwitchModel
from strut.service.requests.workspace import GetStatus
from strut.web.backend import Backend


class Workspace:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._first_model = backend.service.container.settings.model

    async def pulse(self, seen: int | None = None) -> dict[str, Any]:
        """With `seen`, it waits for a version other than that."""
        pulse, watcher = self._backend.pulse, self._backend.watcher
        if seen is not None:
            await pulse.wait(seen)
        return {
            "server": pulse.server,
            "version": pulse.version,
            "runs": pulse.runs,
            "index": pulse.index,
            "model": self._backend.service.container.settings.model,
            "jobs": [job.view() for job in self._backend.jobs.all()],
            "indexing": [*watcher.reading.progress.values(), *watcher.embedding.progress.values()],
        }

    async def status(self) -> dict[str, Any]:
        status, service = await self._backend.call(GetStatus()), self._backend.service
        settings = service.container.settings
        return {
            "workspace": service.workspace,
            "is_project": not broad_kind(service.workspace),
            "model": status.model,
            "others": [model for model in status.others if model.tier == "local"],
            "first_model": self._first_model,
            "to_download": sum(PullModel().downloads(settings)),
            "profile": status.profile,
            "sandbox": status.sandbox,
        }

    async def download_model(self) -> None:
        jobs = self._backend.jobs
        if not any(job.kind == "download" and not job.is_over for job in jobs.all()):
            jobs.start("download", lambda job: job.run(PullModel()))

    async def use_model(self, spec: str) -> None:
        """Only the settings can name a model that is not local. One that is chosen here is saved for next time."""
        status = await self._backend.call(GetStatus())
        local = {model.spec for model in (status.model, *status.others) if model.tier == "local"}
        if spec not in {NONE, self._first_model, *local}:
            raise InputError(f"{spec} is not a model on this machine. Name another kind with `strut models use`.")
        if spec not in {NONE, self._first_model}:
            await self._backend.call(UseModel(spec))
        await self._backend.call(SwitchModel(spec))
        self._backend.pulse.beat()
