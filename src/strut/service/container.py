"""The composition root: what a `Strut` is made of, and how that is opened and closed."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from strut.base.errors import InputError
from strut.base.folders import STATE, find_workspace
from strut.base.harness import Harness
from strut.base.harness_file import promoted
from strut.base.progress import Approve, Notice, deny, ignore
from strut.base.safe_text import listed
from strut.base.settings import load_settings
from strut.base.trust import Trust
from strut.index import KnowledgeBase
from strut.index.corpora import NOTHING_INDEXED
from strut.workers import Workers, workers_for

if TYPE_CHECKING:
    from strut.code.navigator import CodeNavigator
    from strut.service.run_manager import RunManager
    from strut.service.sync_bridge import SyncBridge

T = TypeVar("T")


class _Part(cached_property[T]):
    """Opened once, however many threads come for it."""

    _opening = threading.RLock()

    def __get__(self, instance: Any, owner: type | None = None) -> T:  # type: ignore[override]
        with self._opening:
            part: T = super().__get__(instance, owner)
        return part


class Container:
    """Each is opened on first use, so that a search does not pay for the machinery of runs."""

    def __init__(
        self,
        workspace: str | Path | None = None,
        *,
        watch: Callable[[Any], None] = ignore,
        approve: Approve = deny,
        **settings: object,
    ) -> None:
        self.workspace = find_workspace(workspace)
        self._settings = load_settings(self.workspace, settings)
        self._chosen_model = self._settings.model if settings.get("model") else None
        self._watch = watch
        self._approve = approve

    def close(self) -> None:
        opened = vars(self)
        if runs := opened.pop("_runs", None):
            self._portal.call(runs.close())
        if code := opened.pop("_code", None):
            self._portal.call(code.aclose())
        for name in ("_portal", "_knowledge", "_blank", "_leaving"):
            if part := opened.pop(name, None):
                part.close()
        opened.pop("_workers", None)
        if folder := opened.pop("_blank_folder", None):
            folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _runs_for(self, storing: bool) -> RunManager:
        """A mere look at plans leaves no `.strut` behind either."""
        return self._runs if storing or (self.workspace / STATE).exists() else self._blank._runs

    def _indexed(self) -> KnowledgeBase:
        """For calls that only read. They leave no `.strut` behind, which would mark a stray folder as a workspace."""
        if not (self.workspace / STATE).exists():
            raise InputError(NOTHING_INDEXED)
        return self._knowledge

    @_Part
    def _state(self) -> Path:
        folder = (trust := Trust(self.workspace)).databases()
        if ignored := trust.ignored():
            self._watch(
                Notice(
                    f"Ignoring {listed(ignored)} in {STATE}, which came from elsewhere, until you run `strut trust`."
                    + (" Settings that allow less than your own still apply." if "config.toml" in ignored else "")
                )
            )
        return folder

    @_Part
    def _knowledge(self) -> KnowledgeBase:
        return KnowledgeBase(self.workspace, self._state, self._settings.models_dir, lambda: self._workers)

    @_Part
    def _workers(self) -> Workers:
        self._leaving = ExitStack()
        return self._leaving.enter_context(workers_for(self._settings, self._watch))

    @_Part
    def _harness(self) -> Harness:
        return Harness(promoted(self.workspace) | dict(self._settings.harness))

    @_Part
    def _code(self) -> CodeNavigator:
        from strut.code.navigator import CodeNavigator
        from strut.sandbox import Sandbox
        from strut.workspace import Workspace

        return CodeNavigator(
            Workspace(self.workspace), Sandbox(self.workspace, self._settings), self._settings, lambda: self._state
        )

    @_Part
    def _runs(self) -> RunManager:
        from strut.service.run_manager import RunManager

        return RunManager(
            self._code, self._state, self._knowledge, self._settings, self._harness, self._watch, self._approve
        )

    @_Part
    def _blank(self) -> Container:
        from tempfile import TemporaryDirectory

        self._blank_folder = TemporaryDirectory()
        blank = Container(self._blank_folder.name)
        blank._settings = replace(self._settings, cluster="")
        return blank

    @_Part
    def _portal(self) -> SyncBridge:
        from strut.service.sync_bridge import SyncBridge

        return SyncBridge()
