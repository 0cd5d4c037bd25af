"""What the agent's parts cost: its opening, the choice of tool domains, and the sandbox beside a bare `docker run`."""

import asyncio
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from benchmarks.measure import HERE, STRUT, read_jsonl, share
from strut import RunStopped, Strut
from strut.agent.toolsets import select_toolsets
from strut.base.budget import Limits
from strut.base.config.settings import Settings, machine_settings
from strut.base.progress import ignore
from strut.journal import CallContext, Journal, Run
from strut.journal.events import RunStarted
from strut.models.encoders.embedder_choice import load_embedder
from strut.models.llm.model_pool import NONE, ModelPool
from strut.models.local.engine import prompt_cache_folder
from strut.service.run_toolset import DOMAINS

ROUNDS = 15


def opening(work: Path) -> list[dict[str, str]]:
    """Three turns of each. The models are linked into a folder that has no openings yet."""
    (models := work / "models").mkdir()
    for each in machine_settings().models_dir.iterdir():
        if each != prompt_cache_folder(machine_settings().models_dir):
            (models / each.name).symlink_to(each)
    (project := work / "project").mkdir()
    (project / "rate.py").write_text("RATE = 3\n")
    times: dict[str, list[float]] = {"Read afresh": [], "Loaded from disk": []}
    for _ in range(3):
        shutil.rmtree(prompt_cache_folder(models), ignore_errors=True)
        for own in times.values():
            started = time.perf_counter()
            settings = {"models_dir": models, "profile": "readonly", "max_calls": 1, "keep_warm_seconds": 0}
            with Strut(project, **settings) as strut, suppress(RunStopped):
                strut.do("What is the rate in rate.py?")
            own.append(time.perf_counter() - started)
    return [{"Instructions": name, "The first reply": f"{statistics.median(own):.1f} s"} for name, own in times.items()]


async def _domains(cases: str, work: Path) -> list[dict[str, str]]:
    embedder = load_embedder(machine_settings(), Path(), ignore)
    decisions = await ModelPool(Settings(), lambda report: embedder).decisions(NONE)
    started = RunStarted(command="benchmark", request={}, model=NONE, profile="readonly", limits=Limits(), harness={})
    kept, spared, seconds = [], [], []
    with closing(Journal(work)) as journal, Run.start(journal, started, ignore) as run:
        for case in read_jsonl(HERE / "requests" / f"{cases}.jsonl"):
            before = time.perf_counter()
            picked = await select_toolsets(case["request"], DOMAINS, decisions, CallContext.of(run))
            seconds.append(time.perf_counter() - before)
            kept += [name in picked for name in case["needs"]]
            spared += [] if case["needs"] else [not picked]
    median = f"{statistics.median(seconds) * 1000:.0f} ms"
    return [{"Needed domain kept": share(kept), "None shown where none is needed": share(spared), "A decision": median}]


def domains(cases: str, work: Path) -> list[dict[str, str]]:
    return asyncio.run(_domains(cases, work))


def sandbox(image: str, work: Path) -> list[dict[str, str]]:
    """The ways take turns, so that a drift in the machine's speed falls on all alike."""

    def command(*words: object) -> Callable[[], object]:
        return lambda: subprocess.run(list(map(str, words)), check=True)

    with Strut(work, sandbox="docker", sandbox_image=image) as docker, Strut(work, sandbox="bwrap") as bubblewrap:
        ways: dict[str, Callable[[], object]] = {
            "Bare `docker run --network=none`": command("docker", "run", "--rm", "--network=none", image, "true"),
            "A command of the agent's, in Docker": lambda: docker.exec(["true"]),
            "In bubblewrap": lambda: bubblewrap.exec(["true"]),
            "A whole `strut exec`, in bubblewrap": command(
                "env", "STRUT_SANDBOX=bwrap", *STRUT, "exec", "--workspace", work, "true"
            ),
        }
        seconds: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(ROUNDS):
            for name, way in ways.items():
                before = time.perf_counter()
                way()
                seconds[name].append(time.perf_counter() - before)
    return [{"": name, "Median": f"{statistics.median(own) * 1000:.0f} ms"} for name, own in seconds.items()]
