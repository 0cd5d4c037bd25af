import click

from strut.base.safe_text import listed, one_line
from strut.cli.options import Command, opened
from strut.cli.output import print_result


@click.command("trust", cls=Command)
@click.option("--revoke", is_flag=True, help="Stop trusting them.")
def command(revoke: bool) -> None:
    """Trust the settings, rules, plans and runs in a cloned or copied .strut folder, and its project's skills. Read them first.

    Example: strut trust
    """
    with opened() as strut:
        files = strut.trust(revoke=revoke)
    text = one_line(f"Trusted {listed(files)}.") if files else "No file here needs to be trusted."
    print_result(
        {"trusted": files}, "Files in .strut that came from elsewhere are no longer trusted." if revoke else text
    )
