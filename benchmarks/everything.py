"""`python -m benchmarks all`: the commands behind docs/figures.md, one after another."""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import click

from benchmarks.measure import HERE

Command = Sequence[str | Path]
"""The arguments of `python -m benchmarks`. A `Path` is something that must be there beforehand."""


@click.command("all")
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--only", multiple=True, metavar="NAME", help="Just this one. May be repeated, and may hold a `*`.")
@click.option("--skip", multiple=True, metavar="NAME", help="Not this one, such as '*-baseline'.")
@click.option("--list", "is_listing", is_flag=True, help="Print the names and commands, and run nothing.")
def all_command(*, data: Path, work: Path, only: Sequence[str], skip: Sequence[str], is_listing: bool) -> None:
    """Every figure, which takes hours. WORK keeps each table, so a second call goes on with the rest.

    DATA has the folders that docs/figures.md names. A benchmark that fails, or whose folder is missing, doesn't stop
    the others.
    """
    every = commands(data, work)
    skipped, failed = _matching(every, skip), []
    for name in (name for name in _matching(every, only or ["*"]) if name not in skipped):
        if is_listing:
            click.echo(f"{name}: {' '.join(map(str, every[name]))}")
            continue
        click.echo(f"## {name}\n")
        try:
            click.echo(_table(every[name], work / f"{name}.md"))
        except (subprocess.CalledProcessError, FileNotFoundError) as error:
            click.echo(f"{error}\n")
            failed.append(name)
    if failed:
        raise click.ClickException(f"These gave no table: {', '.join(failed)}. The same command tries them again.")


def commands(data: Path, work: Path) -> dict[str, Command]:
    """By name. A baseline that runs the embedded model has a name of its own, since it is slow and seldom changes."""

    def kept(name: str) -> str:
        return str(work / name)

    def answers(name: str, source: Path, *options: str) -> dict[str, Command]:
        command: Command = ["answers", name, source, kept("answers"), "--half=held-out", "--no-cache", *options]
        return {
            name: [*command, "--side=strut"],
            f"{name}-baseline": [*command, "--side=plain"],
            f"{name}-no-model": [*command, "--model=none"],
        }

    def checks(job: str, *options: str) -> Command:
        return ["checks", job, data, kept("checks"), *options]

    eips: Command = ["questions", data / "eips", kept("eips"), HERE / "eips/set6.jsonl"]
    tasks: Command = ["tasks", kept("tasks"), "--quixbugs", data / "QuixBugs"]
    return {
        "eips": [*eips, HERE / "eips/set7.jsonl"],
        "eips-baseline": [*eips, "--baseline=30"],
        **answers("wikitablequestions", data),
        "tables": ["tables"],
        **answers("hotpotqa", data, "--cases=100"),
        **answers("qasper", data, "--cases=100"),
        "typed": answers("typed", data / "corpora")["typed"],
        "statements": checks("statements", "--model=none"),
        "verify": checks("verify"),
        "verify-no-model": checks("verify", "--model=none"),
        "scifact": checks("scifact", "--cases=36"),
        "filter": checks("filter"),
        "rank": checks("rank"),
        "topics": checks("topics"),
        "engines": ["engines", data, kept("engines")],
        "start": ["start"],
        "dispatch": ["dispatch"],
        "tasks": [*tasks, "--no-peer"],
        "tasks-baseline": tasks,
        "opening": ["opening"],
        "trials": ["trials"],
        "durability": ["durability"],
        "commands": ["commands"],
        "light": ["light", "--rounds=3"],
        "faces": ["faces"],
        "serve": ["serve", kept("serve")],
        "domains": ["domains"],
        "sandbox": ["sandbox", os.environ.get("STRUT_SANDBOX_IMAGE") or Path("STRUT_SANDBOX_IMAGE")],
        "requests": ["requests"],
        "requests-no-model": ["requests", "--model=none"],
        "fidelity": ["fidelity", data / "fixtures", kept("fidelity")],
        "reading": ["reading", "--sections=20"],
        "scans": ["scans"],
        "resaved": ["resaved", kept("resaved")],
        "pdf-tables": ["pdf-tables", data / "icdar2013", kept("fidelity")],
        "search": ["search", data, "--sizes=none"],
        "first-answer": ["first-answer", data, kept("first-answer")],
        "scale": ["search", data, "--no-quality"],
        "scale-million": ["search", data, "--no-quality", "--sizes=1000000"],
        "map": ["map", data / "repositories"],
        "rails": ["rails", data / "lobsters"],
        "docs": ["docs", data / "devdocs/flask~3.0"],
        "evolve": ["evolve", data, kept("evolve")],
        "cluster": ["cluster", data / "cranfield/corpus.jsonl"],
    }


def _matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """In the order of the patterns."""
    found: list[str] = []
    for pattern in patterns:
        if not (matches := [name for name in names if fnmatchcase(name, pattern)]):
            raise click.UsageError(f"No benchmark is called {pattern}. --list shows their names.")
        found += [name for name in matches if name not in found]
    return found


def _table(command: Command, file: Path) -> str:
    """Each benchmark has a process of its own. Only one that ends well is kept."""
    if not file.exists():
        if missing := [part for part in command if isinstance(part, Path) and not part.exists()]:
            raise FileNotFoundError(f"{missing[0]} is missing.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(subprocess.check_output([sys.executable, "-m", "benchmarks", *command], text=True))
    return file.read_text()
