import click

from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_table


@click.command("conversations")
@common_options
def command(workspace: str | None, as_json: bool) -> None:
    """List the agent's conversations, the latest first. Continue one with `strut do --conversation RUN`.

    Example: strut conversations
    """
    with opened(workspace) as strut:
        conversations = strut.conversations()
    if as_json:
        print_json({"conversations": [item.model_dump() for item in conversations]})
    else:
        rows = [(item.run, item.status, item.turns, item.task[:70]) for item in conversations]
        print_table([("run", "status", "turns", "task"), *rows])
