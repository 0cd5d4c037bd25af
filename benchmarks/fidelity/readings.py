"""Run an extractor over files, in the environment that it needs."""

import hashlib
import inspect
import json
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.earlier_commit import source_of
from benchmarks.fidelity.suite import Suite

FOLDER = Path(__file__).parent


class Reading(NamedTuple):
    text: str
    warnings: Sequence[str] = ()
    seconds: float = 0


def by_library(suite: Suite, name: str, files: Sequence[Path], work: Path) -> list[Reading]:
    """Kept in `work` until the function or the suite's requirements change."""
    script = FOLDER / suite.extractors
    version = _digest(f"{inspect.getsource(runpy.run_path(str(script))[name])} {suite.requirements}".encode())
    results = _results(files, work / f"{name}-{version}")
    if not all(result.exists() for result in results.values()):
        _extract(_environment(suite, work), script, name, results)
    return _loaded(results)


def by_strut(files: Sequence[Path]) -> list[Reading]:
    with tempfile.TemporaryDirectory() as folder:
        results = _results(files, Path(folder))
        _extract(sys.executable, FOLDER / "strut_extractor.py", "strut", results)
        return _loaded(results)


def by_earlier_strut(commit: str, files: Sequence[Path], work: Path) -> list[Reading]:
    results = _results(files, work / f"strut-{commit}")
    if not all(result.exists() for result in results.values()):
        with tempfile.TemporaryDirectory() as folder:
            source = str(source_of(commit, Path(folder)))
            _extract(sys.executable, FOLDER / "strut_extractor.py", "strut", results, PYTHONPATH=source)
    return _loaded(results)


def _environment(suite: Suite, work: Path) -> Path:
    environment, uv = work / f"environment-{Path(suite.extractors).stem}", (sys.executable, "-m", "uv")
    subprocess.run([*uv, "venv", "-q", "--allow-existing", "--python", sys.executable, environment], check=True)
    subprocess.run([*uv, "pip", "install", "-q", "--python", environment, *suite.requirements], check=True)
    return environment / "bin/python"


def _results(files: Sequence[Path], folder: Path) -> dict[Path, Path]:
    folder.mkdir(parents=True, exist_ok=True)
    return {file: folder / f"{_digest(file.read_bytes())}.json" for file in files}


def _extract(python: Path | str, script: Path, function: str, results: Mapping[Path, Path], **variables: str) -> None:
    missing = [(str(file), str(result)) for file, result in results.items() if not result.exists()]
    command = [python, "-P", FOLDER / "extract.py", script, function]
    request = json.dumps(missing).encode()
    subprocess.run(command, input=request, env=os.environ | variables, stdout=subprocess.DEVNULL, check=True)


def _loaded(results: Mapping[Path, Path]) -> list[Reading]:
    return [Reading(**json.loads(result.read_text())) for result in results.values()]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
