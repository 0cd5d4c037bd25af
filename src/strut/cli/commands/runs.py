import click

from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_table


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
        found = strut.runs()
    if as_json:
        return print_json({"runs": [each.model_dump() for each in found[:limit]]})
    rows = [
        (each.run, each.command, each.status, "undone" if each.undone_by else "yes" * each.can_undo, each.text[:50])
        for each in found[: limit or 20]
    ]
    print_table([("run", "command", "status", "changes", "what"), *rows])
    if len(found) > len(rows):
        click.echo(f"And {len(found) - len(rows):,} earlier.")
    return None
