from pathlib import Path
from typing import Any

import click

from strut.base.errors import InputError
from strut.base.folders import short_path
from strut.base.safe_text import counted, one_line, printable
from strut.cli.exports import export_options
from strut.cli.options import (
    Group,
    cluster_option,
    corpus_option,
    dimension_option,
    model_option,
    opened,
    plan_options,
    profile_option,
    run_options,
    where_option,
)
from strut.cli.output import print_result, run_and_print, table


@click.group("plan", cls=Group)
def command() -> None:
    """Manage the plans that answer questions: the built-in ones, and your project's in .strut/plans.

    A PLAN is a name from `strut plan list`, or the path of a plan file.

    Example: strut plan run breakdown --set key=status
    """


@command.command("list")
def list_plans() -> None:
    """List the plans, with how often each was used and failed.

    Example: strut plan list
    """
    with opened() as strut:
        plans = strut.plans.list()
    rows = [(plan.name, plan.source, plan.uses, plan.failures, plan.error or plan.description) for plan in plans]
    print_result({"plans": plans}, table(("plan", "source", "uses", "failures", "description"), rows))


@command.command()
@click.argument("plan")
def show(plan: str) -> None:
    """Print PLAN as YAML.

    Example: strut plan show breakdown
    """
    with opened() as strut:
        loaded = strut.plans.show(plan)
    print_result(loaded, printable(loaded.as_yaml()).removesuffix("\n"))


@command.command()
@click.argument("question")
@corpus_option
@dimension_option
@model_option
def match(question: str, corpus: tuple[str, ...], dimensions: dict[str, str]) -> None:
    """Show how QUESTION is understood, and which plan `ask` would choose.

    Example: strut plan match "How many are final?"
    """
    with opened() as strut:
        matches = strut.plans.match(question, corpus=corpus, dimensions=dimensions)
    chosen = matches[0].name if matches and not matches[0].passed_over else None
    text = one_line(f"Chosen: {chosen}" if chosen else "No plan matched, so the model would write one.")
    rows = [(item.name, f"{item.score:.2f}", item.passed_over or item.reading) for item in matches if item.score]
    print_result({"plan": chosen, "matches": matches}, text, table(("plan", "score", "reading"), rows))


@command.command()
@click.argument("plan")
def check(plan: str) -> None:
    """Check PLAN for errors, without running it.

    Example: strut plan check review.yml
    """
    with opened() as strut:
        result = strut.plans.check(plan)
    lines = [f"error: {problem}" for problem in result.errors] + [f"warning: {problem}" for problem in result.warnings]
    print_result(result, *map(one_line, [*lines, "The plan can run."] if result.ok else lines))
    if not result.ok:
        error = InputError(f"{plan} has {counted(len(result.errors), 'error')}.")
        error.is_printed = True
        raise error


@command.command()
@click.argument("plan")
@corpus_option
@where_option
@plan_options
@export_options
@profile_option
@cluster_option
@run_options
def run(plan: str, html: Path | None, csv: Path | None, **options: Any) -> None:
    """Run PLAN on what is indexed.

    Example: strut plan run breakdown --set key=status
    """
    run_and_print(lambda strut: strut.plans.run(plan, **options), html, csv)


@command.command()
@click.argument("run", required=False)
@click.option("--name", required=True, help="What to call the plan.")
def save(run: str | None, name: str) -> None:
    """Save the plan of RUN, or of the latest answer, in .strut/plans.

    Example: strut plan save --name weekly
    """
    with opened() as strut:
        file = strut.plans.save(name, run=run)
    print_result({"plan": name, "file": str(file)}, one_line(f"Saved in {short_path(str(file))}."))


@command.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete the project's plan NAME.

    Example: strut plan delete weekly
    """
    with opened() as strut:
        file = strut.plans.delete(name)
    print_result({"plan": name, "file": str(file)}, one_line(f"Deleted {short_path(str(file))}."))
