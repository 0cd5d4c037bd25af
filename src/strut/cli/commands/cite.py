import click

from strut.base.safe_text import printable
from strut.cli.options import Command, opened
from strut.cli.output import passage_heading, print_result


@click.command("cite", cls=Command)
@click.argument("chash")
def command(chash: str) -> None:
    """Show the passage behind the citation CHASH, even if its file has changed since.

    Example: strut cite chash:9f86d081884c7d65
    """
    with opened() as strut:
        passage = strut.cite(chash)
    print_result(passage, passage_heading(passage), "", printable(passage.text))
