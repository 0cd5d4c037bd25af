"""Small coding tasks on the embedded model, beside mini-swe-agent on the same model.

Both have the same budget of tokens for a task. Strut also has a limit of four minutes, and the peer has none.
Each result is kept in the work folder, so a run that is stopped goes on from where it was.
"""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measure import HERE, STRUT, share, with_interval
from benchmarks.peer_server import served
from strut import Strut

SECONDS = 240
QUIXBUGS_PROGRAMS = 20
TOKENS = 20_000

Task = dict[str, Any]
Agent = Callable[[Task, Path], int]
"""Works on the task in a folder, and returns the tokens that it used."""


def written(name: str) -> list[Task]:
    return list(yaml.safe_load((HERE / "tasks" / f"{name}.yml").read_text()))


def quixbugs(folder: Path) -> list[Task]:
    """The first programs by name. The corrected ones are left out, and the task names only the test."""
    wanted = ("conftest.py", "python_programs/*.py", "python_testcases/*.py", "json_testcases/*.json")
    files = {str(file.relative_to(folder)): file.read_text() for pattern in wanted for file in folder.glob(pattern)}
    return [
        {
            "name": Path(test).stem.removeprefix("test_"),
            "task": f"The tests in {test} fail. Fix the bug in the program.",
            "check": f"python3 -m pytest -q {test}",
            "files": files,
            "tests": [name for name in files if not name.startswith("python_programs/")],
            "hidden": "",
        }
        for test in sorted(name for name in files if "/test_" in name)[:QUIXBUGS_PROGRAMS]
    ]


def run(tasks: list[Task], work: Path, peer: Path | None) -> list[dict[str, str]]:
    ours = [_attempt(task, _strut, work / "Strut" / task["name"]) for task in tasks]
    if not peer:
        return [_row("Strut", ours)]
    mini = partial(_mini, peer)
    theirs = [_attempt(task, mini, work / "mini-swe-agent" / task["name"]) for task in tasks]
    return [_row("Strut", ours), _row("mini-swe-agent", theirs)]


def _row(who: str, results: list[dict[str, Any]]) -> dict[str, str]:
    return {
        "": who,
        "Passed": share([each["passed"] for each in results]),
        "Seconds a task": with_interval([each["seconds"] for each in results], digits=0),
        "Tokens a task": with_interval([each["tokens"] for each in results], digits=0),
        "Median seconds": f"{statistics.median(each['seconds'] for each in results):.0f}",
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
        commands = (task["check"], ["python3", "-c", task["hidden"]])
        return not any(strut.exec(command, timeout=20)["exit_status"] for command in commands)


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _strut(task: Task, folder: Path) -> int:
    options = ("--workspace", folder, "--model", "embedded", "--max-seconds", str(SECONDS), "--json")
    with folder.with_suffix(".log").open("w") as log:
        command = [*STRUT, "do", task["task"], "--verify", task["check"], "--max-tokens", str(TOKENS), *options]
        usage = json.loads(subprocess.run(command, stdout=subprocess.PIPE, stderr=log, check=False).stdout)["usage"]
    return int(usage["input_tokens"] + usage["output_tokens"])


def _mini(python: Path, task: Task, folder: Path) -> int:
    trajectory, text = folder.with_suffix(".trajectory"), f"{task['task']}\n`{task['check']}` must pass."
    trajectory.unlink(missing_ok=True)
    # It would otherwise fetch a price list, and read the user's own settings.
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(folder.parent), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with served(TOKENS, folder) as (address, spent), folder.with_suffix(".log").open("w") as log:
        command = [python, "-P", HERE / "mini.py", address, folder, trajectory, text]
        subprocess.run(command, env=environment, stdout=log, stderr=log, check=False)
    return sum(spent)
