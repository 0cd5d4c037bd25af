"""One workspace, from Python. Each method is one command, and blocks until it is done."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from strut.base.errors import InputError
from strut.base.folders import STATE, find_workspace, state_folder
from strut.base.harness import Harness
from strut.base.progress import ignore
from strut.base.settings import load_settings
from strut.base.text import encodable
from strut.knowledge import Hit, Indexed, KnowledgeBase, Passage
from strut.knowledge.catalog import Catalog
from strut.knowledge.corpora import NOTHING_INDEXED, existing
from strut.knowledge.where import parse

if TYPE_CHECKING:
    from strut.api.doctor import Check
    from strut.api.models import Models
    from strut.api.portal import Portal
    from strut.api.runs import Runs
    from strut.control import Answer

Paths = str | Path | Sequence[str | Path]
Names = str | Sequence[str]

LONGEST_QUERY = 100_000


class Strut:
    """Use it in a `with` block, or call `close`. Failures raise `StrutError`.

    `settings` are those of `config.toml`, such as `model="none"`, and override it. `watch` is called with progress,
    from any thread; what it is given is not yet a public format.
    """

    def __init__(
        self, workspace: str | Path | None = None, *, watch: Callable[[Any], None] = ignore, **settings: object
    ) -> None:
        self.workspace = find_workspace(workspace)
        self._settings = load_settings(self.workspace, settings)
        self._chosen_model = self._settings.model if settings.get("model") else None
        self._watch = watch

    def index(
        self,
        paths: Paths = (),
        *,
        corpus: str | None = None,
        include: Names | None = None,
        exclude: Names | None = None,
        reread: bool = False,
    ) -> list[Indexed]:
        """Index each path as a corpus, or all of them as `corpus`. With no path, refresh what is already indexed.

        `reread` reads every file again, changed or not.
        """
        found = [existing(path) for path in _several(paths)]
        knowledge = self._knowledge if found else self._indexed()
        if not found:
            if include or exclude:
                raise InputError("Name the folder that --include or --exclude is for.")
            return knowledge.refresh(knowledge.corpora.select([corpus] if corpus else []), self._watch, reread=reread)
        patterns = [None if given is None else _names(given) for given in (include, exclude)]
        groups = [found] if corpus is not None else [[path] for path in found]
        return [
            knowledge.index(knowledge.corpora.define(group, corpus, *patterns), self._watch, reread=reread)
            for group in groups
        ]

    def search(
        self, query: str, *, corpus: Names = (), where: str | None = None, limit: int = 10, documents: bool = False
    ) -> list[Hit]:
        """The best passages by keywords and meaning; with `documents`, only the best of each document."""
        if not query.strip() or len(query) > LONGEST_QUERY:
            raise InputError(f"A query must have from 1 to {LONGEST_QUERY:,} characters.")
        if limit < 1:
            raise InputError("The limit must be 1 or more.")
        with self._indexed().searching(_names(corpus), encodable(where or ""), Harness(), self._watch) as searcher:
            return (searcher.documents if documents else searcher.passages)(encodable(query), limit)

    def cite(self, chash: str) -> Passage:
        """The whole chunk behind a citation, even if its file has changed since."""
        return self._indexed().citations.resolve(chash)

    @property
    def catalog(self) -> Catalog:
        """Documents with their aspects and links: `documents`, `show`, `links`, `link`, `unlink` and `count_links`."""
        return self._indexed().catalog(self._watch)

    def forget(self, corpus: str) -> int:
        """Take a corpus out of the index, and return how many documents it had. Its files are not touched."""
        return self._indexed().forget(corpus, self._watch)

    def ask(
        self,
        question: str,
        paths: Paths = (),
        *,
        corpus: Names = (),
        where: str | None = None,
        effort: Literal["quick", "normal", "thorough"] = "normal",
        cache: bool = True,
        yes: bool = False,
    ) -> Answer:
        """Answer from `paths` and `corpus`, or from everything indexed. Raises `RunStopped` if the run ends early."""
        if not question.strip():
            raise InputError("The question is empty.")
        parse(where or "")
        if not paths:
            self._indexed()
        request: dict[str, object] = {
            "text": encodable(question),
            "paths": [str(existing(path)) for path in _several(paths)],
            "corpora": _names(corpus),
            "where": encodable(where or ""),
            "effort": effort,
            "reuse_replies": cache,
        }
        return self._portal.call(self._runs.ask(request, yes=yes))

    def resume(self, run: str | None = None, *, yes: bool = False) -> Answer:
        """Continue a run, by default the latest that was interrupted, without paying again for what it finished."""
        if not (self.workspace / STATE).exists():
            raise InputError(f"There is no interrupted run to resume: {self.workspace} has no {STATE} folder.")
        return self._portal.call(self._runs.resume(run, self._chosen_model, yes=yes))

    @property
    def models(self) -> Models:
        """`list`, `pull` and `use`. What `use` saves takes effect in the next `Strut`."""
        from strut.api.models import Models

        return Models(self.workspace, self._settings, self._portal, self._watch)

    def doctor(self) -> list[Check]:
        """Test each component. Every model that the settings name is sent a few fixed words."""
        from strut.api.doctor import Doctor

        return self._portal.call(Doctor(self.workspace, self._settings, self._watch).examine())

    def close(self) -> None:
        opened = vars(self)
        if runs := opened.pop("_runs", None):
            self._portal.call(runs.close())
        for name in ("_portal", "_knowledge"):
            if part := opened.pop(name, None):
                part.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def _indexed(self) -> KnowledgeBase:
        """For calls that only read. They leave no `.strut` behind, which would mark a stray folder as a workspace."""
        if not (self.workspace / STATE).exists():
            raise InputError(NOTHING_INDEXED)
        return self._knowledge

    # Each part is opened on first use, so that a search does not pay for the run machinery.

    @cached_property
    def _knowledge(self) -> KnowledgeBase:
        return KnowledgeBase(self.workspace, state_folder(self.workspace), self._settings.models_dir)

    @cached_property
    def _runs(self) -> Runs:
        from strut.api.runs import Runs

        return Runs(state_folder(self.workspace), self._knowledge, self._settings, self._watch)

    @cached_property
    def _portal(self) -> Portal:
        from strut.api.portal import Portal

        return Portal()


def _several(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | Path) else list(paths)


def _names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
