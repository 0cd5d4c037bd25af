"""The figures that tests count: runs that are killed and resumed, and searches that should promote nothing."""

import os
import re
import subprocess
import sys

import click

from benchmarks.measure import HERE, share


def kills() -> list[dict[str, str]]:
    """The baseline is the same run, unbroken."""
    counts = _counted("service/test_recovery.py", "any_journal_boundary", r"(\w+): (\d+) kill points, (\d+) of them")
    return [
        {
            "Strategy": f"`{strategy}`",
            "Kill points": points,
            "Result as if unbroken": str(int(points) - int(in_doubt)),
            "Reports one command as unknown": in_doubt,
        }
        for strategy, points, in_doubt in counts
    ]


def promotions() -> list[dict[str, str]]:
    """The baseline promotes each candidate that looked better in the search, with no test on held-out cases."""
    [counts] = _counted("evolution/test_engine.py", "200_searches", r"(\d+) of (\d+) promoted; (\d+) put")
    promoted, searches, tested = map(int, counts)
    return [
        {"": name, "Promoted by luck": share([number < wrong for number in range(searches)])}
        for name, wrong in (("Strut", promoted), ("With no held-out test", tested))
    ]


def _counted(file: str, test: str, line: str) -> list[tuple[str, ...]]:
    command = [sys.executable, "-m", "pytest", "-qrP", "--show-capture=stdout", f"tests/{file}", "-k", test]
    environment = os.environ | {"STRUT_KILL_EVERYWHERE": "1"}
    done = subprocess.run(command, cwd=HERE.parent, env=environment, capture_output=True, text=True, check=False)
    if done.returncode or not (counts := re.findall(line, done.stdout)):
        raise click.ClickException(f"tests/{file} gave no figures:\n{done.stdout}{done.stderr}")
    return counts
