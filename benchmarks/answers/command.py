"""`python -m benchmarks answers`."""

import re
from functools import partial
from pathlib import Path

import click

from benchmarks.answers import cases, report, sides
from benchmarks.measure import print_table
from strut import Strut

SIDES = click.Choice(["both", "strut", "plain", "neither"])


@click.command("answers")
@click.argument("name", metavar="SET", type=click.Choice([*cases.PUBLIC_SETS, cases.TYPED]))
@click.argument("data", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--half", type=click.Choice(cases.HALVES), default="tuning", show_default=True)
@click.option("--cases", "count", type=click.IntRange(1), help="Only the first so many.")
@click.option("--only", multiple=True, metavar="ID|KIND|CORPUS", help="Only these cases. May be repeated.")
@click.option("--model", default="embedded", show_default=True, help="With `none`, there is no baseline.")
@click.option("--side", type=SIDES, default="both", help="What to run. Stored results are shown.")
@click.option("--label", default="first", help="Names Strut's results. A new label asks every question again.")
@click.option("--plain-label", default="first", help="Names the baseline's results, which all labels share.")
@click.option("--cache/--no-cache", default=True, help="Without the cache of replies, costs are a first answer's.")
def answers_command(
    *,
    name: str,
    data: Path,
    work: Path,
    half: str,
    count: int | None,
    only: tuple[str, ...],
    model: str,
    side: str,
    label: str,
    plain_label: str,
    cache: bool,
) -> None:
    """Score Strut's answers beside plain retrieve-and-answer. SET is hotpotqa, qasper, wikitablequestions or typed.

    On wikitablequestions, the baseline is shown the whole table.

    DATA holds SET/cases.jsonl and SET/docs, or for typed, the corpora of benchmarks/answers/corpora.toml. WORK keeps
    the index, the cache of replies and the results, so a second call goes on where the first stopped.
    """
    is_typed, workspace = name == cases.TYPED, work / f"{name}-{half}"
    chosen = _chosen(name, half, data, only)[:count]
    files = {
        which: workspace / "results" / (re.sub(r"[^\w.-]+", "_", f"{which}.{model}.{tag}") + ".jsonl")
        for which, tag in {"strut": label, "plain": plain_label}.items()
    }
    (workspace / ".strut").mkdir(parents=True, exist_ok=True)
    if model.startswith("embedded") and side != "neither":
        # A model that another command left loaded is no child of ours, so its CPU time would not be counted.
        with Strut(workspace, model="none") as strut:
            strut.models.stop()
    if side in {"both", "strut"} and (left := sides.to_do(chosen, files["strut"])):
        with Strut(workspace, model=model, keep_warm_seconds=0) as strut:
            ask = partial(sides.ask_strut, strut, use_cache=cache)
            sides.run(ask, left, strut, files["strut"])
    if side in {"both", "plain"} and model != "none" and (left := sides.to_do(chosen, files["plain"])):
        baseline = sides.whole_table_side if name == cases.TABLES else partial(sides.plain_side, is_brief=not is_typed)
        with Strut(workspace, model="none") as strut, baseline(strut, model) as ask:
            # Questions on one table come together, so that the model reads it once.
            left.sort(key=lambda case: case.source)
            sides.run(ask, left, strut, files["plain"])
    results = {"Strut": sides.stored(files["strut"]), "Plain": sides.stored(files["plain"])}
    click.echo(f"{name}, {half}, `{model}`. Costs are medians.\n")
    print_table(report.tables(chosen, results, name))


def _chosen(name: str, half: str, data: Path, only: tuple[str, ...]) -> list[cases.Case]:
    try:
        every = cases.load(name, half, data)
    except FileNotFoundError as error:
        raise click.UsageError(f"{error.filename} is missing.") from None
    chosen = [case for case in every if not only or {*map(case.labels.get, ("id", "kind", "corpus"))} & {*only}]
    if not chosen:
        raise click.UsageError(f"No case in the {half} half matches --only.")
    if missing := [case.source for case in chosen if not case.source.exists()]:
        raise click.UsageError(f"{missing[0]} is missing.")
    return chosen
