import click

from strut.base.safe_text import counted
from strut.cli.options import Command, opened
from strut.cli.output import print_result


@click.command("prune", cls=Command)
@click.option(
    "--keep", type=click.IntRange(min=0), metavar="N", help="Keep the latest N. Default: 50, if no age is given."
)
@click.option("--older-than", type=click.FloatRange(min=0), metavar="DAYS", help="Only remove runs older than this.")
@click.option("--dry-run", is_flag=True, help="Only list the runs that would be removed.")
def command(keep: int | None, older_than: float | None, dry_run: bool) -> None:
    """Delete old runs, and the files saved to undo them.

    Every citation still opens, unless you have forgotten its corpus and no remaining run uses it.

    Example: strut prune --older-than 30
    """
    with opened() as strut:
        removed = strut.prune(keep=keep, older_than=older_than, dry_run=dry_run)
    count = counted(len(removed), "run")
    text = "\n".join([*removed, f"Would remove {count}."]) if dry_run else f"Removed {count}."
    print_result({"removed": removed}, text)
