import click

from strut.cli.options import common_options
from strut.cli.output import run_and_print


@click.command("undo")
@click.argument("run", required=False)
@click.option("--yes", is_flag=True, help="Undo even on another git branch than the run's.")
@common_options
def command(run: str | None, yes: bool, workspace: str | None, as_json: bool) -> None:
    """Put back the files that RUN changed, or the latest run that changed any. What has changed since is kept.

    Example: strut undo
    """
    run_and_print(lambda strut: strut.undo(run, yes=yes), {"workspace": workspace}, as_json=as_json)
