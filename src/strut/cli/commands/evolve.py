from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

import click

from strut.base.folders import find_workspace
from strut.base.safe_text import counted, one_line
from strut.cli.eval_options import opened_bench, span, suite_options
from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_table

if TYPE_CHECKING:
    from strut.evolution.records_db import HarnessSearch


@click.group("evolve")
def command() -> None:
    """Search for better prompts and numbers on your own cases. A change is kept only if held-out cases bear it out.

    Example: strut evolve run cases.yml --rounds 12
    """


@command.command()
@click.option(
    "--rounds", type=click.IntRange(0, 1000), default=10, metavar="N", help="Each changes one entry. Default: 10."
)
@click.option(
    "--component", "components", multiple=True, metavar="GLOB", help="Only entries named like this. May be repeated."
)
@suite_options
def run(rounds: int, components: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search on half of SUITE, and test the best candidate on the other half.

    If it is interrupted, the same command goes on where it was. A budget is for the whole search.

    Example: strut evolve run cases.yml --component "search.*" --max-seconds 600
    """
    from strut.evolution.search.promotion import evolve

    with opened_bench(**options) as bench:
        search = evolve(bench, rounds, components)
    if as_json:
        print_json(search.model_dump(mode="json"))
        return
    for name, value in search.changes.items():
        click.echo(one_line(f"{name} = {value}"))
    click.echo(_outcome(search) + " `strut evolve rollback` takes it back." * search.promoted)


@command.command()
@common_options
def history(workspace: str | None, as_json: bool) -> None:
    """List the searches, with each candidate's lineage, change and score, and the revisions of the harness.

    Example: strut evolve history
    """
    from strut.evolution.search import promotion

    searches, revisions = promotion.history(find_workspace(workspace))
    if as_json:
        print_json(
            {
                "searches": [each.model_dump(mode="json") for each in searches],
                "revisions": [each.model_dump(mode="json") for each in revisions],
            }
        )
        return
    for search in searches:
        click.secho(one_line(f"Search {search.search}, {search.started}, on {search.suite}"), bold=True)
        rows = [
            (
                each.number,
                each.parent,
                each.component,
                f"{one_line(str(each.before))[:30]} → {one_line(str(each.after))[:60]}",
                "" if each.score is None else f"{each.score:.3f}",
                f"{each.verdict}{f': it {each.detail}' * bool(each.detail)}",
            )
            for each in search.candidates
        ]
        if rows:
            print_table(
                [
                    ("No.", "From", "Entry", "Change", "Score", ""),
                    (0, "", "", "the baseline", f"{search.training_score:.3f}", ""),
                    *rows,
                ]
            )
        click.echo(f"{_outcome(search)}\n")
    for each in revisions:
        click.echo(
            f"Revision {each.revision}, {each.at}: "
            + (f"promoted by search {each.search}" if each.search else f"rolls back revision {each.undoes}")
        )
    if not searches:
        click.echo("There has been no search in this workspace.")


@command.command()
@common_options
def rollback(workspace: str | None, as_json: bool) -> None:
    """Take back the latest promotion that still stands.

    Example: strut evolve rollback
    """
    from strut.evolution.search import promotion

    revision = promotion.rollback(find_workspace(workspace))
    if as_json:
        print_json(revision.model_dump(mode="json"))
    else:
        click.echo(
            f"Rolled back revision {revision.undoes}. The harness now differs from the defaults in {len(revision.entries)} of its entries."
        )


@command.command()
@click.argument("glob", default="*")
@common_options
def harness(glob: str, workspace: str | None, as_json: bool) -> None:
    """List the entries that can be tuned, or those named like GLOB, with their values here.

    Example: strut evolve harness "search.*"
    """
    with opened(workspace) as strut:
        entries = [each for each in strut.harness.entries() if fnmatchcase(each.name, glob)]
    if as_json:
        print_json({"entries": entries})
    else:
        rows = (
            (
                each.name,
                "changed" * (each.value != each.default),
                "{:g} to {:g}".format(*each.within) if each.within else "",
                one_line(str(each.value))[:70],
            )
            for each in entries
        )
        print_table([("Entry", "", "Range", "Value"), *rows])


def _outcome(search: "HarnessSearch") -> str:
    if search.status != "completed":
        return "It did not finish. The same command goes on with it."
    scores = (
        f"On {counted(search.held_out, 'held-out case')}: {search.baseline:.3f} → {search.candidate:.3f} "
        f"(gain {span(search.interval, '+')}). "
        if search.interval
        else ""
    )
    return f"{scores}{search.reason} {f'Promoted as revision {search.revision}.' if search.promoted else 'Nothing was promoted.'}"
