"""Run a search in a workspace, promote its harness if it passes the test, and roll a promotion back."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from strut.api import Strut
from strut.base.config.harness_file import promote, promoted, require_trusted
from strut.base.errors import BudgetExhausted, InputError
from strut.base.folders import STATE
from strut.base.safe_text import listed
from strut.evolution.eval.setup import EvalSetup
from strut.evolution.records_db import EvolutionDatabase, HarnessSearch, Revision, now
from strut.evolution.search.engine import ClosedLoopEngine
from strut.evolution.search.mutations import Mutator


def evolve(setup: EvalSetup, rounds: int, components: Sequence[str]) -> HarnessSearch:
    workspace, harness, records = setup.strut.workspace, setup.strut.harness, setup.records
    entries, in_file = harness.entries(), promoted(workspace)
    if unknown := [glob for glob in components if not any(fnmatchcase(entry.name, glob) for entry in entries)]:
        raise InputError(f"No tunable entry matches {listed(unknown, 'or')}. `strut evolve harness` lists them.")
    # An entry that the settings give would hide whatever was promoted for it.
    entries = [entry for entry in entries if harness.changed().get(entry.name) == in_file.get(entry.name)]
    with setup.running(setup.settings, rounds, components) as runner:
        search = records.begin(runner.work, HarnessSearch(suite=str(setup.suite.resolve()), started=now()))
        setup.budget.usage, setup.budget.seconds_before = search.usage, search.seconds
        mutator = Mutator(partial(_reflect, setup))
        engine = ClosedLoopEngine(search, setup.cases, setup.settings, runner, entries, harness.objection, mutator)
        try:
            search = engine.run(rounds, components)
        except BudgetExhausted:
            records.save(engine.search.but(status="budget_exhausted", seconds=round(setup.budget.seconds, 1)))
            raise
        if search.promoted:
            require_trusted(workspace)
            values = promoted(workspace) | search.changes
            made = (old.revision for old in records.revisions() if old.search == search.search)
            number = next(made, None) or records.revise(
                Revision(at=now(), search=search.search, entries=values, replaced=promoted(workspace))
            )
            records.save(search := search.but(revision=number))
            promote(workspace, values, number)
        records.finish(runner.work)
    return search


def history(workspace: Path) -> tuple[list[HarnessSearch], list[Revision]]:
    if not (workspace / STATE).exists():
        return [], []
    with closing(EvolutionDatabase(workspace)) as records:
        return records.searches(), records.revisions()


def rollback(workspace: Path) -> Revision:
    """Undo the latest promotion still in effect, leaving other entries alone. This is stored as a new revision."""
    _, revisions = history(workspace)
    undone = {old.undoes for old in revisions}
    last = next((old for old in reversed(revisions) if old.search and old.revision not in undone), None)
    if last is None:
        raise InputError("There is no promotion to roll back.")
    require_trusted(workspace)
    replaced = promoted(workspace)
    changed = {name for name, value in last.entries.items() if last.replaced.get(name) != value}
    entries = {name: value for name, value in replaced.items() if name not in changed}
    entries |= {name: last.replaced[name] for name in changed & last.replaced.keys()}
    with closing(EvolutionDatabase(workspace)) as records:
        revision = Revision(at=now(), search=None, entries=entries, replaced=replaced, undoes=last.revision)
        revision = revision.but(revision=records.revise(revision))
    promote(workspace, revision.entries, revision.revision)
    return revision


def _reflect(setup: EvalSetup, arguments: Mapping[str, Any]) -> Mapping[str, str]:
    """Call the `reflect` tool with the default harness, and charge it to the search's budget."""
    settings = {**setup.settings, "harness": {}, **setup.budget.share(1)}
    with TemporaryDirectory(prefix="strut-case-") as folder, Strut(folder, **settings) as strut:
        try:
            return strut.tool("reflect", arguments)
        finally:
            for summary in strut.runs():
                setup.budget.usage += strut.replay(summary.run).usage
