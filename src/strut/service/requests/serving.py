"""Requests for a process that stays open: it watches folders, keeps models loaded and shows documents."""

from dataclasses import KW_ONLY, replace
from pathlib import Path
from typing import NamedTuple

from strut.base.errors import InputError
from strut.base.progress import Report
from strut.index import Indexed
from strut.index.viewing.excerpts import OpenedDocument
from strut.index.viewing.viewer import Viewer
from strut.models.encoders.built_in import ENTAILMENT, RERANKER, SPANS
from strut.models.encoders.embedder_choice import built_in_embedder
from strut.models.llm.model_pool import NONE
from strut.service.dependency_container import Container
from strut.service.requests.base import BlockingRequest, Caller, Request
from strut.service.requests.index import Index, Search


class IndexText(Index):
    """As `Index`, but it leaves the vectors to `EmbedMissing`."""

    def _index(self, paths: list[Path], container: Container, report: Report) -> list[Indexed]:
        return self._read(paths, container.knowledge if paths else container.indexed(), report)


class EmbedMissing(BlockingRequest[None]):
    def work(self, container: Container, report: Report) -> None:
        knowledge = container.indexed()
        if any(map(knowledge.vectors.count_missing, knowledge.corpora.all())):
            knowledge.embed_all(report)


class Watched(NamedTuple):
    corpora: dict[str, list[Path]]
    present: dict[str, dict[Path, int | None]]
    """The paths that exist. A folder has its inode, since one that is replaced must be watched anew."""
    roots: dict[str, Path]
    """What the names of a corpus's files are relative to."""
    journal: object
    """It differs once a run has been added, continued or removed."""


class GetWatched(BlockingRequest[Watched]):
    def work(self, container: Container, report: Report) -> Watched:
        corpora = container.corpora()
        present = {
            name: {path: path.stat().st_ino if path.is_dir() else None for path in paths if path.exists()}
            for name, paths in corpora.items()
        }
        roots = {name: corpus.root for name, corpus in container.knowledge.corpora.all().items()} if corpora else {}
        return Watched(corpora, present, roots, container.journal.revision() if container.has_state else None)


class WarmUp(Request[None]):
    """Load what a question needs, as far as it is on disk. Nothing is downloaded, and no `.strut` is made."""

    async def execute(self, container: Container, caller: Caller) -> None:
        await caller.in_thread(lambda report: self._load_encoders(container, report))
        if container.has_state and (model := container.services.model()):
            await model.preload()

    def _load_encoders(self, container: Container, report: Report) -> None:
        import strut.service.run_toolset  # noqa: F401 - here, so that the service's loop does not wait for it

        settings, embedder = container.settings, built_in_embedder(container.settings)
        if container.corpora() and embedder and embedder.is_on_disk(settings.models_dir):
            for beside_questions in (True, False):
                Search("warm", beside_questions=beside_questions).work(container, report)
        for encoder in (RERANKER, SPANS if settings.model == NONE else ENTAILMENT) if container.corpora() else ():
            if encoder.is_on_disk(settings.models_dir):
                encoder.load(settings.models_dir, report)


class SwitchModel(BlockingRequest[None]):
    """Later runs use this main model. Nothing is saved."""

    spec: str

    def work(self, container: Container, report: Report) -> None:
        container.settings, container.model_override = replace(container.settings, model=self.spec), self.spec


class OpenDocument(BlockingRequest[OpenedDocument]):
    """See `Viewer`."""

    corpus: str
    document: str
    _: KW_ONLY
    path: str = ""
    chash: str = ""
    at: int | None = None
    as_text: bool = False

    def work(self, container: Container, report: Report) -> OpenedDocument:
        return Viewer(container.browsing, **vars(self)).open()


class RunAgain(Request[object]):
    """Run the plan of an earlier run on the files as they are now, with the same inputs."""

    run: str

    async def execute(self, container: Container, caller: Caller) -> object:
        state = container.for_reading().run_history.answered(self.run)
        if not state.plan or state.start.command not in {"ask", "plan"}:
            raise InputError(f"Run {self.run} has no plan that could be run again.")
        title = state.start.request.get("text") or state.plan.plan.get("description", "")
        fields = {"plan": state.plan.plan | {"description": title}, "bindings": state.plan.bindings}
        return await container.runs.answer("plan", fields | {"source": state.plan.source}, caller)
