import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from strut.base.safe_text import counted, one_line
from strut.cli.eval_options import format_interval, open_evaluation, suite_options
from strut.cli.options import Command, opened, pairs, wants_json
from strut.cli.output import print_json, print_result, table

if TYPE_CHECKING:
    from strut.evolution.eval.evaluation import Evaluation, Scores

SHOWN = 15


def _changes(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    changes: dict[str, Any] = pairs(context, parameter, given)
    for name, text in changes.items():
        with suppress(ValueError):
            changes[name] = json.loads(text)
    return changes


@click.command("eval", cls=Command)
@click.option(
    "--with",
    "changes",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_changes,
    help="Change a setting. Also takes harness.NAME=VALUE and harness=default.",
)
@click.option(
    "--against", multiple=True, metavar="KEY=VALUE", callback=_changes, help="Also run with this change, and compare."
)
@click.option("--save", "run", metavar="RUN", help="Add a past run to SUITE as a case, without evaluating.")
@suite_options
def command(changes: dict[str, Any], against: dict[str, Any], run: str | None, suite: Path, jobs: int | None) -> None:
    """Score Strut on SUITE: a YAML or JSONL file of cases, or a folder in the BEIR layout.

    After an interruption, run the same command to continue. The --max limits apply to all cases together.

    Example: strut eval cases.yml --against model=ollama:qwen3:8b
    """
    if run:
        return _save(run, suite)
    from strut.evolution.eval.evaluation import evaluate

    with open_evaluation(suite, jobs) as setup:
        evaluation = evaluate(setup, changes, against)
    return print_json(evaluation) if wants_json() else _describe(evaluation)


def _save(run: str, suite: Path) -> None:
    from strut.evolution.eval.case_from_run import save

    with opened() as strut:
        case = save(strut, run, suite)
    text = one_line(f"Added {run} to {suite}. The case expects that run's result, so check that it is right.")
    print_result({"case": case}, text)


def _describe(evaluation: "Evaluation") -> None:
    if comparison := evaluation.against:
        differing = sorted(
            (pair for pair in zip(evaluation.cases, comparison.cases, strict=True) if pair[0].score != pair[1].score),
            key=lambda pair: -abs(pair[0].score - pair[1].score),
        )
        heading = ("Case", "First", "Second")
        rows = [(first.id, f"{first.score:.2f}", f"{second.score:.2f}") for first, second in differing]
    else:
        failed = sorted((case for case in evaluation.cases if case.score < 1), key=lambda case: case.score)
        heading = ("Case", "Score", "What was wrong")
        rows = [(case.id, f"{case.score:.2f}", case.fault[:160]) for case in failed]
    if rows:
        click.echo(table(heading, rows[:SHOWN]))
        click.echo(f"and {len(rows) - SHOWN:,} more (--json lists all)\n" if len(rows) > SHOWN else "")
    click.echo(_summary("First" if comparison else "Score", evaluation))
    if comparison:
        changes = ", ".join(f"{name}={value}" for name, value in comparison.changes.items())
        click.echo(_summary(one_line(f"Second ({changes})"), comparison))
        click.echo(
            f"Gain: {comparison.gain:+.3f} ({format_interval(comparison.gain_interval, '+')}), p = {comparison.p:.2g}; "
            f"better on {comparison.better}, worse on {comparison.worse}."
        )
    if evaluation.note:
        click.echo(evaluation.note)


def _summary(name: str, scores: "Scores") -> str:
    cost = f"{counted(scores.tokens, 'token')}, {scores.seconds:,.1f} s"
    return f"{name}: {scores.score:.3f} ({format_interval(scores.interval)}) on {counted(len(scores.cases), 'case')}; {cost}."
