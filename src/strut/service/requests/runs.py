"""Requests that start or resume a run. One that ends early raises `RunStopped`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from strut.base.errors import InputError
from strut.base.folders import STATE, user_docsets
from strut.base.progress import Report
from strut.base.safe_text import encodable, listed
from strut.service.dependency_container import Container
from strut.service.requests.base import Caller, Names, Paths, Request, as_list
from strut.service.requests.index import approved_paths

if TYPE_CHECKING:
    from strut.agent import Outcome
    from strut.answering.answer import Answer
    from strut.presentation.results import Result
    from strut.presentation.undo_result import Undone


class _PlanRequest(Request["Answer"]):
    """The options that a question and a named plan share."""

    _: KW_ONLY
    corpus: Names = ()
    where: str | None = None
    follow: bool | str = False
    effort: Literal["quick", "normal", "thorough"] = "normal"
    bundle: Literal["auto", "always", "never"] = "auto"
    dry_run: bool = False
    cache: bool = True
    yes: bool = False

    def _fields(self, container: Container, plan: str | Path | None) -> dict[str, Any]:
        """The options, as the journal stores them."""
        from strut.index.catalog.where import parse

        parse(self.where or "")
        fields: dict[str, Any] = {
            "corpora": as_list(self.corpus),
            "where": encodable(self.where or ""),
            "effort": self.effort,
            "bundle": self.bundle,
            "dry_run": self.dry_run,
            "reuse_replies": self.cache,
        }
        if plan is not None:
            fields["plan"], fields["origin"], fields["source"] = container.services.find_plan(plan)
        if self.follow:
            fields["follows"] = container.run_history.answered(None if self.follow is True else self.follow).run
        return fields


class Ask(_PlanRequest):
    """Answer from `paths` and `corpus`, or from everything indexed.

    `follow` continues from the latest answer, or from the run that it names.
    """

    question: str
    paths: Paths = ()
    _: KW_ONLY
    plan: str | Path | None = None
    bindings: Mapping[str, Any] | None = None
    dimensions: Mapping[str, str] | None = None
    replan: bool = False

    async def execute(self, container: Container, caller: Caller) -> Answer:
        if not self.question.strip():
            raise InputError("The question is empty.")
        if self.plan and self.replan:
            raise InputError("Give --plan or --replan, not both.")
        paths, corpora = await caller.in_thread(partial(self._sources, container))
        if not paths:
            container.indexed()
        if self.where or (container.has_state and container.knowledge.has_files_of_records()):
            from strut.tables.query import prepare_to_query

            prepare_to_query()
        fields = {
            "text": encodable(self.question),
            "paths": list(map(str, await approved_paths(paths, container, caller))),
            "corpora": corpora,
            "bindings": self.bindings or {},
            "dimensions": self.dimensions or {},
            "replan": self.replan,
        }
        return await container.runs.answer("ask", self._fields(container, self.plan) | fields, caller)

    def _sources(self, container: Container, report: Report) -> tuple[list[str | Path], list[str]]:
        """The paths and corpora. A corpus may name a docset, whose pages are then indexed like any folder."""
        from strut.docsets import Docs

        docs, names = Docs(container.workspace, container.settings.devdocs_url, report), as_list(self.corpus)
        indexed = container.corpora() if names else {}
        folders = {name for name, roots in indexed.items() if roots[0].parent != user_docsets()}
        docsets = [name for name in names if name and name not in folders and docs.has(name)]
        return [*as_list(self.paths), *map(docs.as_files, docsets)], [name for name in names if name not in docsets]


class RunPlan(_PlanRequest):
    """Run a plan, by its name or its file. The answer also has the steps' `outputs`."""

    plan: str | Path
    bindings: Mapping[str, Any] | None = None

    async def execute(self, container: Container, caller: Caller) -> Answer:
        from strut.questions.interpretation import EFFORTS

        if self.effort not in EFFORTS:
            raise InputError(f"There is no effort {self.effort}. Use {listed(list(EFFORTS), 'or')}.")
        reader = container.for_reading()
        fields = self._fields(reader, self.plan)
        unset = set(fields["plan"].optional_bindings) - fields["plan"].default_bindings.keys()
        sizes = {name: reader.harness[entry] for name, entry in EFFORTS[self.effort].items()}
        by_effort = {name: value for name, value in (sizes | {"effort": self.effort}).items() if name in unset}
        return await container.runs.answer("plan", fields | {"bindings": by_effort | dict(self.bindings or {})}, caller)


class CallTool(Request[dict[str, Any]]):
    """Call one operator or tool, as a run of its own. Returns its output, as JSON."""

    name: str
    arguments: Mapping[str, Any] | None = None
    _: KW_ONLY
    yes: bool = False

    async def execute(self, container: Container, caller: Caller) -> dict[str, Any]:
        return await container.runs.call_tool(self.name, self.arguments or {}, caller)


class Exec(Request[dict[str, Any]]):
    """Run a shell line, or a program with its arguments, in the sandbox. Returns its record, with its `output`."""

    command: Names
    _: KW_ONLY
    timeout: float = 120
    network: bool = False
    unguarded: bool = False
    yes: bool = False

    async def execute(self, container: Container, caller: Caller) -> dict[str, Any]:
        command = self.command if isinstance(self.command, str) else list(self.command)
        arguments = {"command": command, "timeout": self.timeout, "network": self.network, "unguarded": self.unguarded}
        return await container.runs.exec(arguments, caller)


class ExtractAspects(Request[int]):
    """Have the model fill these fields for each document, and store them. Returns how many documents gained any."""

    fields: Names
    _: KW_ONLY
    corpus: Names = ()
    yes: bool = False

    async def execute(self, container: Container, caller: Caller) -> int:
        from strut.plans.plan import Plan, Step

        container.indexed()
        if container.services.model() is None:
            raise InputError("Extracting aspects needs a language model. Name one with --model.")
        steps = [
            Step(id="search", tool="search"),
            Step(id="extract", tool="extract", args={"inputs": "$search.rows", "fields": "$fields", "single": True}),
            Step(id="store", tool="store_aspects", args={"items": "$extract.extractions"}),
        ]
        plan, bindings = Plan(name="extract-aspects", steps=steps), {"fields": ",".join(as_list(self.fields))}
        fields = {"plan": plan, "bindings": bindings, "corpora": as_list(self.corpus)}
        answer = await container.runs.answer("index", fields, caller)
        return int((answer.outputs or {})["store"]["stored"])


class Do(Request["Outcome"]):
    """Have the agent make a change. It also raises `RunStopped` if `verify` does not pass in the end.

    `follow` continues the latest conversation, or the run that it names. `plan` implies the `graph` strategy.
    With `propose`, the agent first explores and writes a plan, and changes nothing unless that is approved.
    With `is_question` it changes nothing. `background` is text that the model is given beside the task.
    `folder` is where the user is, by default the current one.
    """

    task: str
    _: KW_ONLY
    verify: str | None = None
    strategy: str = "react"
    plan: str | Path | None = None
    bindings: Mapping[str, Any] | None = None
    confirm_plan: bool = False
    critic: bool = False
    propose: bool = False
    is_question: bool = False
    background: str = ""
    folder: Path | None = None
    follow: bool | str = False
    yes: bool = False

    async def execute(self, container: Container, caller: Caller) -> Outcome:
        strategy = "graph" if self.plan and self.strategy == "react" else self.strategy
        if (
            (strategy != "graph" and (self.plan or self.bindings))
            or (strategy != "plan_execute" and self.confirm_plan)
            or (strategy == "graph" and self.critic)
        ):
            raise InputError(
                "--plan and --set are for the graph strategy, --confirm-plan for plan_execute, and --critic for any but graph."
            )
        if (self.propose or self.is_question) and strategy != "react":
            raise InputError("--propose is for the react strategy. For plan_execute, use --confirm-plan.")
        here, root = self.folder or Path.cwd(), container.workspace
        fields = {
            "text": encodable(self.task),
            "folder": encodable(here.relative_to(root).as_posix()) if root in here.parents else "",
            "background": encodable(self.background),
            "propose": self.propose,
            "is_question": self.is_question,
            "verify": encodable(self.verify or ""),
            "strategy": strategy,
            "critic": self.critic,
            "confirm_plan": self.confirm_plan,
            "graph": await self._graph(container) if strategy == "graph" else {},
            "follows": self._followed_run(container.for_reading()) if self.follow else None,
        }
        return await container.runs.do(fields, caller)

    def _followed_run(self, container: Container) -> str | None:
        named = self.follow if isinstance(self.follow, str) else None
        return container.run_history.conversations().to_continue(named)

    async def _graph(self, container: Container) -> dict[str, Any]:
        """With no `plan`, the task names one. A plan that uses `$task` is given the task's text."""
        from strut.answering.pipeline import reads_index
        from strut.plans.validation import require_valid

        task, services = encodable(self.task), container.services
        if not self.plan and " " in task.strip() and not task.endswith((".yml", ".yaml")):
            raise InputError(
                "The graph strategy runs a plan. Name it with --plan, or have one written by --strategy plan_execute."
            )
        plan, origin, source = services.find_plan(self.plan or task)
        bindings = ({"task": task} if self.plan and "task" in plan.bindings() else {}) | dict(self.bindings or {})
        await services.load_tools(step.tool for step in plan.steps)
        require_valid(plan, bindings, services.tools, origin)
        # With nothing indexed, the whole workspace is indexed, as for an agent's `search`.
        paths = [str(container.workspace)] if reads_index(plan) and not container.corpora() else []
        stored = plan.model_dump(mode="json")
        return {"plan": stored, "origin": origin, "source": source, "bindings": bindings, "paths": paths}


class Resume(Request["Result | dict[str, Any]"]):
    """Continue a run, by default the latest that was interrupted. Returns what the run's own call would have."""

    run: str | None = None
    _: KW_ONLY
    yes: bool = False

    async def execute(self, container: Container, caller: Caller) -> Result | dict[str, Any]:
        if not container.has_state:
            raise InputError(f"There is no interrupted run to resume: {container.workspace} has no {STATE} folder.")
        return await container.runs.resume(self.run, caller)


class Undo(Request["Undone"]):
    """Put back the files that a run changed, by default the latest that changed any. This is a run too.

    On another git branch than the run's, it needs approval, which `yes` gives.
    With `turn`, the conversation of that run, by default the latest, goes back with its files to before that turn.
    """

    run: str | None = None
    _: KW_ONLY
    turn: int | None = None
    yes: bool = False

    async def execute(self, container: Container, caller: Caller) -> Undone:
        runs = container.for_reading().runs
        return await (runs.undo(self.run, caller) if self.turn is None else runs.rewind(self.run, self.turn, caller))
