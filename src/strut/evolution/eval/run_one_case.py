"""Run one case with one set of settings, in a temporary workspace. A trial needs nothing but its arguments."""

import atexit
import json
import math
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

from strut.api import Strut
from strut.base.budget import Usage
from strut.base.config.trust import SEAL, Trust
from strut.base.data_model import Data
from strut.base.errors import StrutError, as_strut_error
from strut.base.folders import STATE
from strut.base.progress import ignore
from strut.base.safe_text import fingerprint, listed, one_line, only_if
from strut.base.secrets import redact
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
ENVIRONMENT_ERRORS = {"model", "download", "storage", NO_SANDBOX}
"""Error codes that say nothing about the harness."""

_index_lock = threading.Lock()


class TrialResult(Data):
    score: float
    fault: str = ""
    error: str | None = None
    """Its code, if the run itself failed."""
    is_cut_short: bool = False
    """Its share of the budget ran out, so it has no score yet."""
    trace: str = ""
    """An excerpt of the journal that shows what went wrong."""
    usage: Usage = Usage()
    seconds: float = 0
    used: list[str] = []
    """The harness entries that the run used."""


@dataclass(frozen=True)
class Trial:
    case: Case
    settings: Mapping[str, Any]
    deadline: float = math.inf
    watch: Callable[[Any], None] = ignore


def run(trial: Trial) -> TrialResult:
    """Any error gives a score of 0."""
    if (left := trial.deadline - time.time()) <= 0:
        return TrialResult(score=0, is_cut_short=True)
    settings = {**trial.settings, "max_seconds": left if left < math.inf else None, "watch": trial.watch}
    try:
        return {"search": _search, "ask": _ask, "do": _do}[trial.case.spec.kind](trial.case, settings)
    except Exception as cause:  # noqa: BLE001 - a candidate that crashes must stop nothing
        error = as_strut_error(cause)
        return TrialResult(score=0, fault=one_line(redact(str(error))), error=error.code)


def _search(case: Case, settings: Mapping[str, Any]) -> TrialResult:
    """A search changes nothing, so those of one corpus share its workspace."""
    needed = {name: value for name, value in settings.items() if name in {"harness", "models_dir", "embedder"}}
    with _index_lock:
        strut = _searcher(_indexed(case.inputs, settings), json.dumps(needed))
    started = time.perf_counter()
    hits = strut.search(case.spec.text, where=case.spec.where, limit=graders.DEPTH, documents=True)
    score, fault = graders.grade_ranking([hit.document for hit in hits], case.spec.relevant)
    return TrialResult(score=score, fault=fault, seconds=time.perf_counter() - started, used=strut.harness.used())


def _ask(case: Case, settings: Mapping[str, Any]) -> TrialResult:
    spec = case.spec
    with _index_lock:
        indexed = _indexed(case.inputs, settings)
    with _scratch() as folder:
        # Seal the workspace first, so that it trusts the copied index.
        Trust(folder).seal()
        state = str(indexed / STATE)
        shutil.copytree(indexed, folder, dirs_exist_ok=True, ignore=lambda at, names: [SEAL] if at == state else [])
        plan: Path | str | None = spec.plan
        if case.plan:
            (plan := folder / "plan.yml").write_text(case.plan)
        with Strut(folder, **settings) as strut, _observed(strut) as observed:
            if case.plan and not spec.paths:
                answer = strut.plans.run(str(plan), spec.bindings, effort=spec.effort, cache=False)
            else:
                answer = strut.ask(
                    spec.text, where=spec.where, plan=plan, bindings=spec.bindings, effort=spec.effort, cache=False
                )
            observed.grade = graders.grade_answer(answer, spec)
    return observed.result


def _do(case: Case, settings: Mapping[str, Any]) -> TrialResult:
    """Only the files are graded, whatever the agent says and however its run ends."""
    spec, files = case.spec, {**case.inputs.files, **_as_files(case.spec.files)}
    with _scratch() as folder, _scratch() as clean:
        write(files, folder)
        with Strut(folder, **settings) as strut, _observed(strut) as observed:
            strut.do(spec.text, verify=spec.verify)
        if observed.result.error in ENVIRONMENT_ERRORS or observed.result.is_cut_short:
            return observed.result
        write(
            {name: file for name, file in files.items() if _belongs_to_grader(name, spec)} | _as_files(spec.hidden),
            clean,
        )
        dropped = _copy_work(folder, clean, spec, files.keys())
        return _checked(observed.result, clean, spec, settings, dropped)


def _checked(
    result: TrialResult, folder: Path, spec: Spec, settings: Mapping[str, Any], dropped: list[str]
) -> TrialResult:
    left = (settings["max_seconds"] or math.inf) - result.seconds
    unlimited = {name: value for name, value in settings.items() if not name.startswith(("max_", "profile"))}
    with Strut(folder, profile="development", **unlimited) as grader:
        try:
            checked = grader.exec(str(spec.check or spec.verify), timeout=max(0.1, min(spec.timeout, left)))
        except StrutError as error:
            return result.but(error=NO_SANDBOX, fault=str(error))
    result = result.but(seconds=result.seconds + checked["seconds"])
    if not checked["exit_status"]:
        return result.but(score=1, fault="", trace="")
    how = f"was killed ({checked['killed']})" if checked["killed"] else "failed"
    without = f", without the agent's {listed(dropped[:3])}" if dropped else ""
    return result.but(
        fault=f"the check {how}{without}: {one_line(checked['output'])[-SHOWN:]}",
        is_cut_short=checked["killed"] == "timeout" and left < spec.timeout,
    )


def _copy_work(source: Path, target: Path, spec: Spec, original: Collection[str]) -> list[str]:
    """Copy all but the tests, which the agent may have changed. Returns the new files that were left out."""
    dropped = []
    for top, folders, names in os.walk(source):
        folders[:] = [name for name in folders if name not in {".strut", ".git", "__pycache__"}]
        for path in (
            entry for name in (*folders, *names) if (entry := Path(top, name)).is_symlink() or entry.is_file()
        ):
            copy = target / (name := path.relative_to(source).as_posix())
            if _belongs_to_grader(name, spec) or (name not in original and _would_shadow(name)):
                dropped += only_if(name not in original, name)
            elif not (os.path.lexists(copy) or any(parent.is_file() for parent in copy.parents)):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy, follow_symlinks=False)
    return dropped


def _belongs_to_grader(name: str, spec: Spec) -> bool:
    if name in spec.hidden:
        return True
    if spec.tests is not None:
        return any(fnmatchcase(name, glob) or name.startswith(f"{glob.rstrip('/')}/") for glob in spec.tests)
    is_in_command = name in re.findall(r"(?:\./)?([\w./-]+)", str(spec.check or spec.verify))
    return is_test(name) or (is_in_command and bool(re.search("test|check|verif|grade", name)))


def _would_shadow(name: str) -> bool:
    """Whether Python would import the file in place of its own module, as with a new `unittest.py`."""
    module = re.fullmatch(r"(\w+)(?:/__init__|/__main__)?\.pyc?", name)
    return bool(module and module[1] in {*sys.stdlib_module_names, "pytest", "_pytest", "sitecustomize"})


@dataclass
class _Observation:
    grade: Grade
    result: TrialResult


@contextmanager
def _observed(strut: Strut) -> Iterator[_Observation]:
    """Wrap one run, and read its cost and its trace from the journal."""
    observed, started, error = _Observation(Grade(0), TrialResult(score=0)), time.perf_counter(), None
    try:
        yield observed
    except StrutError as failure:
        observed.grade, error = Grade(0, one_line(redact(str(failure)))), failure.code
    observed.result = TrialResult(
        score=observed.grade.score,
        fault=observed.grade.fault,
        error=error,
        seconds=time.perf_counter() - started,
        used=strut.harness.used(),
        is_cut_short=error in {"budget_exhausted", "timeout"} and "--max-" in observed.grade.fault,
    )
    for summary in strut.runs()[:1]:
        replay = strut.replay(summary.run)
        observed.result = observed.result.but(
            usage=replay.usage, trace=_trace(strut, replay) if observed.grade.score < 1 else ""
        )


def _trace(strut: Strut, replay: Replay) -> str:
    """The end of an agent's conversation, or else the last request to the model with its reply."""
    lines = [
        f"{message['role']}: {message.get('content', '')} {message.get('tool_calls') or ''}"
        for message in replay.conversations.get("", [])[1:]
    ]
    searched = LAST_EVENTS if replay.usage.model_calls and not lines else 0
    for at in range(replay.events, max(0, replay.events - searched), -1):
        match strut.replay(replay.run, at=at).event:
            case {"result": {"reply": {"text": reply}}} if not lines:
                lines = [f"The assistant replied: {reply}"]
            case {"kind": "model", "request": {"messages": [*_, {"content": sent}]}}:
                excerpt = sent if len(sent) < SHOWN else f"{sent[: SHOWN // 2]} … {sent[-SHOWN // 2 :]}"
                lines = [f"The assistant was sent: {excerpt}", *lines]
                break
    return "\n".join(one_line(line)[: SHOWN + 50] for line in lines[-LAST_MESSAGES:])


def _indexed(inputs: CaseFiles, settings: Mapping[str, Any]) -> Path:
    """A workspace with these files indexed. It is built once for each process and embedder."""
    needed: dict[str, Any] = {name: settings.get(name) for name in ("models_dir", "embedder", "prices", "watch")}
    if not (done := _index_cache() / f"{fingerprint([inputs.digest, needed['embedder']])}.done").exists():
        shutil.rmtree(folder := done.with_suffix(""), ignore_errors=True)
        write(inputs.files, folder)
        with Strut(folder, cluster="", **needed) as strut:
            if paths := sorted(folder.glob("*/*")):
                strut.index(paths)
        done.touch()
    return done.with_suffix("")


@lru_cache(maxsize=8)
def _searcher(workspace: Path, settings: str) -> Strut:
    return Strut(workspace, **json.loads(settings))


@cache
def _index_cache() -> Path:
    atexit.register(shutil.rmtree, folder := mkdtemp(prefix="strut-eval-"), ignore_errors=True)
    return Path(folder).resolve()


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="strut-case-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def _as_files(texts: Mapping[str, str]) -> dict[str, File]:
    return {name: File(text.encode(errors="replace"), text.startswith("#!")) for name, text in texts.items()}
