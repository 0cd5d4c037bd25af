import json
import sys

import click

from strut.base.errors import InputError
from strut.cli.options import Command, cluster_option, opened, profile_option, run_options
from strut.cli.output import print_data


@click.command("tool", cls=Command)
@click.argument("name")
@click.option(
    "--args",
    "arguments",
    default="{}",
    metavar="JSON",
    help="The arguments as a JSON object, or - to read them from standard input.",
)
@profile_option
@cluster_option
@run_options
def command(name: str, arguments: str, yes: bool) -> None:
    """Call the operator or tool NAME, and print its output.

    Example: strut tool verify --args '{"claim": "The cache holds 10 entries."}'
    """
    try:
        given = json.loads(sys.stdin.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--args is not valid JSON: {error}.") from None
    if not isinstance(given, dict):
        raise InputError('--args must be a JSON object, such as {"query": "cache"}.')
    with opened() as strut:
        data = strut.tool(name, given, yes=yes)
    print_data(data)
