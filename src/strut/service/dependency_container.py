"""The parts of an open workspace. Each is imported and opened on first use, so that light commands start fast."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from strut.base.config.harness import Harness
from strut.base.config.harness_file import promoted
from strut.base.config.settings import load_settings
from strut.base.config.trust import Trust
from strut.base.errors import InputError
from strut.base.folders import STATE, find_workspace
from strut.base.progress import Notice, ProgressUpdate, Report
from strut.base.safe_text import listed

if TYPE_CHECKING:
    from strut.code.navigator import CodeNavigator
    from strut.index.knowledge_base import KnowledgeBase
    from strut.journal import Journal
    from strut.models.encoders.embedder import Embedder
    from strut.sandbox import Sandbox
    from strut.service.run_history import RunHistory
    from strut.service.run_manager import RunManager
    from strut.service.run_toolset import WorkspaceServices
    from strut.tools.shell.run_shell import RunShell
    from strut.workers import Workers
    from strut.workspace import History, Workspace

T = TypeVar("T")


class _Part(cached_property[T]):
    """A cached property that is opened once, even if several threads ask for it together."""

    _opening = threading.RLock()

    def __get__(self, instance: Any, owner: type | None = None) -> T:  # type: ignore[override]
        with self._opening:
            part: T = super().__get__(instance, owner)
        return part


class Container:
    def __init__(self, workspace: str | Path | None, settings: Mapping[str, object]) -> None:
        self.workspace = find_workspace(workspace)
        self.settings = load_settings(self.workspace, settings)
        self.model_override = self.settings.model if settings.get("model") else None
        self.async_parts: list[CodeNavigator | WorkspaceServices] = []
        """The service closes these on its loop, before it calls `close`."""
        self._watchers: list[Report] = []
        self._closing = ExitStack()

    def close(self) -> None:
        self._closing.close()
        for name, attribute in vars(Container).items():
            if isinstance(attribute, _Part):
                vars(self).pop(name, None)

    @property
    def has_state(self) -> bool:
        return (self.workspace / STATE).exists()

    def for_reading(self) -> Container:
        """Reading must not create `.strut`, which marks a folder as a workspace, so an empty stand-in may be used."""
        return self if self.has_state else self._empty

    def indexed(self) -> KnowledgeBase:
        """The index, for calls that need something in it."""
        from strut.index.corpora import NOTHING_INDEXED

        if not self.has_state:
            raise InputError(NOTHING_INDEXED)
        return self.knowledge

    def corpora(self) -> dict[str, list[Path]]:
        return {name: corpus.paths for name, corpus in self.knowledge.corpora.all().items()} if self.has_state else {}

    @contextmanager
    def watched_by(self, watch: Report) -> Iterator[None]:
        self._watchers.append(watch)
        try:
            yield
        finally:
            self._watchers.remove(watch)

    def _broadcast(self, update: ProgressUpdate) -> None:
        """News about the workspace itself goes to every request under way."""
        for watch in list(self._watchers):
            watch(update)

    @_Part
    def state(self) -> Path:
        trust = Trust(self.workspace)
        folder = trust.databases()
        if ignored := trust.ignored():
            text = f"Ignoring {listed(ignored)} in {STATE}, which came from elsewhere, until you run `strut trust`."
            if "config.toml" in ignored:
                text += " Settings that are stricter than your own still apply."
            self._broadcast(Notice(text))
        return folder

    @_Part
    def harness(self) -> Harness:
        return Harness(promoted(self.workspace) | dict(self.settings.harness))

    @_Part
    def journal(self) -> Journal:
        from strut.journal import Journal

        return self._closing.enter_context(closing(Journal(self.state)))

    @_Part
    def undo_history(self) -> History:
        from strut.workspace import History

        return self._closing.enter_context(closing(History(self.workspace, self.state, self.settings.disposable)))

    @_Part
    def run_history(self) -> RunHistory:
        from strut.service.run_history import RunHistory

        return RunHistory(self.journal, self.undo_history)

    @_Part
    def files(self) -> Workspace:
        from strut.workspace import Workspace

        return Workspace(self.workspace)

    @_Part
    def sandbox(self) -> Sandbox:
        from strut.sandbox import Sandbox

        return Sandbox(self.workspace, self.settings)

    @_Part
    def shell(self) -> RunShell:
        from strut.tools.shell.run_shell import RunShell

        return RunShell(self.undo_history, self.sandbox, self.settings.rules)

    @_Part
    def knowledge(self) -> KnowledgeBase:
        return self._open_index()

    @_Part
    def browsing(self) -> KnowledgeBase:
        """The index on connections of its own. A question holds the others for seconds, and a person would wait."""
        return self._open_index(self.indexed().embedder)

    def _open_index(self, embedder: Callable[[Report], Embedder] | None = None) -> KnowledgeBase:
        from strut.index.knowledge_base import KnowledgeBase
        from strut.tables.where_queries import documents_meeting

        places = (self.workspace, self.state)
        knowledge = KnowledgeBase(*places, self.settings, lambda: self._workers, documents_meeting, embedder)
        return self._closing.enter_context(closing(knowledge))

    @_Part
    def code(self) -> CodeNavigator:
        from strut.code.navigator import CodeNavigator

        code = CodeNavigator(self.files, self.sandbox, self.settings, lambda: self.state)
        self.async_parts.append(code)
        return code

    @_Part
    def services(self) -> WorkspaceServices:
        from strut.service.run_toolset import WorkspaceServices

        services = WorkspaceServices(self)
        self.async_parts.append(services)
        return services

    @_Part
    def runs(self) -> RunManager:
        from strut.service.run_manager import RunManager

        return RunManager(self)

    @_Part
    def _workers(self) -> Workers:
        from strut.workers import workers_for

        return self._closing.enter_context(workers_for(self.settings, self._broadcast))

    @_Part
    def _empty(self) -> Container:
        empty = Container(self._closing.enter_context(TemporaryDirectory()), {})
        empty.settings = replace(self.settings, cluster="")
        empty.async_parts = self.async_parts
        return self._closing.enter_context(closing(empty))
