import click

from strut.cli.options import Command, cluster_option, run_options
from strut.cli.output import run_and_print


@click.command("resume", cls=Command)
@click.argument("run", required=False)
@cluster_option
@run_options
def command(run: str | None, yes: bool) -> None:
    """Continue RUN, or the latest run that was interrupted. Finished model calls are not made again.

    Example: strut resume --max-calls 100
    """
    run_and_print(lambda strut: strut.resume(run, yes=yes))
