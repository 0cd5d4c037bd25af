"""Small coding tasks on the embedded model, beside mini-swe-agent on the same model.

The two take turns at each task, so that a drift in the machine's speed falls on both. Each result is kept in the work
folder, so a run that is stopped goes on from where it was.
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import HERE, STRUT, share, with_interval
from strut import Strut
from strut.base.folders import user_models
from strut.models.hub.known_models import DEFAULT_LANGUAGE_MODEL, language_model_file
from strut.models.llm.providers.embedded import WINDOW
from strut.models.local.processes import stop_all
from strut.workers import cores

SECONDS = 180
KEY = "benchmark"

Task = dict[str, Any]
Agent = Callable[[Task, Path], int]
"""Works on the task in a folder, and returns the tokens that it used."""


def run(name: str, work: Path, peer: Path | None) -> list[dict[str, str]]:
    agents: dict[str, Agent] = {"Strut": _strut}
    if peer:
        agents["mini-swe-agent"] = lambda task, folder: _mini(peer, task, folder)
    tasks = yaml.safe_load((HERE / "tasks" / f"{name}.yml").read_text())
    results = [{who: _attempt(task, agents[who], work / who / task["name"]) for who in agents} for task in tasks]
    return [_row(who, [each[who] for each in results]) for who in agents]


def _row(who: str, results: list[dict[str, Any]]) -> dict[str, str]:
    return {
        "": who,
        "Passed": share([each["passed"] for each in results]),
        "Seconds a task": with_interval([each["seconds"] for each in results], digits=0),
        "Tokens a task": with_interval([each["tokens"] for each in results], digits=0),
        "Median seconds": f"{statistics.median(each['seconds'] for each in results):.0f}",
        "Out of time": str(sum(each["seconds"] >= SECONDS for each in results)),
    }


def _attempt(task: Task, agent: Agent, folder: Path) -> dict[str, Any]:
    if not (kept := folder.with_suffix(".json")).exists():
        shutil.rmtree(folder, ignore_errors=True)
        _write(folder, task["files"])
        started = time.perf_counter()
        tokens = agent(task, folder)
        seconds = time.perf_counter() - started
        kept.write_text(json.dumps({"passed": _passes(task, folder), "seconds": seconds, "tokens": tokens}))
        print(folder, kept.read_text(), file=sys.stderr)
    return dict(json.loads(kept.read_text()))


def _passes(task: Task, folder: Path) -> bool:
    """By the pristine tests and some that no agent saw, whatever the agent said or however it ended."""
    _write(folder, {name: task["files"][name] for name in task["tests"]})
    with Strut(folder, sandbox="bwrap") as strut:
        return not any(strut.exec(each)["exit_status"] for each in (task["check"], ["python3", "-c", task["hidden"]]))


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _strut(task: Task, folder: Path) -> int:
    options = ("--workspace", folder, "--model", "embedded", "--max-seconds", str(SECONDS), "--json")
    with folder.with_suffix(".log").open("w") as log:
        command = [*STRUT, "do", task["task"], "--verify", task["check"], *options]
        usage = json.loads(subprocess.run(command, stdout=subprocess.PIPE, stderr=log, check=False).stdout)["usage"]
    stop_all()  # Each attempt of either agent starts with a cold model.
    return int(usage["input_tokens"] + usage["output_tokens"])


def _mini(python: Path, task: Task, folder: Path) -> int:
    trajectory, text = folder.with_suffix(".trajectory"), f"{task['task']}\n`{task['check']}` must pass."
    trajectory.unlink(missing_ok=True)
    # It would otherwise fetch a price list, and read the user's own settings.
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder.parent), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with _served() as address, folder.with_suffix(".log").open("w") as log, suppress(subprocess.TimeoutExpired):
        command = [python, "-P", HERE / "mini.py", address, KEY, folder, trajectory, text]
        subprocess.run(command, env=environment, stdout=log, stderr=log, timeout=SECONDS, check=True)
    messages = json.loads(trajectory.read_text())["messages"] if trajectory.exists() else []
    replies = filter(None, (message.get("extra", {}).get("response") for message in messages))
    return sum(reply["usage"]["total_tokens"] for reply in replies)


@contextmanager
def _served() -> Iterator[str]:
    """The embedded model's file on llama.cpp's HTTP server, which ends when its input closes."""
    file = language_model_file(DEFAULT_LANGUAGE_MODEL, user_models())
    command = [sys.executable, "-P", HERE / "llama_server.py", file, KEY, str(WINDOW), str(cores())]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **pipes, env={"OMP_WAIT_POLICY": "PASSIVE"}, text=True) as server:
        yield server.stdout.readline().strip()
