import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from strut.base.safe_text import counted, one_line
from strut.cli.eval_options import opened_bench, span, suite_options
from strut.cli.options import opened, pairs
from strut.cli.output import print_json, print_table

if TYPE_CHECKING:
    from strut.evolution.eval.evaluation import Evaluation, Scores

SHOWN = 15


def _changes(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    changes: dict[str, Any] = pairs(context, parameter, given)
    for name, text in changes.items():
        with suppress(ValueError):
            changes[name] = json.loads(text)
    return changes


@click.command("eval")
@click.option(
    "--with",
    "changes",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_changes,
    help="A setting, harness.NAME=VALUE or harness=default.",
)
@click.option(
    "--against", multiple=True, metavar="KEY=VALUE", callback=_changes, help="Run again with this changed, and compare."
)
@click.option("--save", "run", metavar="RUN", help="Add a past run to SUITE as a case, and run nothing.")
@suite_options
def command(changes: dict[str, Any], against: dict[str, Any], run: str | None, as_json: bool, **options: Any) -> None:
    """Score Strut on SUITE: a YAML or JSONL file of cases, or a folder in the BEIR layout.

    If it is interrupted, the same command goes on where it was. A budget is for all the cases together.

    Example: strut eval cases.yml --against model=ollama:qwen3:8b
    """
    if run:
        return _save(run, options["suite"], options["workspace"], as_json=as_json)
    from strut.evolution.eval.evaluation import evaluate

    with opened_bench(**options) as bench:
        evaluation = evaluate(bench, changes, against)
    return print_json(evaluation.model_dump(mode="json")) if as_json else _describe(evaluation)


def _save(run: str, suite: Path, workspace: str | None, *, as_json: bool) -> None:
    from strut.evolution.eval.case_from_run import save

    with opened(workspace) as strut:
        case = save(strut, run, suite)
    if as_json:
        print_json({"case": case})
    else:
        click.echo(
            one_line(f"Added {run} to {suite}. It expects what the run gave, so read it, and correct what was wrong.")
        )


def _describe(evaluation: "Evaluation") -> None:
    rows: list[tuple[object, ...]]
    if rival := evaluation.against:
        moved = sorted(
            (pair for pair in zip(evaluation.cases, rival.cases, strict=True) if pair[0].score != pair[1].score),
            key=lambda pair: -abs(pair[0].score - pair[1].score),
        )
        rows = [
            ("Case", "First", "Second"),
            *((first.id, f"{first.score:.2f}", f"{second.score:.2f}") for first, second in moved),
        ]
    else:
        failed = sorted((each for each in evaluation.cases if each.score < 1), key=lambda each: each.score)
        rows = [
            ("Case", "Score", "What was wrong"),
            *((each.id, f"{each.score:.2f}", each.fault[:160]) for each in failed),
        ]
    if rows[1:]:
        print_table(rows[: SHOWN + 1])
        click.echo(f"and {len(rows) - 1 - SHOWN:,} more (--json lists all)\n" * (len(rows) > SHOWN + 1))
    click.echo(_summary("First" if rival else "Score", evaluation))
    if rival:
        click.echo(
            _summary(
                one_line(f"Second ({', '.join(f'{name}={value}' for name, value in rival.changes.items())})"), rival
            )
        )
        click.echo(
            f"Gain: {rival.gain:+.3f} ({span(rival.gain_interval, '+')}), p = {rival.p:.2g}; "
            f"better on {rival.better}, worse on {rival.worse}."
        )
    if evaluation.note:
        click.echo(evaluation.note)


def _summary(name: str, scores: "Scores") -> str:
    cost = f"{counted(scores.tokens, 'token')}, {scores.seconds:,.1f} s"
    return f"{name}: {scores.score:.3f} ({span(scores.interval)}) on {counted(len(scores.cases), 'case')}; {cost}."
