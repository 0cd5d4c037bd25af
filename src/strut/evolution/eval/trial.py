"""One case under one set of settings, in a workspace that is thrown away. It needs nothing but its arguments."""

import atexit
import json
import math
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from strut.api import Strut
from strut.base.budget import Usage
from strut.base.data_model import Data
from strut.base.errors import StrutError, as_strut_error
from strut.base.folders import STATE
from strut.base.safe_text import listed, one_line
from strut.base.secrets import redact
from strut.base.trust import SEAL, Trust
from strut.evolution.eval import graders
from strut.evolution.eval.case_files import CaseFiles, File, write
from strut.evolution.eval.cases import Case, Spec
from strut.evolution.eval.graders import Grade
from strut.service.run_history import Replay
from strut.workspace.path_rules import is_test

SHOWN = 300
LAST_MESSAGES = 6
LAST_EVENTS = 30
NO_SANDBOX = "no_sandbox"
OF_THE_MACHINE = {"model", "download", "storage", NO_SANDBOX}
"""The codes of failures that say nothing about the harness."""

_preparing = threading.Lock()


class TrialResult(Data):
    score: float
    fault: str = ""
    error: str | None = None
    """Its code, if the run itself failed."""
    is_cut_short: bool = False
    """By its share of the budget, so that it has no score yet."""
    trace: str = ""
    """What the journal has of how it went wrong."""
    usage: Usage = Usage()
    seconds: float = 0
    used: list[str] = []
    """The harness entries that had a part in it."""


@dataclass(frozen=True)
class Trial:
    case: Case
    settings: Mapping[str, Any]
    deadline: float = math.inf


def run(trial: Trial) -> TrialResult:
    """Whatever goes wrong is a score of 0."""
    if (left := trial.deadline - time.time()) <= 0:
        return TrialResult(score=0, is_cut_short=True)
    settings = {**trial.settings, "max_seconds": left if left < math.inf else None}
    try:
        return {"search": _search, "ask": _ask, "do": _do}[trial.case.spec.kind](trial.case, settings)
    except Exception as cause:  # noqa: BLE001 - a candidate that crashes must stop nothing
        error = as_strut_error(cause)
        return TrialResult(score=0, fault=one_line(redact(str(error))), error=error.code)


def _search(case: Case, settings: Mapping[str, Any]) -> TrialResult:
    """A search changes nothing, so those of one corpus share its workspace."""
    with _preparing:
        strut = _searcher(
            _indexed(case.materials, settings),
            json.dumps({name: each for name, each in settings.items() if name in {"harness", "models_dir"}}),
        )
    started = time.perf_counter()
    hits = strut.search(case.spec.text, where=case.spec.where, limit=graders.DEPTH, documents=True)
    score, fault = graders.of_ranking([hit.document for hit in hits], case.spec.relevant)
    return TrialResult(score=score, fault=fault, seconds=time.perf_counter() - started, used=strut.harness.used())


def _ask(case: Case, settings: Mapping[str, Any]) -> TrialResult:
    spec = case.spec
    with _preparing:
        indexed = _indexed(case.materials, settings)
    with _scratch() as folder:
        # Sealed first, the workspace takes the index for its own.
        Trust(folder).seal()
        shutil.copytree(
            indexed, folder, dirs_exist_ok=True, ignore=lambda at, names: [SEAL] * (at == str(indexed / STATE))
        )
        plan: Path | str | None = spec.plan
        if case.plan:
            (plan := folder / "plan.yml").write_text(case.plan)
        with Strut(folder, **settings) as strut, _observed(strut) as seen:
            if case.plan and not spec.paths:
                answer = strut.plans.run(str(plan), spec.bindings, effort=spec.effort, cache=False)
            else:
                answer = strut.ask(
                    spec.text, where=spec.where, plan=plan, bindings=spec.bindings, effort=spec.effort, cache=False
                )
            seen.grade = graders.of_answer(answer, spec)
    return seen.result


def _do(case: Case, settings: Mapping[str, Any]) -> TrialResult:
    """Whatever the agent says, and however its run ends, it is its files that are graded."""
    spec, files = case.spec, {**case.materials.files, **_as_files(case.spec.files)}
    with _scratch() as folder, _scratch() as clean:
        write(files, folder)
        with Strut(folder, **settings) as strut, _observed(strut) as seen:
            strut.do(spec.text, verify=spec.verify)
        if seen.result.error in OF_THE_MACHINE or seen.result.is_cut_short:
            return seen.result
        write({name: file for name, file in files.items() if _is_graders(name, spec)} | _as_files(spec.hidden), clean)
        dropped = _copy_work(folder, clean, spec, files.keys())
        return _checked(seen.result, clean, spec, settings, dropped)


def _checked(
    result: TrialResult, folder: Path, spec: Spec, settings: Mapping[str, Any], dropped: list[str]
) -> TrialResult:
    left = (settings["max_seconds"] or math.inf) - result.seconds
    unlimited = {name: each for name, each in settings.items() if not name.startswith(("max_", "profile"))}
    with Strut(folder, profile="development", **unlimited) as grader:
        try:
            checked = grader.exec(str(spec.check or spec.verify), timeout=max(0.1, min(spec.timeout, left)))
        except StrutError as error:
            return result.but(error=NO_SANDBOX, fault=str(error))
    result = result.but(seconds=result.seconds + checked["seconds"])
    if not checked["exit_status"]:
        return result.but(score=1, fault="", trace="")
    how = f"was killed ({checked['killed']})" if checked["killed"] else "failed"
    without = f", without the agent's {listed(dropped[:3])}" * bool(dropped)
    return result.but(
        fault=f"the check {how}{without}: {one_line(checked['output'])[-SHOWN:]}",
        is_cut_short=checked["killed"] == "timeout" and left < spec.timeout,
    )


def _copy_work(source: Path, target: Path, spec: Spec, original: Collection[str]) -> list[str]:
    """All but the tests, which the agent may have changed, added to or deleted. Returns the new files that are left out."""
    dropped = []
    for top, folders, names in os.walk(source):
        folders[:] = [name for name in folders if name not in {".strut", ".git", "__pycache__"}]
        for path in (each for name in (*folders, *names) if (each := Path(top, name)).is_symlink() or each.is_file()):
            copy = target / (name := path.relative_to(source).as_posix())
            if _is_graders(name, spec) or (name not in original and _would_shadow(name)):
                dropped += [name] * (name not in original)
            elif not (os.path.lexists(copy) or any(each.is_file() for each in copy.parents)):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy, follow_symlinks=False)
    return dropped


def _is_graders(name: str, spec: Spec) -> bool:
    if spec.tests is None:
        is_its_script = name in re.findall(r"(?:\./)?([\w./-]+)", str(spec.check or spec.verify)) and re.search(
            "test|check|verif|grade", name
        )
        return name in spec.hidden or is_test(name) or bool(is_its_script)
    return name in spec.hidden or any(
        fnmatchcase(name, each) or name.startswith(f"{each.rstrip('/')}/") for each in spec.tests
    )


def _would_shadow(name: str) -> bool:
    """Python would take a new `unittest.py` for its own."""
    module = re.fullmatch(r"(\w+)(?:/__init__|/__main__)?\.pyc?", name)
    return bool(module and module[1] in {*sys.stdlib_module_names, "pytest", "_pytest", "sitecustomize"})


@dataclass
class _Seen:
    grade: Grade
    result: TrialResult


@contextmanager
def _observed(strut: Strut) -> Iterator[_Seen]:
    """Around one run. What it cost and how it went are read from its journal."""
    seen, started, error = _Seen(Grade(0), TrialResult(score=0)), time.perf_counter(), None
    try:
        yield seen
    except StrutError as failure:
        seen.grade, error = Grade(0, one_line(redact(str(failure)))), failure.code
    seen.result = TrialResult(
        score=seen.grade.score,
        fault=seen.grade.fault,
        error=error,
        seconds=time.perf_counter() - started,
        used=strut.harness.used(),
    )
    seen.result = seen.result.but(
        is_cut_short=error in {"budget_exhausted", "timeout"} and "--max-" in seen.grade.fault
    )
    for summary in strut.runs()[:1]:
        replay = strut.replay(summary.run)
        seen.result = seen.result.but(usage=replay.usage, trace=_trace(strut, replay) if seen.grade.score < 1 else "")


def _trace(strut: Strut, replay: Replay) -> str:
    """The end of an agent's conversation, or else the last request to the model with its reply."""
    lines = [
        f"{each['role']}: {each.get('content', '')} {each.get('tool_calls') or ''}"
        for each in replay.conversations.get("", [])[1:]
    ]
    for at in (
        range(replay.events, max(0, replay.events - LAST_EVENTS), -1) if replay.usage.model_calls and not lines else ()
    ):
        match strut.replay(replay.run, at=at).event:
            case {"result": {"reply": {"text": reply}}} if not lines:
                lines = [f"The assistant replied: {reply}"]
            case {"kind": "model", "request": {"messages": [*_, {"content": sent}]}}:
                lines = [
                    f"The assistant was sent: {sent if len(sent) < SHOWN else f'{sent[: SHOWN // 2]} … {sent[-SHOWN // 2 :]}'}",
                    *lines,
                ]
                break
    return "\n".join(one_line(line)[: SHOWN + 50] for line in lines[-LAST_MESSAGES:])


def _indexed(materials: CaseFiles, settings: Mapping[str, Any]) -> Path:
    """A workspace with them indexed, made once in a process."""
    if not (done := _shelf() / f"{materials.digest}.done").exists():
        shutil.rmtree(folder := done.with_suffix(""), ignore_errors=True)
        write(materials.files, folder)
        with Strut(folder, cluster="", models_dir=settings.get("models_dir")) as strut:
            if paths := sorted(folder.glob("*/*")):
                strut.index(paths)
        done.touch()
    return done.with_suffix("")


@lru_cache(maxsize=8)
def _searcher(workspace: Path, settings: str) -> Strut:
    return Strut(workspace, **json.loads(settings))


@cache
def _shelf() -> Path:
    atexit.register(shutil.rmtree, folder := mkdtemp(prefix="strut-eval-"), ignore_errors=True)
    return Path(folder).resolve()


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="strut-case-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def _as_files(texts: Mapping[str, str]) -> dict[str, File]:
    return {name: File(text.encode(errors="replace"), text.startswith("#!")) for name, text in texts.items()}
