"""Run a search in a workspace, put its harness in force if it has earned that, and take one back."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from strut.api import Strut
from strut.base.errors import BudgetExhausted, InputError
from strut.base.folders import STATE
from strut.base.harness_file import promote, promoted, require_trusted
from strut.base.safe_text import listed
from strut.evolution.eval.setup import EvalSetup
from strut.evolution.records_db import EvolutionDatabase, HarnessSearch, Revision, now
from strut.evolution.search.engine import ClosedLoopEngine
from strut.evolution.search.mutations import Mutator


def evolve(bench: EvalSetup, rounds: int, components: Sequence[str]) -> HarnessSearch:
    workspace, tuning, records = bench.strut.workspace, bench.strut.harness, bench.records
    entries, in_file = tuning.entries(), promoted(workspace)
    if unknown := [glob for glob in components if not any(fnmatchcase(each.name, glob) for each in entries)]:
        raise InputError(
            f"No entry that can be tuned is named like {listed(unknown, 'or')}. `strut evolve harness` lists them."
        )
    # An entry that the settings give would hide whatever was promoted for it.
    entries = [each for each in entries if tuning.changed().get(each.name) == in_file.get(each.name)]
    with bench.running(bench.settings, rounds, components) as runner:
        search = records.begin(runner.work, HarnessSearch(suite=str(bench.suite.resolve()), started=now()))
        bench.purse.usage, bench.purse.seconds_before = search.usage, search.seconds
        engine = ClosedLoopEngine(
            search, bench.cases, bench.settings, runner, entries, tuning.objection, Mutator(partial(_reflect, bench))
        )
        try:
            search = engine.run(rounds, components)
        except BudgetExhausted:
            records.save(engine.search.but(status="budget_exhausted", seconds=round(bench.purse.seconds, 1)))
            raise
        if search.promoted:
            require_trusted(workspace)
            values = promoted(workspace) | search.changes
            made = (each.revision for each in records.revisions() if each.search == search.search)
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
    """The entries that the latest standing promotion changed, and no others. That is a revision too, so nothing is lost."""
    _, revisions = history(workspace)
    undone = {each.undoes for each in revisions}
    if (
        last := next((each for each in reversed(revisions) if each.search and each.revision not in undone), None)
    ) is None:
        raise InputError("There is no promotion to roll back.")
    require_trusted(workspace)
    replaced = promoted(workspace)
    own = {name for name, value in last.entries.items() if last.replaced.get(name) != value}
    entries = {name: value for name, value in replaced.items() if name not in own} | {
        name: last.replaced[name] for name in own & last.replaced.keys()
    }
    with closing(EvolutionDatabase(workspace)) as records:
        revision = Revision(at=now(), search=None, entries=entries, replaced=replaced, undoes=last.revision)
        revision = revision.but(revision=records.revise(revision))
    promote(workspace, revision.entries, revision.revision)
    return revision


def _reflect(bench: EvalSetup, arguments: Mapping[str, Any]) -> Mapping[str, str]:
    """With the default harness, and paid for from the search's budget."""
    settings = {**bench.settings, "harness": {}, **bench.purse.share(1)}
    with TemporaryDirectory(prefix="strut-case-") as folder, Strut(folder, **settings) as strut:
        try:
            return strut.tool("reflect", arguments)
        finally:
            for each in strut.runs():
                bench.purse.usage += strut.replay(each.run).usage
