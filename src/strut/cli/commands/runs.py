import click

from strut.base.safe_text import only_if
from strut.cli.options import Command, opened, wants_json
from strut.cli.output import print_result, table
from strut.service.requests.base import Query


@click.command("runs", cls=Command)
@click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="Only the latest N. Default: 20, or all as JSON."
)
def command(limit: int | None) -> None:
    """List the workspace's runs, the latest first.

    Example: strut runs --limit 5
    """
    with opened() as strut:
        runs = strut.runs(limit=limit or (None if wants_json() else 20))
        total = strut.call(Query(lambda container, report: container.for_reading().journal.count_runs()))
    rows = [
        (run.run, run.command, run.status, "undone" if run.undone_by else "yes" if run.can_undo else "", run.text[:50])
        for run in runs
    ]
    earlier = only_if(total > len(rows), f"And {total - len(rows):,} earlier.")
    print_result({"runs": runs}, table(("run", "command", "status", "changes", "what"), rows), *earlier)
