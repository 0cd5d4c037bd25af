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
from strut.cli.output import print_json, print_table, run_and_print


@click.group("plan", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """The plans that questions run: built in, and your project's in .strut/plans.

    A PLAN is a name from `strut plan list`, or the path of a plan file.

    Example: strut plan run breakdown --set key=status
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@command.command("list")
@common_options
def list_plans(workspace: str | None, as_json: bool) -> None:
    """List the plans, with how often each was used and failed.

    Example: strut plan list
    """
    with opened(workspace) as strut:
        plans = strut.plans.list()
    if as_json:
        print_json({"plans": [each.model_dump() for each in plans]})
    else:
        rows = [(each.name, each.source, each.uses, each.failures, each.error or each.description) for each in plans]
        print_table([("plan", "source", "uses", "failures", "description"), *rows])


@command.command()
@click.argument("plan")
@common_options
def show(plan: str, workspace: str | None, as_json: bool) -> None:
    """Print PLAN as YAML, to read or to copy.

    Example: strut plan show breakdown
    """
    with opened(workspace) as strut:
        found = strut.plans.show(plan)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        click.echo(printable(found.as_yaml()), nl=False)


@command.command()
@click.argument("question")
@corpus_option
@dimension_option
@model_option
@common_options
def match(question: str, corpus: tuple[str, ...], dimensions: dict[str, str], as_json: bool, **settings: Any) -> None:
    """Show how QUESTION is read, and which plan `ask` would choose.

    Example: strut plan match "How many are final?"
    """
    with opened(**settings) as strut:
        matches = strut.plans.match(question, corpus=corpus, dimensions=dimensions)
    chosen = matches[0].name if matches and not matches[0].passed_over else None
    if as_json:
        print_json({"plan": chosen, "matches": [each.model_dump() for each in matches]})
        return
    click.echo(one_line(f"Chosen: {chosen}" if chosen else "No plan fits, so the model would write one."))
    rows = [(each.name, f"{each.score:.2f}", each.passed_over or each.reading) for each in matches if each.score]
    print_table([("plan", "score", "reading"), *rows])


@command.command()
@click.argument("plan")
@common_options
def check(plan: str, workspace: str | None, as_json: bool) -> None:
    """Find what is wrong with PLAN, without running it.

    Example: strut plan check review.yml
    """
    with opened(workspace) as strut:
        review = strut.plans.check(plan)
    if as_json:
        print_json(review.model_dump())
    else:
        lines = [*(f"error: {each}" for each in review.errors), *(f"warning: {each}" for each in review.warnings)]
        click.echo("\n".join(map(one_line, lines + ["The plan can run."] * review.ok)))
    if not review.ok:
        error = InputError(f"{plan} has {counted(len(review.errors), 'error')}.")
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
    """Keep the plan of RUN, or of the latest answer, in .strut/plans.

    Example: strut plan save --name weekly
    """
    with opened(workspace) as strut:
        file = strut.plans.save(name, run=run)
    if as_json:
        print_json({"plan": name, "file": str(file)})
    else:
        click.echo(one_line(f"Saved in {short_path(str(file))}."))


@command.command()
@click.argument("name")
@common_options
def delete(name: str, workspace: str | None, as_json: bool) -> None:
    """Delete the project's plan NAME.

    Example: strut plan delete weekly
    """
    with opened(workspace) as strut:
        file = strut.plans.delete(name)
    if as_json:
        print_json({"plan": name, "file": str(file)})
    else:
        click.echo(one_line(f"Deleted {short_path(str(file))}."))
