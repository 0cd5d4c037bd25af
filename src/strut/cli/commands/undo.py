import click

from strut.cli.options import Command
from strut.cli.output import run_and_print


@click.command("undo", cls=Command)
@click.argument("run", required=False)
@click.option("--turn", type=int, metavar="N", help="Take the conversation and its files back to before its turn N.")
@click.option("--yes", is_flag=True, help="Undo even if the run was on another git branch.")
def command(run: str | None, turn: int | None, yes: bool) -> None:
    """Restore the files that RUN changed (by default the latest run that changed any). Later changes are kept.

    Example: strut undo
    """
    run_and_print(lambda strut: strut.undo(run, turn=turn, yes=yes))
