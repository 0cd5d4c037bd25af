"""One workspace, from Python. Each method is one command, and blocks until it is done."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from strut.api.arguments import Names, Paths, as_list
from strut.base.errors import InputError
from strut.base.folders import STATE, user_docsets
from strut.base.progress import auto_approve
from strut.base.safe_text import encodable
from strut.base.trust import Trust
from strut.index import Hit, Indexed, Passage
from strut.index.catalog.catalog import Catalog
from strut.index.corpora import existing
from strut.service.broad_folders import approve_indexing
from strut.service.container import Container

if TYPE_CHECKING:
    from strut.agent import Outcome
    from strut.agent.delegation.registry import AgentCard
    from strut.answering.answer import Answer
    from strut.api.code import CodeApi
    from strut.api.harness import HarnessApi
    from strut.api.models import Models
    from strut.api.plans import Plans
    from strut.docsets import Docs
    from strut.presentation.results import Undone
    from strut.service.doctor import HealthCheck
    from strut.service.erasure.forget import Forgetting
    from strut.service.erasure.report import Forgotten
    from strut.service.run_history import ConversationSummary, Replay, RunSummary

LONGEST_QUERY = 100_000


class Strut(Container):
    """Use it in a `with` block, or call `close`. Failures raise `StrutError`.

    `settings` are those of `config.toml`, such as `model="none"`, and override it. `watch` is called with progress,
    from any thread; what it is given is not yet a public format. `approve` is given whatever needs a person's yes,
    with a `question` and a `detail`, and says whether to go on. By default the answer is no.
    """

    def index(
        self,
        paths: Paths = (),
        *,
        corpus: str | None = None,
        include: Names | None = None,
        exclude: Names | None = None,
        reread: bool = False,
        yes: bool = False,
    ) -> list[Indexed]:
        """Index each path as a corpus, or all of them as `corpus`. With no path, refresh what is already indexed.

        `reread` reads every file again, changed or not. `yes` approves a folder as broad as the home folder.
        """
        found = [existing(path) for path in as_list(paths)]
        approve_indexing(found, self.corpora, auto_approve(self._approve) if yes else self._approve)
        knowledge = self._knowledge if found else self._indexed()
        if not found:
            if include or exclude:
                raise InputError("Name the folder that --include or --exclude is for.")
            return knowledge.refresh(knowledge.corpora.select([corpus] if corpus else []), self._watch, reread=reread)
        patterns = [None if given is None else as_list(given) for given in (include, exclude)]
        groups = [found] if corpus is not None else [[path] for path in found]
        return [
            knowledge.index(knowledge.define(group, corpus, *patterns), self._watch, reread=reread) for group in groups
        ]

    def search(
        self, query: str, *, corpus: Names = (), where: str | None = None, limit: int = 10, documents: bool = False
    ) -> list[Hit]:
        """The best passages by keywords and meaning; with `documents`, only the best of each document."""
        if not query.strip() or len(query) > LONGEST_QUERY:
            raise InputError(f"A query must have from 1 to {LONGEST_QUERY:,} characters.")
        if limit < 1:
            raise InputError("The limit must be 1 or more.")
        self._indexed().rebuild_after_upgrade(self._watch)
        with self._indexed().searching(
            as_list(corpus), encodable(where or ""), self._harness.checked(), self._watch
        ) as searcher:
            return (searcher.documents if documents else searcher.passages)(encodable(query), limit)

    def cite(self, chash: str) -> Passage:
        """The whole chunk behind a citation, even if its file has changed since."""
        return self._indexed().citations.resolve(chash)

    @property
    def catalog(self) -> Catalog:
        """Documents with their aspects and links: `documents`, `show`, `links`, `link`, `unlink` and `count_links`."""
        return self._indexed().catalog(self._watch)

    def corpora(self) -> dict[str, list[Path]]:
        """The folders and files of each."""
        known = self._knowledge.corpora.all() if (self.workspace / STATE).exists() else {}
        return {name: corpus.paths for name, corpus in known.items()}

    def forget(self, corpus: str) -> int:
        """Take a corpus out of the index, and return how many documents it had. Its files are not touched."""
        self._indexed()
        return self._portal.call(self._forgetting().corpus(corpus))

    def forget_files(self, paths: Paths, *, dry_run: bool = False, yes: bool = False) -> Forgotten:
        """Erase the text of files or folders from every store, with the runs that hold it. They need not exist any more."""
        if not (self.workspace / STATE).exists():
            raise InputError(f"Nothing is stored in {self.workspace}. Name another workspace with --workspace.")
        approve = auto_approve(self._approve) if yes else self._approve
        return self._portal.call(self._forgetting().files(as_list(paths), approve, dry_run=dry_run))

    def extract_aspects(self, fields: Names, *, corpus: Names = (), yes: bool = False) -> int:
        """Have the model fill these fields for each document, and keep them. Returns how many documents gained any."""
        from strut.service import requests

        self._indexed()
        request = requests.for_extraction(self._runs, as_list(fields), as_list(corpus))
        return int(self._outputs("index", request, yes=yes)["store"]["stored"])

    def ask(
        self,
        question: str,
        paths: Paths = (),
        *,
        corpus: Names = (),
        where: str | None = None,
        plan: str | Path | None = None,
        bindings: Mapping[str, Any] | None = None,
        dimensions: Mapping[str, str] | None = None,
        replan: bool = False,
        follow: bool | str = False,
        effort: Literal["quick", "normal", "thorough"] = "normal",
        bundle: Literal["auto", "always", "never"] = "auto",
        dry_run: bool = False,
        cache: bool = True,
        yes: bool = False,
    ) -> Answer:
        """Answer from `paths` and `corpus`, or from everything indexed. Raises `RunStopped` if the run ends early.

        `follow` continues from the latest answer, or from the run that it names.
        """
        from strut.service import requests

        if not question.strip():
            raise InputError("The question is empty.")
        if plan and replan:
            raise InputError("Give --plan or --replan, not both.")
        paths, corpus = self._with_docsets(as_list(paths), as_list(corpus))
        if not paths:
            self._indexed()
        found = [existing(path) for path in paths]
        approve_indexing(found, self.corpora, auto_approve(self._approve) if yes else self._approve)
        request = {
            "text": encodable(question),
            "paths": list(map(str, found)),
            "bindings": bindings or {},
            "dimensions": dimensions or {},
            "replan": replan,
            "effort": effort,
            "bundle": bundle,
            "dry_run": dry_run,
            "reuse_replies": cache,
        }
        request |= requests.for_plan(self._runs, plan, as_list(corpus), where, follow)
        return self._portal.call(self._runs.start("ask", request, yes=yes))

    @property
    def plans(self) -> Plans:
        """The plan library: `list`, `show`, `match`, `check`, `run`, `save` and `delete`."""
        from strut.api.plans import Plans

        return Plans(self._runs_for, self._portal, self._watch)

    def tool(self, name: str, arguments: Mapping[str, Any] | None = None, *, yes: bool = False) -> dict[str, Any]:
        """Call one operator or tool, as a run of its own. Returns its output, as JSON."""
        from strut.service import requests

        self._portal.call(self._runs.workbench.reach([name]))
        return self._outputs("tool", requests.for_tool(self._runs, name, arguments or {}), yes=yes)[requests.CALL]

    def scratch(self, run: str | None = None) -> list[dict[str, Any]]:
        """The rows that a follow-up to this run, or to the latest answer, would mean by "those"."""
        from strut.answering.step_outputs import StepOutputs

        self._indexed()
        rows, _ = StepOutputs(self._runs.answered(run)).scratch()
        return [row.model_dump(mode="json") for row in rows]

    def do(
        self,
        task: str,
        *,
        verify: str | None = None,
        strategy: str = "react",
        plan: str | Path | None = None,
        bindings: Mapping[str, Any] | None = None,
        confirm_plan: bool = False,
        critic: bool = False,
        follow: bool | str = False,
        yes: bool = False,
    ) -> Outcome:
        """Have the agent make a change. Raises `RunStopped` if it ends early, or if `verify` does not pass in the end.

        `follow` continues the latest conversation, or the run that it names. `plan` implies the `graph` strategy.
        """
        from strut.service import requests

        strategy = "graph" if plan and strategy == "react" else strategy
        if (
            (strategy != "graph" and (plan or bindings))
            or (strategy != "plan_execute" and confirm_plan)
            or (strategy == "graph" and critic)
        ):
            raise InputError(
                "--plan and --set are for the graph strategy, --confirm-plan for plan_execute, and --critic for any but graph."
            )
        request = {
            "text": encodable(task),
            "verify": encodable(verify or ""),
            "strategy": strategy,
            "critic": critic,
            "confirm_plan": confirm_plan,
            "graph": self._portal.call(requests.for_graph(self._runs, encodable(task), plan, bindings or {}))
            if strategy == "graph"
            else {},
        }
        if follow is True:
            follow = next((each.run for each in self.conversations()), "")
            if not follow:
                raise InputError("This workspace has no conversation to continue.")
        if follow and self._runs.journal.state(follow).start.command != "do":
            raise InputError(f"Run {follow} is no conversation. `strut conversations` lists them.")
        return self._portal.call(self._runs.do(request | {"follows": follow or None}, yes=yes))

    @property
    def code(self) -> CodeApi:
        """Definitions, references, symbols, diagnostics, renaming and the like, by a language server or by syntax."""
        from strut.api.code import CodeApi

        return CodeApi(self._code, self._portal, self._watch, self.tool)

    @property
    def docs(self) -> Docs:
        """Offline documentation: `add`, `search`, `show`, `list` and `remove`."""
        from strut.docsets import Docs

        return Docs(self.workspace, self._settings.devdocs_url, self._watch)

    def conversations(self) -> list[ConversationSummary]:
        """The agent's, the latest first."""
        return self._runs_for(False).past.conversations()

    def agents(self) -> list[AgentCard]:
        """Those that a task can be delegated to."""
        from strut.agent.delegation.registry import AgentRegistry

        return list(AgentRegistry(self.workspace).all(self._harness).values())

    def exec(
        self, command: Names, *, timeout: float = 120, network: bool = False, unguarded: bool = False, yes: bool = False
    ) -> dict[str, Any]:
        """Run a shell line, or a program with its arguments, in the sandbox. Returns its record, with its `output`."""
        from strut.service import requests

        arguments = {
            "command": command if isinstance(command, str) else list(command),
            "timeout": timeout,
            "network": network,
            "unguarded": unguarded,
        }
        return self._outputs("exec", requests.for_tool(self._runs, "run_shell", arguments), yes=yes)[requests.CALL]

    def build_sandbox(self, *, yes: bool = False) -> str:
        """Make the image that containers run, unless it is there already. Returns its tag."""
        from strut.sandbox import images
        from strut.workspace import WorkspaceScan

        root, approve = self.workspace, auto_approve(self._approve) if yes else self._approve
        building = images.ensure(
            root, self._settings.sandbox, lambda: WorkspaceScan.of(root).files, approve, self._watch
        )
        return self._portal.call(building)

    def trust(self, *, revoke: bool = False) -> list[str]:
        """Let what came from elsewhere in `.strut` count, as it is now, from the next `Strut` on. Returns those files."""
        trust = Trust(self.workspace)
        if revoke:
            trust.revoke()
            return []
        trust.seal()
        return trust.grant()

    def resume(self, run: str | None = None, *, yes: bool = False) -> Answer | Outcome | Undone | dict[str, Any]:
        """Continue a run, by default the latest that was interrupted. Returns what the run's own call would have."""
        from strut.service.requests import CALL

        if not (self.workspace / STATE).exists():
            raise InputError(f"There is no interrupted run to resume: {self.workspace} has no {STATE} folder.")
        result = self._portal.call(self._runs.resume(run, self._chosen_model, yes=yes))
        outputs: dict[str, dict[str, Any]] = getattr(result, "outputs", None) or {}
        return outputs.get(CALL, result)

    def runs(self) -> list[RunSummary]:
        """The latest first."""
        return self._runs_for(False).past.runs()

    def replay(self, run: str, *, at: int | None = None) -> Replay:
        """A run's state after its event number `at`, or after its last. No model or tool is called."""
        return self._runs_for(False).past.replay(run, at)

    def undo(self, run: str | None = None, *, yes: bool = False) -> Undone:
        """Put back the files that a run changed, by default the latest that changed any. This is a run too.

        On another git branch than the run's, it needs approval, which `yes` gives.
        """
        return self._portal.call(self._runs_for(False).undo(run, yes=yes))

    def prune(self, *, keep: int | None = None, older_than: float | None = None, dry_run: bool = False) -> list[str]:
        """Forget all but the latest `keep` runs and those younger than so many days, by default all but 50."""
        from strut.service.erasure.prune import prune

        return self._portal.call(prune(self._forgetting().stores, keep, older_than, self._watch, dry_run=dry_run))

    @property
    def models(self) -> Models:
        """`list`, `pull` and `use`. What `use` saves takes effect in the next `Strut`."""
        from strut.api.models import Models

        return Models(self.workspace, self._settings, self._portal, self._watch)

    @property
    def harness(self) -> HarnessApi:
        """The prompts, descriptions, plans and numbers that runs here use: `entries`, `changed` and `used`."""
        from strut.api.harness import HarnessApi

        return HarnessApi(self._harness)

    def doctor(self) -> list[HealthCheck]:
        """Test each component. Every model that the settings name is sent a few fixed words."""
        from strut.service.doctor import Doctor

        return self._portal.call(Doctor(self.workspace, self._settings, self._watch).examine())

    def _forgetting(self) -> Forgetting:
        from strut.service.erasure.forget import Forgetting
        from strut.service.erasure.stores import Stores

        runs = self._runs_for(False)
        workspace, history = runs.workbench.workspace.root, runs.workbench.history
        stores = Stores(workspace, self._settings.models_dir, runs.knowledge, runs.journal, history)
        return Forgetting(stores, self._watch)

    def _outputs(self, command: str, request: dict[str, Any], *, yes: bool) -> dict[str, dict[str, Any]]:
        return self._portal.call(self._runs.start(command, request, yes=yes)).outputs or {}

    def _with_docsets(self, paths: list[str | Path], corpora: list[str]) -> tuple[list[str | Path], list[str]]:
        """A corpus may be a docset, whose pages are then indexed like any folder."""
        own = {name for name, roots in self.corpora().items() if roots[0].parent != user_docsets()} if corpora else ()
        docsets = [name for name in corpora if name and name not in own and self.docs.has(name)]
        return [*paths, *map(self.docs.as_files, docsets)], [name for name in corpora if name not in docsets]
