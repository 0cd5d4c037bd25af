import click

from strut.cli.options import Command, opened
from strut.cli.output import print_result, table


@click.command("conversations", cls=Command)
def command() -> None:
    """List the agent's conversations, the latest first, with its turns. Continue one with `strut do --conversation RUN`.

    Example: strut conversations
    """
    with opened() as strut:
        conversations = strut.conversations()
    rows: list[tuple[object, ...]] = []
    for item in conversations:
        rows.append((item.run, item.status, item.turns, item.task[:70]))
        if item is conversations[0]:
            rows += [("", "", "", f"{turn}. {task[:70]}") for turn, task in enumerate(item.tasks[1:], 2)]
    print_result({"conversations": conversations}, table(("run", "status", "turns", "task"), rows))
