import click

from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_table
from strut.service.requests.base import Query


@click.command("runs")
@click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="Only the latest N. Default: 20, or all as JSON."
)
@common_options
def command(limit: int | None, workspace: str | None, as_json: bool) -> None:
    """List the workspace's runs, the latest first.

    Example: strut runs --limit 5
    """
    with opened(workspace) as strut:
        runs = strut.runs(limit=limit or (None if as_json else 20))
        total = strut.call(Query(lambda container, report: container.for_reading().journal.count_runs()))
    if as_json:
        return print_json({"runs": [run.model_dump() for run in runs]})
    rows = [
        (run.run, run.command, run.status, "undone" if run.undone_by else "yes" if run.can_undo else "", run.text[:50])
        for run in runs
    ]
    print_table([("run", "command", "status", "changes", "what"), *rows])
    if total > len(rows):
        click.echo(f"And {total - len(rows):,} earlier.")
    return None
