import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv"]


def git_url(source):
    for command in (["init", "-q"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "t"]):
        subprocess.run(["git", *command], cwd=source, check=True)
    return f"git+file://{source}"


def wheel(source):
    subprocess.run([*UV, "build", "-q", "--wheel"], cwd=source, check=True)
    return next((source / "dist").glob("*.whl"))


def files_in(folder):
    return {file.relative_to(folder) for file in folder.rglob("*")}


@pytest.mark.slow
def test_installed_elsewhere_from_git_or_a_wheel_it_answers_a_question(notes, tmp_path):
    source, environment = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([*UV, "venv", "-q", "--python", sys.executable, environment], check=True)
    install = ["pip", "install", "-q", "--python", environment, "--constraints", ROOT / "constraints.txt"]
    ask = ["ask", "How many entries does the cache hold?", notes, "--model", "none", "--json"]
    for package in (git_url(source), wheel(source)):
        subprocess.run([*UV, *install, "--reinstall-package", "strut-agent", package], check=True)
        moved = source.rename(tmp_path / "moved")
        answer = json.loads(subprocess.check_output([environment / "bin/strut", *ask]))
        assert "10 entries" in answer["rows"][0]["text"]
        assert subprocess.check_output([environment / "bin/strut", "skill"]).startswith(b"---\nname: strut\n")
        (static,) = environment.glob("lib/*/site-packages/strut/web/static")
        assert files_in(static) == files_in(ROOT / "src/strut/web/static")
        moved.rename(source)
    assert not list(environment.glob("lib/*/site-packages/torch"))


@pytest.mark.parametrize("start", ["from strut.cli import main; main()", "from strut import Strut"])
def test_a_system_without_posix_is_pointed_to_wsl(start):
    script = f"import sys; sys.modules['fcntl'] = sys.modules['resource'] = None; {start}"
    ended = subprocess.run([sys.executable, "-c", script, "ask", "Why?"], capture_output=True, text=True)
    assert ended.stderr.endswith("On Windows, install it inside WSL 2 (`wsl --install`).\n")
    assert ended.returncode
