import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import click

from benchmarks import (
    agent,
    cluster,
    code,
    commands,
    dispatch,
    durability,
    engines,
    evolution,
    faces,
    first_answer,
    light,
    question_or_task,
    questions,
    retrieval,
    scale,
    serve,
    start,
    tables,
    tasks,
    trials,
)
from benchmarks.answers.command import answers_command
from benchmarks.checks.command import checks_command
from benchmarks.everything import all_command
from benchmarks.fidelity.command import fidelity_command
from benchmarks.fidelity.growth import reading_command
from benchmarks.fidelity.pdf_tables import pdf_tables_command
from benchmarks.fidelity.resaved import resaved_command
from benchmarks.fidelity.scans import scans_command
from benchmarks.measure import HERE, print_table
from strut.base.folders import user_models

T = TypeVar("T")
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
WORK = click.Path(file_okay=False, resolve_path=True, path_type=Path)
SETS = click.Choice(["held-out", "tuning"])
PEERS = {
    "search": ["bm25s==0.3.17", "chromadb==1.5.9", "onnxruntime==1.32.0", "PyStemmer==3.1.0", "tokenizers==0.23.3"],
    "agent": ["mini-swe-agent==2.4.6", "litellm==1.114.2"],
    "tables": ["duckdb==2.0.1"],
    "durability": ["dbos==3.9.0", "langgraph==1.3.6", "langgraph-checkpoint-sqlite==3.1.2"],
}


def _made(context: click.Context, parameter: click.Parameter, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


work_folder = click.argument("work", type=WORK, callback=_made)


def _in_scratch(work: Callable[[Path], T]) -> T:
    with tempfile.TemporaryDirectory() as folder:
        return work(Path(folder))


def _peers(name: str) -> Path:
    """The Python of an environment of their own, since their requirements clash with Strut's."""
    environment, uv = user_models().parent / f"benchmark-{name}", (sys.executable, "-m", "uv")
    subprocess.run([*uv, "venv", "-q", "--allow-existing", "--python", sys.executable, environment], check=True)
    subprocess.run([*uv, "pip", "install", "-q", "--python", environment, *PEERS[name]], check=True)
    return environment / "bin/python"


@click.group()
def main() -> None:
    """Measure Strut beside its peers. Results are printed as Markdown tables."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@main.command("search")
@click.argument("data", type=FOLDER, envvar="BENCHMARK_DATA")
@click.option("--sizes", default="10000,100000", help="Numbers of chunks for the scale test, or none.")
@click.option("--quality/--no-quality", default=True)
@click.option("--whole/--no-whole", default=True, help="Have Chroma index each whole collection too, for its quality.")
def search_command(data: Path, sizes: str, quality: bool, whole: bool) -> None:
    """DATA is a folder of collections, each with corpus.jsonl, queries.jsonl and qrels.tsv."""
    if not (collections := sorted(file.parent for file in data.resolve().glob("*/qrels.tsv"))):
        raise click.UsageError(f"{data} holds no collection: no folder in it has a qrels.tsv.")
    peers = _peers("search")
    if quality:
        print_table([_in_scratch(partial(retrieval.run, collection, peers, whole)) for collection in collections])
    if counts := [int(size) for size in sizes.split(",") if size.isdecimal()]:
        print_table([_in_scratch(partial(scale.run, count, collections, peers)) for count in counts])


main.add_command(all_command)
main.add_command(answers_command)
main.add_command(checks_command)
main.add_command(fidelity_command)
main.add_command(reading_command)
main.add_command(resaved_command)
main.add_command(scans_command)
main.add_command(pdf_tables_command)


@main.command("questions")
@click.argument("eips", type=FOLDER)
@work_folder
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--baseline", default=0, help="For this many of each file, also retrieve and summarize with the embedded model."
)
def questions_command(eips: Path, work: Path, files: tuple[Path, ...], baseline: int) -> None:
    """Ask the questions in FILES, by default all of benchmarks/eips, of the folder EIPS. WORK keeps the index."""
    print_table(questions.run(list(files) or sorted((HERE / "eips").glob("*.jsonl")), eips, work, baseline=baseline))


@main.command("tables")
@click.option("--rows", default=1_000_000)
@click.option("--format", "formats", multiple=True, default=["csv", "jsonl"], type=click.Choice(["csv", "jsonl"]))
def tables_command(rows: int, formats: tuple[str, ...]) -> None:
    """Load a table of orders and sum it by city, beside DuckDB."""
    peers = _peers("tables")
    print_table([row for suffix in formats for row in _in_scratch(partial(tables.run, rows, suffix, peers))])


@main.command("engines")
@click.argument("data", type=FOLDER, envvar="BENCHMARK_DATA")
@work_folder
@click.option("--only", type=click.Choice(["speed", "kernel", "accuracy"]))
def engines_command(data: Path, work: Path, only: str | None) -> None:
    """The CPU engine beside llama.cpp, on DATA/scifact and DATA/hotpotqa. WORK keeps the replies."""
    for part in (engines.speed, engines.kernel):
        if only in {None, part.__name__}:
            print_table(_in_scratch(partial(part, data / "scifact")))
    if only in {None, "accuracy"}:
        print_table(engines.accuracy(data, work))


@main.command("dispatch")
def dispatch_command() -> None:
    """Parallel branches and bundling, on a stand-in for `claude` that only waits."""
    print_table(_in_scratch(dispatch.run))


@main.command("tasks")
@work_folder
@click.option("--set", "name", type=SETS, default="held-out")
@click.option("--quixbugs", type=FOLDER, help="A clone of QuixBugs, whose first 20 programs are then the tasks.")
@click.option("--only", multiple=True, metavar="NAME", help="Only these tasks.")
@click.option("--peer/--no-peer", default=True)
def tasks_command(work: Path, name: str, quixbugs: Path | None, only: tuple[str, ...], peer: bool) -> None:
    """Small coding tasks on the embedded model, beside mini-swe-agent. WORK keeps the results."""
    every = tasks.quixbugs(quixbugs) if quixbugs else tasks.written(name)
    chosen = [task for task in every if not only or task["name"] in only]
    print_table(tasks.run(chosen, work, _peers("agent") if peer else None))


@main.command("opening")
def opening_command() -> None:
    """An agent's first reply on the embedded model, with its instructions read afresh, and loaded from disk."""
    print_table(_in_scratch(agent.opening))


@main.command("start")
@click.option("--model", default="embedded")
def start_command(model: str) -> None:
    """How soon after `strut ask` a warm embedded model begins reading."""
    print_table(_in_scratch(partial(start.run, model)))


@main.command("trials")
def trials_command() -> None:
    """The figures that tests count: runs that are killed and resumed, and searches that should promote nothing."""
    print_table(trials.kills() + trials.promotions())


@main.command("domains")
@click.option("--set", "name", type=SETS, default="held-out")
def domains_command(name: str) -> None:
    """How often the Decision Plane shows the tools that a request needs."""
    print_table(_in_scratch(partial(agent.domains, name)))


@main.command("requests")
@click.option("--model", default="embedded", help="Decides the unclear ones. With `none`, they are questions.")
def requests_command(model: str) -> None:
    """How often the terminal UI tells a question from a task."""
    print_table(_in_scratch(partial(question_or_task.run, model)))


@main.command("sandbox")
@click.argument("image")
def sandbox_command(image: str) -> None:
    """What the sandbox adds to running `true` in IMAGE."""
    print_table(_in_scratch(partial(agent.sandbox, image)))


@main.command("commands")
@click.option("--baseline", default="00a835b", metavar="COMMIT", help="Default: the last that ran commands in place.")
@click.option("--image", envvar="STRUT_SANDBOX_IMAGE", help="For a row on Docker.")
def commands_command(baseline: str, image: str | None) -> None:
    """A command in a workspace of 20,000 files, beside an earlier commit."""
    print_table(_in_scratch(lambda work: list(commands.compare(baseline, image, work))))


@main.command("first-answer")
@click.argument("data", type=FOLDER, envvar="BENCHMARK_DATA")
@work_folder
@click.option("--release", type=click.Path(exists=True, path_type=Path), envvar="STRUT_RELEASE", help="Its `strut`.")
@click.option("--collection", "collections", default=["cranfield", "scifact"], multiple=True, help="May be repeated.")
def first_answer_command(data: Path, work: Path, release: Path | None, collections: list[str]) -> None:
    """Search with vectors missing and, given a release, the first answer on DATA/eips. WORK keeps the vectors."""
    print_table([first_answer.quality(data.resolve() / name, work / name) for name in collections])
    if release:
        print_table(_in_scratch(lambda scratch: list(first_answer.speed(release, data / "eips", scratch))))


@main.command("light")
@click.option("--baseline", default="00a835b", metavar="COMMIT")
@click.option("--runs", "sizes", default=[2, 2000], multiple=True, help="How many runs are stored. May be repeated.")
@click.option("--rounds", default=7)
def light_command(baseline: str, sizes: list[int], rounds: int) -> None:
    """The CPU time of `runs`, `exec` and `undo`, beside an earlier commit."""
    print_table(_in_scratch(lambda work: list(light.compare(baseline, sizes, rounds, work))))


@main.command("durability")
def durability_command() -> None:
    """Journaled steps beside DBOS and LangGraph."""
    print_table(_in_scratch(partial(durability.steps, _peers("durability"))))


@main.command("faces")
def faces_command() -> None:
    """The terminal UI on a long run and beside the embedded model, and `--help` beside mini-swe-agent's."""
    print_table(_in_scratch(faces.screens) + _in_scratch(partial(faces.help_time, _peers("agent"))))


@main.command("serve")
@work_folder
@click.option("--chunks", default=100_000)
def serve_command(work: Path, chunks: int) -> None:
    """A search and a saved file through `strut serve`, beside the command line. WORK keeps the index."""
    print_table(serve.run(chunks, work))


@main.command("map")
@click.argument("repository", type=FOLDER)
def map_command(repository: Path) -> None:
    """Map a copy of REPOSITORY, beside the time that tree-sitter takes to parse it."""
    print_table(_in_scratch(partial(code.mapping, repository)))


@main.command("rails")
@click.argument("application", type=FOLDER)
def rails_command(application: Path) -> None:
    """Index a copy of a Rails APPLICATION, and check its models."""
    print_table(_in_scratch(partial(code.rails, application)))


@main.command("docs")
@click.argument("docset", type=FOLDER)
def docs_command(docset: Path) -> None:
    """Search DevDocs's flask~3.0, beside plain FTS5."""
    print_table(_in_scratch(partial(code.docs, docset)))


@main.command("evolve")
@click.argument("data", type=FOLDER, envvar="BENCHMARK_DATA")
@work_folder
@click.option("--only", type=click.Choice(["retrieval", "answers", "prompt"]))
def evolve_command(data: Path, work: Path, only: str | None) -> None:
    """Closed loops on DATA/cranfield, on DATA/qasper, and on a prompt with the embedded model. WORK keeps what is done."""
    loops = [evolution.retrieval, evolution.answers, evolution.prompt]
    print_table([row for each in loops if only in {None, each.__name__} for row in each(data.resolve(), work)])


@main.command("cluster")
@click.argument("corpus", type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path))
def cluster_command(corpus: Path) -> None:
    """Index the JSONL file CORPUS on two Dask workers, and run an operator on one and on eight."""
    print_table(_in_scratch(partial(cluster.indexing, corpus)) + _in_scratch(cluster.operator))


if __name__ == "__main__":
    main()
