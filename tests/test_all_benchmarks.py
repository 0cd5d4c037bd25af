import os
import re
import subprocess
import sys
from pathlib import Path

from benchmarks import dispatch
from benchmarks.__main__ import main
from benchmarks.everything import commands

ROOT = Path(__file__).parents[1]


def run_all(*arguments):
    command = [sys.executable, "-m", "benchmarks", "all", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_every_benchmark_is_run_and_has_its_figures_in_the_docs(tmp_path):
    run = {command[0] for command in commands(tmp_path, tmp_path).values()}
    documented = set(re.findall(r"-m benchmarks ([\w-]+)", (ROOT / "docs/figures.md").read_text()))
    assert run | {"all"} == documented == set(main.commands)


def test_each_is_given_arguments_that_it_takes(tmp_path, monkeypatch):
    monkeypatch.setenv("STRUT_SANDBOX_IMAGE", "busybox")
    for name, *arguments in commands(tmp_path, tmp_path / "work").values():
        for path in (part for part in arguments if isinstance(part, Path) and not part.exists()):
            (path.parent if path.suffix == ".jsonl" else path).mkdir(parents=True, exist_ok=True)
            path.touch()
        assert main.commands[name].make_context(name, list(map(str, arguments))).args == []


def test_a_missing_folder_fails_the_command_and_a_kept_table_is_still_shown(tmp_path):
    (tmp_path / "docs.md").write_text("| kept |")
    done = run_all(tmp_path, tmp_path, "--only=ra*", "--only=docs", "--skip=rank")
    assert done.returncode == 1
    assert done.stdout.split("\n\n") == ["## rails", f"{tmp_path}/lobsters is missing.", "## docs", "| kept |\n"]
    assert "These gave no table: rails." in done.stderr


def test_the_stand_in_for_claude_can_answer_every_call_of_the_dispatch_benchmark(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"])
    assert [row["Dispatches"] for row in dispatch.run(tmp_path, 0, 0)] == ["1 / 8", "1 / 4"]
