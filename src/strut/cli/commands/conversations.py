import click

from strut.cli.options import Command, opened
from strut.cli.output import print_result, table


@click.command("conversations", cls=Command)
def command() -> None:
    """List the agent's conversations, the latest first. Continue one with `strut do --conversation RUN`.

    Example: strut conversations
    """
    with opened() as strut:
        conversations = strut.conversations()
    rows = [(item.run, item.status, item.turns, item.task[:70]) for item in conversations]
    print_result({"conversations": conversations}, table(("run", "status", "turns", "task"), rows))
