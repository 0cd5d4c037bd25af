from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

import click

from strut.base.folders import find_workspace
from strut.base.safe_text import counted, one_line
from strut.cli.eval_options import format_interval, open_evaluation, suite_options
from strut.cli.options import Group, opened, settings, wants_json
from strut.cli.output import print_json, print_result, table

if TYPE_CHECKING:
    from strut.evolution.records_db import HarnessSearch


@click.group("evolve", cls=Group)
def command() -> None:
    """Tune Strut's prompts and parameters (its harness) on your cases. A change is kept only if it helps on held-out cases.

    Example: strut evolve run cases.yml --rounds 12
    """


@command.command()
@click.option("--rounds", type=click.IntRange(0, 1000), default=10, metavar="N", help="Changes to try. Default: 10.")
@click.option(
    "--component", "components", multiple=True, metavar="GLOB", help="Only tune entries that match. Repeatable."
)
@suite_options
def run(rounds: int, components: tuple[str, ...], suite: Path, jobs: int | None) -> None:
    """Search on half of SUITE, and test the best candidate on the other half.

    After an interruption, run the same command to continue. The --max limits apply to the whole search.

    Example: strut evolve run cases.yml --component "search.*" --max-seconds 600
    """
    from strut.evolution.search.promotion import evolve

    with open_evaluation(suite, jobs) as setup:
        search = evolve(setup, rounds, components)
    changes = (one_line(f"{name} = {value}") for name, value in search.changes.items())
    print_result(
        search, *changes, _outcome(search) + (" `strut evolve rollback` reverts it." if search.promoted else "")
    )


@command.command()
def history() -> None:
    """List past searches, with each candidate's parent, change and score, and the harness's revisions.

    Example: strut evolve history
    """
    from strut.evolution.search import promotion

    searches, revisions = promotion.history(find_workspace(settings()["workspace"]))
    if wants_json():
        print_json({"searches": searches, "revisions": revisions})
        return
    for search in searches:
        click.secho(one_line(f"Search {search.search}, {search.started}, on {search.suite}"), bold=True)
        rows = [
            (
                candidate.number,
                candidate.parent,
                candidate.component,
                f"{one_line(str(candidate.before))[:30]} → {one_line(str(candidate.after))[:60]}",
                "" if candidate.score is None else f"{candidate.score:.3f}",
                f"{candidate.verdict}: it {candidate.detail}" if candidate.detail else candidate.verdict,
            )
            for candidate in search.candidates
        ]
        if rows:
            baseline = (0, "", "", "the baseline", f"{search.training_score:.3f}", "")
            click.echo(table(("No.", "From", "Entry", "Change", "Score", ""), [baseline, *rows]))
        click.echo(f"{_outcome(search)}\n")
    for revision in revisions:
        cause = f"promoted by search {revision.search}" if revision.search else f"rolls back revision {revision.undoes}"
        click.echo(f"Revision {revision.revision}, {revision.at}: {cause}")
    if not searches:
        click.echo("This workspace has no searches yet. Start one with `strut evolve run`.")


@command.command()
def rollback() -> None:
    """Revert the latest promoted change that is still in effect.

    Example: strut evolve rollback
    """
    from strut.evolution.search import promotion

    revision = promotion.rollback(find_workspace(settings()["workspace"]))
    text = f"Rolled back revision {revision.undoes}. Entries not at their default: {len(revision.entries)}."
    print_result(revision, text)


@command.command()
@click.argument("glob", default="*")
def harness(glob: str) -> None:
    """List the entries that can be tuned, or those that match GLOB, with their current values.

    Example: strut evolve harness "search.*"
    """
    with opened() as strut:
        entries = [entry for entry in strut.harness.entries() if fnmatchcase(entry.name, glob)]
    rows = []
    for entry in entries:
        within = "{:g} to {:g}".format(*entry.within) if entry.within else ""
        rows.append(
            (entry.name, "changed" if entry.value != entry.default else "", within, one_line(str(entry.value))[:70])
        )
    print_result({"entries": entries}, table(("Entry", "", "Range", "Value"), rows))


def _outcome(search: "HarnessSearch") -> str:
    if search.status != "completed":
        return "It did not finish. Run the same command to continue."
    scores = (
        f"On {counted(search.held_out, 'held-out case')}: {search.baseline:.3f} → {search.candidate:.3f} "
        f"(gain {format_interval(search.interval, '+')}). "
        if search.interval
        else ""
    )
    return f"{scores}{search.reason} {f'Promoted as revision {search.revision}.' if search.promoted else 'Nothing was promoted.'}"
