import click

from strut.base.safe_text import printable
from strut.cli.options import common_options, opened
from strut.cli.output import print_heading, print_json


@click.command("cite")
@click.argument("chash")
@common_options
def command(chash: str, workspace: str | None, as_json: bool) -> None:
    """Show the passage behind the citation CHASH, even if its file has changed since.

    Example: strut cite chash:9f86d081884c7d65
    """
    with opened(workspace) as strut:
        passage = strut.cite(chash)
    if as_json:
        print_json(passage)
    else:
        print_heading(passage)
        click.echo(f"\n{printable(passage.text)}")
