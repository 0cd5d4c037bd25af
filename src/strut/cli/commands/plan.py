from typing import Any

import click

from strut.base.errors import InputError
from strut.base.folders import short_path
from strut.base.safe_text import counted, one_line, printable
from strut.cli.exports import Exports, export_options
from strut.cli.options import (
    cluster_option,
    common_options,
    corpus_option,
    dimension_option,
    model_option,
    opened,
    plan_options,
    profile_option,
    run_options,
    take_settings,
    where_option,
)
from strut.cli.output import print_json, print_result, print_table, run_and_print


@click.group("plan")
def command() -> None:
    """Manage the plans that answer questions: the built-in ones, and your project's in .strut/plans.

    A PLAN is a name from `strut plan list`, or the path of a plan file.

    Example: strut plan run breakdown --set key=status
    """


@command.command("list")
@common_options
def list_plans(workspace: str | None, as_json: bool) -> None:
    """List the plans, with how often each was used and failed.

    Example: strut plan list
    """
    with opened(workspace) as strut:
        plans = strut.plans.list()
    if as_json:
        print_json({"plans": [plan.model_dump() for plan in plans]})
    else:
        rows = [(plan.name, plan.source, plan.uses, plan.failures, plan.error or plan.description) for plan in plans]
        print_table([("plan", "source", "uses", "failures", "description"), *rows])


@command.command()
@click.argument("plan")
@common_options
def show(plan: str, workspace: str | None, as_json: bool) -> None:
    """Print PLAN as YAML.

    Example: strut plan show breakdown
    """
    with opened(workspace) as strut:
        loaded = strut.plans.show(plan)
    print_result(loaded.model_dump(mode="json"), printable(loaded.as_yaml()).removesuffix("\n"), as_json=as_json)


@command.command()
@click.argument("question")
@corpus_option
@dimension_option
@model_option
@common_options
def match(question: str, corpus: tuple[str, ...], dimensions: dict[str, str], as_json: bool, **settings: Any) -> None:
    """Show how QUESTION is understood, and which plan `ask` would choose.

    Example: strut plan match "How many are final?"
    """
    with opened(**settings) as strut:
        matches = strut.plans.match(question, corpus=corpus, dimensions=dimensions)
    chosen = matches[0].name if matches and not matches[0].passed_over else None
    if as_json:
        print_json({"plan": chosen, "matches": [item.model_dump() for item in matches]})
        return
    click.echo(one_line(f"Chosen: {chosen}" if chosen else "No plan matched, so the model would write one."))
    rows = [(item.name, f"{item.score:.2f}", item.passed_over or item.reading) for item in matches if item.score]
    print_table([("plan", "score", "reading"), *rows])


@command.command()
@click.argument("plan")
@common_options
def check(plan: str, workspace: str | None, as_json: bool) -> None:
    """Check PLAN for errors, without running it.

    Example: strut plan check review.yml
    """
    with opened(workspace) as strut:
        result = strut.plans.check(plan)
    lines = [
        *(f"error: {problem}" for problem in result.errors),
        *(f"warning: {problem}" for problem in result.warnings),
    ]
    text = "\n".join(map(one_line, [*lines, "The plan can run."] if result.ok else lines))
    print_result(result.model_dump(), text, as_json=as_json)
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
@common_options
def run(plan: str, as_json: bool, **options: Any) -> None:
    """Run PLAN on what is indexed.

    Example: strut plan run breakdown --set key=status
    """
    settings, exports = take_settings(options), Exports(options.pop("html"), options.pop("csv"))
    run_and_print(lambda strut: strut.plans.run(plan, **options), settings, as_json=as_json, exports=exports)


@command.command()
@click.argument("run", required=False)
@click.option("--name", required=True, help="What to call the plan.")
@common_options
def save(run: str | None, name: str, workspace: str | None, as_json: bool) -> None:
    """Save the plan of RUN, or of the latest answer, in .strut/plans.

    Example: strut plan save --name weekly
    """
    with opened(workspace) as strut:
        file = strut.plans.save(name, run=run)
    print_result({"plan": name, "file": str(file)}, one_line(f"Saved in {short_path(str(file))}."), as_json=as_json)


@command.command()
@click.argument("name")
@common_options
def delete(name: str, workspace: str | None, as_json: bool) -> None:
    """Delete the project's plan NAME.

    Example: strut plan delete weekly
    """
    with opened(workspace) as strut:
        file = strut.plans.delete(name)
    print_result({"plan": name, "file": str(file)}, one_line(f"Deleted {short_path(str(file))}."), as_json=as_json)
