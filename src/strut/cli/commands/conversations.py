import click

from strut.cli.options import common_options, opened
from strut.cli.output import print_json, print_table


@click.command("conversations")
@common_options
def command(workspace: str | None, as_json: bool) -> None:
    """List the agent's conversations, the latest first. Go on with one by `strut do --conversation RUN`.

    Example: strut conversations
    """
    with opened(workspace) as strut:
        found = strut.conversations()
    if as_json:
        print_json({"conversations": [each.model_dump() for each in found]})
    else:
        print_table(
            [
                ("run", "status", "turns", "task"),
                *((each.run, each.status, each.turns, each.task[:70]) for each in found),
            ]
        )
