"""An earlier commit of Strut, as a folder for `PYTHONPATH`."""

import subprocess
import sys
import tomllib
from importlib.metadata import distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from benchmarks.measure import HERE


def source_of(commit: str, work: Path) -> Path:
    """It uses this environment's libraries. Those that Strut has dropped since are installed beside its source."""
    archive = subprocess.check_output(["git", "archive", commit, "src", "pyproject.toml"], cwd=HERE.parent)
    subprocess.run(["tar", "x"], input=archive, cwd=work, check=True)
    installed = {canonicalize_name(distribution.name) for distribution in distributions()}
    needed = tomllib.loads((work / "pyproject.toml").read_text())["project"]["dependencies"]
    if dropped := [line for line in needed if canonicalize_name(Requirement(line).name) not in installed]:
        install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", sys.executable]
        subprocess.run([*install, "--target", work / "src", *dropped], check=True)
    return work / "src"
