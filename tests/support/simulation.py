"""The real engine, runner and records, on cases whose scores come from a function."""

from contextlib import closing

from strut.base.budget import Limits
from strut.base.progress import ignore
from strut.evolution.eval.case_files import CaseFiles
from strut.evolution.eval.cases import Case, Spec
from strut.evolution.eval.run_one_case import TrialResult
from strut.evolution.eval.runner import CaseRunner, SharedBudget
from strut.evolution.records_db import EvolutionDatabase, HarnessSearch
from strut.evolution.search.engine import ClosedLoopEngine
from strut.evolution.search.mutations import Mutator
from strut.service.requests.harness import HarnessEntryInfo
from strut.workers import LocalPool

KNOB = HarnessEntryInfo("knob", 0.0, 0.0, (0, 1))


def cases(count, name=""):
    return [Case(Spec(id=str(n), search=f"{name} {n}", paths="x", relevant="x"), CaseFiles({})) for n in range(count)]


def simulated(workspace, suite, outcome, work="", rounds=2, limits=None):
    """`outcome(case, knob)` gives the members of a result."""

    def attempt(trial):
        return TrialResult(used=["knob"], **outcome(trial.case, trial.settings["harness"].get("knob", 0)))

    with closing(EvolutionDatabase(workspace)) as records:
        search = records.begin(work, HarnessSearch(suite="", started=""))
        runner = CaseRunner(
            work, records, LocalPool(1), SharedBudget(limits or Limits(), search.usage), ignore, attempt
        )
        engine = ClosedLoopEngine(
            search, suite, {"model": "none", "harness": {}}, runner, [KNOB], lambda *_: None, Mutator(None)
        )
        search = engine.run(rounds)
        records.finish(work)
        return search
