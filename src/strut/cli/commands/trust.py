import click

from strut.base.safe_text import listed, one_line
from strut.cli.options import common_options, opened
from strut.cli.output import print_json


@click.command("trust")
@click.option("--revoke", is_flag=True, help="Take the trust back.")
@common_options
def command(revoke: bool, workspace: str | None, as_json: bool) -> None:
    """Let what came with a clone in .strut count: its settings, rules, plans and runs. Read them first.

    Example: strut trust
    """
    with opened(workspace) as strut:
        files = strut.trust(revoke=revoke)
    if as_json:
        print_json({"trusted": files})
    elif revoke:
        click.echo("What came from elsewhere no longer counts.")
    else:
        click.echo(one_line(f"Trusted {listed(files)}.") if files else "Nothing in .strut came from elsewhere.")
